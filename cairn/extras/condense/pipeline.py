"""A handoff whose brief is written elsewhere. Whatever the model does, the source's content is stored."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from cairn.base import secrets, wrapper, zone
from cairn.base.brief import MAX_BYTES, Brief
from cairn.base.brief.holds import Frozen
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing.text import size
from cairn.core.capture import handoff
from cairn.core.session.host import Host
from cairn.core.session.workspace import Workspace
from cairn.extras.condense import drafts, permission
from cairn.extras.condense.writer import Writer
from cairn.stores.database import IN_MEMORY
from cairn.stores.history import ingest
from cairn.stores.history.event import SEARCHED, Command
from cairn.stores.history.source import Source
from cairn.stores.history.store import History
from cairn.upkeep import session_names

if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

MAX_SPANS = 1000


class Order(NamedTuple):
    """The `source` is a text, or the transcript of the workspace's session."""

    mode: str
    source: str | Source
    required: Sequence[str] = ()
    exact: Sequence[str] = ()
    floor: float = 1.0
    expected_tokens: int | None = None
    beside: Brief | None = None  # items that are stored with the brief, and not sent
    who: str = ""


def condense(
    workspace: Workspace,
    order: Order,
    find_writer: Callable[[int, bool], Writer],
    hosts: Sequence[Host],
    before_storing: Callable[[], None] = lambda: None,
    on_written: Callable[[Brief], None] = lambda brief: None,
) -> Json:
    """`find_writer` gets the source's size in bytes, and whether the session is in the red zone.

    `on_written` gets the brief before the order's own items are added to it.
    """
    permission.require(workspace, order.mode, hosts)
    source = order.source if isinstance(order.source, str) else _session_text(workspace, order.source)
    if size(source) > MAX_BYTES or len(order.required) + len(order.exact) > MAX_SPANS:
        raise CairnError(
            tr("The source is too large: the limits are {mb} MB and {n} named values.", mb=MAX_BYTES >> 20, n=MAX_SPANS)
        )
    order = order._replace(required=secrets.outside_secrets(order.required, source))
    source = secrets.redact(wrapper.strip(source))
    if not source.strip():
        raise CairnError(tr("There is nothing to condense: the source is empty."))
    writer = find_writer(size(source), zone.zone_of(workspace.usage().fraction) == "red")
    source = writer.hide(source)
    required = [value for value in dict.fromkeys(map(secrets.redact, order.required)) if value and value in source]
    frozen = Frozen(source, [*required, *map(secrets.redact, order.exact)])
    draft = drafts.draft(writer, frozen, required, order.floor, order.expected_tokens)
    brief = draft.brief or Brief(source, form="verbatim-fallback")
    on_written(brief)
    if order.beside:
        for bucket, items in order.beside.buckets.items():
            brief.buckets[bucket] += items
    details = {"who": order.who, "mode": order.mode, "model": writer.model, "reason": draft.reason}
    stored = handoff.hand_off(
        workspace,
        brief,
        in_context=False,
        details=details,
        required=[*map(writer.hide, order.required)],
        check=isinstance(order.source, Source),
        before_storing=before_storing,
    )
    return {
        **stored,
        "mode": order.mode,
        "egress": writer.sent,
        "modelId": writer.model,
        "selectionKind": "model" if draft.brief else "verbatim-fallback",
        "reason": draft.reason,
        "fidelity": draft.fidelity,
        "verbatimHolds": len(frozen.holds),
        "holdsLeftOut": draft.holds_left_out,
    }


def _session_text(workspace: Workspace, source: Source) -> str:
    history = workspace.history
    if not history or (not workspace.settings["enabled"] and os.path.isfile(source.path)):
        history = History(IN_MEMORY, 0)  # nothing may be recorded
    ingest.read(history, source, None)
    if not (transcript := history.of_session(source.session)):
        raise CairnError(session_names.no_transcript())
    turns = []
    for event in history.thread(transcript, SEARCHED):
        text = transcript.relative(event.text) if event.kind == "edit" else event.text
        outcome = ""
        if isinstance(event, Command) and event.exit_code is not None:
            outcome = f" (exit {event.exit_code}) {event.failure_in_one_line}".rstrip()
        turns.append(f"[{event.kind}]\n{text}{outcome}")
    return "\n\n".join(turns)
