"""Fetches what a command printed from the host's transcript. Cairn stores none of it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO

from cairn.base import secrets
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import jsondata
from cairn.base.plumbing.text import without_colours
from cairn.core import by_id
from cairn.core.session.workspace import Workspace
from cairn.lookup import paging
from cairn.stores.history import lines
from cairn.stores.history.event import STRIDE, Command, JobEnd
from cairn.stores.history.store import History

if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

PAGE_BYTES = 24_000  # Claude Code cuts a shell command's output at 30,000 characters
_LONGEST_LINE = 64 << 20


def page(workspace: Workspace, name: str, cursor: str = "") -> Json:
    start = paging.position(cursor)
    command = by_id.event(workspace, name) if by_id.names_an_event(name) else None
    if not isinstance(command, Command):
        raise CairnError(tr("{id} is not a command, so it has no output.", id=name))
    # Redacted without colours and before it is cut, since a secret would otherwise not be recognised.
    text = secrets.redact(without_colours(_output_of(workspace, command)))
    part, next_cursor = paging.page(text, start, min(PAGE_BYTES, workspace.host.page_bytes))
    return {"id": command.id, "kind": command.kind, "output": part, "characters": len(text), "nextCursor": next_cursor}


def _output_of(workspace: Workspace, command: Command) -> str:
    history = workspace.stored_history
    transcript = history.by_id(command.transcript)
    reader = workspace.host_named(transcript.host).reader({})
    gone = CairnError(tr("The host's transcript no longer has the output of {id}. Cairn keeps none.", id=command.id))
    if not os.path.isfile(transcript.path):
        raise gone
    with lines.opened(transcript.path) as file:
        records = _records(file, command.position // STRIDE, _last_offset(history, command))
        first = next(records, {})
        if not first or reader.identify(first)[:100] != command.record:
            raise gone
        return reader.output_of(command.job, first, records, transcript.path)


def _last_offset(history: History, command: Command) -> int:
    """A job's output comes in later records, up to the one that tells of its end."""
    if not command.job:
        return command.position // STRIDE
    ends = [end for end in history.after(command, (JobEnd.kind,), -1) if isinstance(end, JobEnd)]
    return max((end.position // STRIDE for end in ends if end.job == command.job), default=1 << 62)


def _records(file: BinaryIO, first: int, last: int) -> Iterator[Json]:
    for _, _, line in lines.between(file, first, last + 1, _LONGEST_LINE):
        yield jsondata.load_object(line)
