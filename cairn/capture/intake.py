"""Stores a brief, whichever way it came."""

from __future__ import annotations

from cairn.brief import Brief, markdown, schema
from cairn.capture import pending
from cairn.errors import DamagedStoreError
from cairn.history.source import name_digest
from cairn.i18n import tr
from cairn.ledger import recorder
from cairn.ledger.entry import Origin
from cairn.ledger.recorder import Recorded
from cairn.session.state import State
from cairn.session.workspace import Workspace
from cairn.support import files
from cairn.support.text import clip
from cairn.system import packages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

_MAX_TOLD = 5


def store(workspace: Workspace, brief: Brief, origin: Origin, details: Json, *, strict: bool) -> Recorded:
    """`brief` is redacted already."""
    workspace.project.register()
    details = {**details, **_place_in_transcript(workspace)}
    try:
        recorded = _record(workspace, brief, origin, details, strict)
    except DamagedStoreError:  # meeting the damage has repaired it
        recorded = _record(workspace, brief, origin, details, strict)
    if details.get("validation") in ("valid", "invalid"):
        validate_stored(workspace)
    return recorded


def _place_in_transcript(workspace: Workspace) -> dict[str, str]:
    """So that what the user says later can be told from what the brief knew."""
    path = workspace.transcript
    return {"written_at": f"{name_digest(path)}:{files.size_of(path)}"} if path else {}


def _record(workspace: Workspace, brief: Brief, origin: Origin, details: Json, strict: bool) -> Recorded:
    """One transaction takes the waiting briefs and then this one, so that it cannot overtake them."""
    with workspace.ledger.database:
        stored = pending.record_waiting(workspace)
        recorded = recorder.record(workspace.ledger, brief, origin, details, strict=strict)
    files.remove(*stored)
    return recorded


def note_in_context(workspace: Workspace, recorded: Recorded) -> None:
    """The session wrote this brief itself, so resuming it need not bring the brief again."""
    state = State(workspace.session)
    if state.notes:
        state.give(list(recorded.stated), recorded.closed)


def news_of_rules(recorded: Recorded) -> list[str]:
    """For the user: what a brief has made binding for every session, and which rules it could not end."""
    news = [tr('Now binding the whole project: "{text}"', text=clip(text, 200)) for text in recorded.for_project]
    if len(news) > _MAX_TOLD:
        more = tr("Left out: {counts}. See {commands}.", counts=len(news) - _MAX_TOLD, commands="`cairn rule list`")
        news[_MAX_TOLD:] = [more]
    return news + recorded.refusals[:_MAX_TOLD]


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
