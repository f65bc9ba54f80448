"""Stores a brief, whichever way it came."""

from __future__ import annotations

from cairn.base import errors
from cairn.base.brief import Brief, markdown, schema
from cairn.base.errors import DamagedStoreError
from cairn.base.plumbing import files
from cairn.base.process import packages
from cairn.core.capture import pending
from cairn.core.session import outbox, state
from cairn.core.session.workspace import Workspace
from cairn.core.tasks.on_branch import BranchTasks
from cairn.stores.history.source import name_digest
from cairn.stores.ledger import recorder
from cairn.stores.ledger.entry import Origin
from cairn.stores.ledger.recorder import Recorded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from cairn.base.plumbing.jsondata import Json


def store(
    workspace: Workspace, brief: Brief, origin: Origin, details: Json, *, strict: bool, is_summary: bool = False
) -> Recorded:
    """`brief` is redacted already. One that `is_summary` knows only what was said before the host asked for it."""
    workspace.project.register()
    path, session = workspace.transcript, workspace.caller
    offset = files.size_of(path)
    asked = session.summary_asked if is_summary else 0
    if asked:
        origin.ts, offset = asked, session.phase_offset
    if path:  # so that what the user says later can be told from what the brief knew
        details = {**details, "written_at": f"{name_digest(path)}:{offset}"}

    def record() -> Recorded:
        """One transaction takes the waiting briefs and then this one, so that it cannot overtake them."""
        ledger = workspace.ledger
        with ledger.database:
            stored = pending.record_waiting(workspace)
            if newer := ledger.brief_since(origin.session, asked):
                recorded = recorder.record_outdated(ledger, brief, origin, details, newer)
            else:
                recorded = recorder.record(ledger, brief, origin, details, strict=strict)
        files.remove(*stored)
        return recorded

    try:
        recorded = record()
    except DamagedStoreError:  # meeting the damage has repaired it
        recorded = record()
    if not is_summary:
        errors.attempt("brief", lambda: BranchTasks(workspace).place(origin.session))
    errors.attempt("brief", lambda: _tell_of_reversals(workspace, recorded, origin.session))
    if recorded.for_project:
        errors.attempt("brief", state.wake_all)  # so that open sessions hear of it at their next prompt
    if details.get("validation") in ("valid", "invalid"):
        validate_stored(workspace)
    return recorded


def _tell_of_reversals(workspace: Workspace, recorded: Recorded, author: str) -> None:
    """The other sessions that know a decision which the brief has ended would go on by it."""
    for entry in filter(None, map(workspace.ledger.get, recorded.closed)):
        if entry.kind == "decision" and not entry.is_current:
            newer = workspace.ledger.get(entry.successor)
            news = (outbox.CHANGED, newer.id if newer and newer.kind == "decision" else entry.id, entry.id)
            for session in (each for each in outbox.readers_of(workspace, entry.id) if each.id != author):
                outbox.post(session, news)


def note_in_context(workspace: Workspace, recorded: Recorded) -> None:
    """The session wrote this brief itself, so resuming it need not bring the brief again."""
    if workspace.caller.is_known:
        workspace.caller.give(recorded.stated, recorded.closed)


def news_of_rules(recorded: Recorded) -> list[Sequence[str]]:
    """For the user's outbox: what a brief has made binding for every session, and what it could not change."""
    news = {
        outbox.WIDENED: recorded.for_project,
        outbox.GUARDING: recorded.guarding,
        outbox.NOT_REVIVED: recorded.corrected,
    }
    return [(kind, entry_id) for kind, ids in news.items() for entry_id in ids]


def validation(brief: Brief) -> Json:
    return dict(schema.verdict(brief.buckets))


def validate_stored(workspace: Workspace) -> int:
    """Validates the briefs that were stored while `jsonschema` was missing. Returns how many."""
    if not packages.load("jsonschema"):
        return 0
    waiting = workspace.ledger.unvalidated()
    for brief in waiting:
        recorder.mark(workspace.ledger, "amend", brief, workspace.origin(), **validation(markdown.parse(brief.text)))
    return len(waiting)
