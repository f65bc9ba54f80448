"""Edits, archives and unarchives ledger entries and notes. A `quote` is None where the user acts in person."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from cairn import errors, secrets, wrapper
from cairn.errors import CairnError
from cairn.i18n import tr
from cairn.ledger import holders, recorder, revision
from cairn.ledger.entry import Entry
from cairn.manage import memories
from cairn.memory.note import Note
from cairn.rules import book, consent
from cairn.session import recent
from cairn.session.state import State
from cairn.session.workspace import Workspace
from cairn.support.text import clip, well_formed

MAX_CHARACTERS = 20_000


@dataclass
class Edit:
    """None leaves that part as it is."""

    text: str | None = None
    why: str | None = None
    scope: str | None = None
    title: str | None = None


def edit(workspace: Workspace, found: Entry | Note, wanted: Edit, quote: str | None) -> str:
    """Returns the id that it has now."""
    if wanted == Edit():
        raise CairnError(tr("Say what to change: --text, --why, --scope or --title."))
    told = _sessions_with(workspace, found)
    if isinstance(found, Note):
        if wanted.scope:
            raise CairnError(tr("{id} is a note, which always serves the whole project.", id=found.id))
        if found.status != "current":
            raise CairnError(_not_current(found))
        new_id = memories.edit(workspace, found, {"title": wanted.title, "body": wanted.text, "why": wanted.why})
    else:
        new_id = _edit_entry(workspace, found, wanted, quote)
    changes = "; ".join(f"{name}: {clip(text, 500)}" for name, text in vars(wanted).items() if text)
    news = tr("Cairn: [{old}] was corrected, and is now [{id}]. {changes}", old=found.id, id=new_id, changes=changes)
    _tell(told, secrets.redact(news), new_id)
    return new_id


def archive(workspace: Workspace, found: Entry | Note, quote: str | None) -> None:
    told = _sessions_with(workspace, found)
    if isinstance(found, Note):
        was_current = found.status == "current"
        memories.archive(workspace, found)
    else:
        was_current = found.is_current
        if found.kind == "constraint" and was_current:
            book.lift(workspace, found, quote, how="archive")
        elif found.status != "archived":
            _archive_entry(workspace, found)
    if was_current:
        _tell(told, tr("Cairn: [{id}] was archived, and no longer holds: {text}", id=found.id, text=_gist(found)))


def unarchive(workspace: Workspace, found: Entry | Note) -> str:
    """Returns the id that it has now."""
    if found.status != "archived":
        raise CairnError(tr("{id} is not archived.", id=found.id))
    new_id = memories.unarchive(workspace, found) if isinstance(found, Note) else _unarchive_entry(workspace, found)
    _tell(
        _sessions_with(workspace, found), tr("Cairn: [{id}] holds again: {text}", id=new_id, text=_gist(found)), new_id
    )
    return new_id


def copies_of(workspace: Workspace, found: Entry | Note) -> list[Note]:
    """The notes that were promoted from an entry. They may be a team's, so a correction leaves them alone."""
    if isinstance(found, Note) or not workspace.memory:
        return []
    notes = workspace.memory.read(lambda index: index.current())
    return [note for note in notes if note.id == found.data.get("memory") or note.body == found.text]


def _unarchive_entry(workspace: Workspace, found: Entry) -> str:
    ledger = workspace.ledger
    newer = ledger.brief_of(holders.chain(found.session)) if found.kind == "brief" else None
    successor = newer.id if newer else found.data.get("superseded_by") or found.data.get("ended_by")
    if successor:
        raise CairnError(
            tr("{id} cannot come back, because {other} has taken its place.", id=found.id, other=successor)
        )
    with ledger.database:
        for entry in [found, *_archived_with(workspace, found)]:
            revision.reopen(ledger, entry, workspace.origin())
    return found.id


def _edit_entry(workspace: Workspace, entry: Entry, wanted: Edit, quote: str | None) -> str:
    _check_edit(entry, wanted)
    stated_by = holders.stating_sessions(workspace.ledger.holders_of(entry))
    is_narrowed = wanted.scope == "task" and entry.kind == "constraint" and not entry.is_task_constraint
    if is_narrowed and all(session.startswith(holders.SHELL) for session in stated_by):
        raise CairnError(tr("No session stated {id}, so it would bind none. Archive it instead.", id=entry.id))
    if quote is not None and entry.is_guarded:
        said = consent.to_weaken(workspace, [entry], quote)
        book.tell(workspace, tr("The agent changed rule {rule}", rule=book.line(entry)), said)
    text = (
        entry.text if wanted.text is None else _fit_to_store("text", wanted.text, keeps_spaces=entry.kind == "verbatim")
    )
    changes = {}
    if wanted.why is not None:
        changes["why"] = wanted.why and _fit_to_store("why", wanted.why, keeps_spaces=False)
    if wanted.scope and wanted.scope != entry.data.get("scope", "task"):
        changes["scope"] = wanted.scope
    if quote is None and entry.data.get("by") == "unconfirmed":
        changes["by"] = "command"
    if text != entry.text or "scope" in changes:
        return revision.replace(workspace.ledger, entry, text, changes, workspace.origin())
    if changes:
        recorder.mark(workspace.ledger, "amend", entry, workspace.origin(), **changes)
    return entry.id


def _check_edit(entry: Entry, wanted: Edit) -> None:
    if entry.kind == "brief":
        raise CairnError(tr("{id} is a brief. Edit its items, which `cairn log` lists.", id=entry.id))
    if not entry.is_current:
        raise CairnError(_not_current(entry))
    if wanted.title is not None:
        raise CairnError(tr("Only a note has a title. Use --text."))
    if wanted.scope and entry.kind not in ("decision", "constraint"):
        raise CairnError(tr("Only a decision or a constraint has a scope."))


def _not_current(found: Entry | Note) -> str:
    return tr("{id} is not current. Edit what replaced it, or unarchive it first.", id=found.id)


def _gist(found: Entry | Note) -> str:
    return clip(found.title if isinstance(found, Note) else found.text, 200)


def _fit_to_store(name: str, text: str, *, keeps_spaces: bool) -> str:
    if not text.strip():
        raise CairnError(tr("The {name} is empty.", name=name))
    if len(text) > MAX_CHARACTERS:
        raise CairnError(
            tr("The {name} has {n} characters; the limit is {limit}.", name=name, n=len(text), limit=MAX_CHARACTERS)
        )
    text = well_formed(text).replace("\r\n", "\n")
    return secrets.redact(text if keeps_spaces else text.strip())


def _archive_entry(workspace: Workspace, found: Entry) -> None:
    """Archiving a brief also archives its short-lived items, but not its decisions and constraints."""
    ledger = workspace.ledger
    origin = workspace.origin()
    with ledger.database:
        recorder.mark(ledger, "archive", found, origin)
        if found.kind == "brief" and found.is_current:
            chain = holders.chain(found.session)
            for kind in recorder.PASSING:
                for item in ledger.held(chain, kind):
                    if ledger.holders_of(item) == [chain]:
                        recorder.mark(ledger, "archive", item, origin)


def _archived_with(workspace: Workspace, brief: Entry) -> list[Entry]:
    if brief.kind != "brief":
        return []
    items = [entry for entry in workspace.ledger.entries() if entry.kind in recorder.PASSING]
    return [item for item in items if item.status == "archived" and item.stated == brief.stated]


def _sessions_with(workspace: Workspace, found: Entry | Note) -> list[State]:
    """The other recent sessions that stated it or were given it."""
    stated_by = set()
    if isinstance(found, Entry):
        stated_by = {found.session, *holders.stating_sessions(workspace.ledger.holders_of(found))}
    states = {each.id: State(each.id) for each in recent.of_project(workspace.project) if each.id != workspace.session}
    return [
        state
        for session, state in states.items()
        if session in stated_by or any(found.id in key.split(":") for key in state.notes.get("given", ()))
    ]


def _tell(sessions: list[State], news: str, new_id: str = "") -> None:
    """Each hears it at its next hook."""

    def leave(state: State) -> None:
        with state as notes:
            notes["corrections"] = "\n".join([*notes.get("corrections", "").splitlines()[-10:], wrapper.defuse(news)])
        state.give([new_id] if new_id else [])

    for state in sessions:
        errors.attempt("edit", partial(leave, state))
