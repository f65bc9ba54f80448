"""Edits, archives and unarchives ledger entries and notes. A `quote` is None where the user acts in person."""

from __future__ import annotations

from dataclasses import dataclass

from cairn.base import secrets
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing.text import well_formed
from cairn.core import memories
from cairn.core.rules import book, consent, draft
from cairn.core.session import outbox
from cairn.core.session.state import Session
from cairn.core.session.workspace import Workspace
from cairn.stores.ledger import holders, recorder, revision
from cairn.stores.ledger.entry import Entry, Scope
from cairn.stores.ledger.rules.rule import Authority, Rule, has_guard
from cairn.stores.ledger.rules.tally import Tallies
from cairn.stores.memory.note import Note

MAX_CHARACTERS = 20_000


@dataclass
class Correction:
    """None leaves that part as it is."""

    text: str | None = None
    why: str | None = None
    scope: str | None = None
    title: str | None = None
    mode: str | None = None


def edit(workspace: Workspace, found: Entry | Note, wanted: Correction, quote: str | None) -> str:
    """Returns the id that it has now."""
    if wanted == Correction():
        raise CairnError(tr("Say what to change: --text, --why, --scope, --mode or --title."))
    readers = outbox.readers_of(workspace, found.id)
    if isinstance(found, Note):
        if wanted.mode:
            raise CairnError(draft.no_act())
        if wanted.scope:
            raise CairnError(tr("{id} is a note, which always serves the whole project.", id=found.id))
        if found.status != "current":
            raise CairnError(_not_current(found))
        new_id = memories.edit(workspace, found, {"title": wanted.title, "body": wanted.text, "why": wanted.why})
    else:
        new_id = _edit_entry(workspace, found, wanted, quote)
    for session in readers:
        outbox.post(session, (outbox.CHANGED, new_id, found.id))
    return new_id


def archive(workspace: Workspace, found: Entry | Note, quote: str | None) -> None:
    was_current = found.status == "current" if isinstance(found, Note) else found.is_current
    readers = outbox.readers_of(workspace, found.id) if was_current else []
    if isinstance(found, Note):
        memories.archive(workspace, found)
    elif isinstance(found, Rule) and was_current:
        book.lift(workspace, found, quote, how="archive")
    elif found.status != "archived":
        _archive_entry(workspace, found)
    for session in readers:
        outbox.post(session, (outbox.CHANGED, found.id))


def replacement_warning(workspace: Workspace, found: Entry | Note) -> str:
    """For somebody who archives by an id from before an edit, which takes nothing out of force."""
    if isinstance(found, Note):
        was_current = found.status == "current"
        return "" if was_current else tr("{id} was not current. Any newer version is untouched.", id=found.id)
    passed, entry = {found.id}, found
    while entry.successor not in passed and (newer := workspace.ledger.get(entry.successor)):
        if newer.is_current and newer.kind == found.kind:
            return tr(
                "{id} had been replaced by {new}, which still holds. Archive that too.", id=found.id, new=newer.id
            )
        passed.add(newer.id)
        entry = newer
    return ""


def unarchive(workspace: Workspace, found: Entry | Note) -> str:
    """Returns the id that it has now."""
    if found.status != "archived":
        raise CairnError(tr("{id} is not archived.", id=found.id))
    new_id = memories.unarchive(workspace, found) if isinstance(found, Note) else _unarchive_entry(workspace, found)
    for session in outbox.readers_of(workspace, found.id):
        outbox.post(session, (outbox.RESTORED, new_id))
    return new_id


def copies_of(workspace: Workspace, found: Entry | Note) -> list[Note]:
    """The notes that were promoted from an entry. They may be a team's, so a correction leaves them alone."""
    if isinstance(found, Note) or not workspace.memory:
        return []
    notes = workspace.memory.read(lambda index: index.current())
    return [note for note in notes if (isinstance(found, Rule) and note.id == found.note) or note.body == found.text]


def _unarchive_entry(workspace: Workspace, found: Entry) -> str:
    ledger = workspace.ledger
    newer = ledger.brief_of_session(found.session) if found.kind == "brief" else None
    successor = newer.id if newer else found.successor
    if successor:
        raise CairnError(
            tr("{id} cannot come back, because {other} has taken its place.", id=found.id, other=successor)
        )
    with ledger.database:
        for entry in [found, *_archived_with(workspace, found)]:
            revision.reopen(ledger, entry, workspace.origin())
    return found.id


def _edit_entry(workspace: Workspace, entry: Entry, wanted: Correction, quote: str | None) -> str:
    _check_edit(entry, wanted)
    stated_by = workspace.ledger.sessions_holding(entry)
    is_narrowed = wanted.scope == Scope.TASK and isinstance(entry, Rule) and not entry.is_for_task
    is_elsewhere = entry.scope == Scope.PERSONAL and Session(entry.session).project != workspace.project.id
    if is_narrowed and (is_elsewhere or all(session.startswith(holders.SHELL) for session in stated_by)):
        raise CairnError(tr("No session stated {id}, so it would bind none. Archive it instead.", id=entry.id))
    if quote is not None and isinstance(entry, Rule) and (entry.is_protected or wanted.scope == Scope.PERSONAL):
        book.tell(workspace, outbox.EDITED, entry, consent.to_weaken(workspace, [entry], quote))
    text = (
        entry.text if wanted.text is None else _fit_to_store("text", wanted.text, keeps_spaces=entry.kind == "verbatim")
    )
    changes = {}
    if wanted.why is not None:
        changes["why"] = wanted.why and _fit_to_store("why", wanted.why, keeps_spaces=False)
    if wanted.scope and wanted.scope != entry.scope:
        changes["scope"] = wanted.scope
    if wanted.mode:
        changes["mode"] = wanted.mode
    if quote is None and isinstance(entry, Rule) and entry.source == Authority.UNCONFIRMED:
        changes["by"] = Authority.COMMAND
    with workspace.ledger.database:
        _check_edit(workspace.ledger.get(entry.id) or entry, wanted)  # again, now that no other edit can come between
        if text != entry.text or "scope" in changes or "mode" in changes:
            new_id = revision.replace(workspace.ledger, entry, text, changes, workspace.origin())
            if has_guard(entry):
                Tallies(workspace.project.id).pass_on(entry.id, new_id)
            return new_id
        if changes:
            recorder.mark(workspace.ledger, "amend", entry, workspace.origin(), **changes)
    return entry.id


def _check_edit(entry: Entry, wanted: Correction) -> None:
    if entry.kind == "brief":
        raise CairnError(tr("{id} is a task's summary. Edit its items, which `cairn log` lists.", id=entry.id))
    if not entry.is_current:
        raise CairnError(_not_current(entry))
    if wanted.title is not None:
        raise CairnError(tr("Only a note has a title. Use --text."))
    if wanted.scope and entry.kind not in ("decision", "constraint"):
        raise CairnError(tr("Only a decision or a rule has a scope."))
    if wanted.scope == Scope.PERSONAL and not isinstance(entry, Rule):
        raise CairnError(tr("Only a rule can be personal."))
    if wanted.mode and not has_guard(entry):
        raise CairnError(draft.no_act())


def _not_current(found: Entry | Note) -> str:
    if isinstance(found, Entry) and found.successor:
        return tr("{id} is not current. Edit {new}, which replaced it.", id=found.id, new=found.successor)
    return tr("{id} is not current. Edit what replaced it, or unarchive it first.", id=found.id)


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
            holder = holders.of_session(found.session)
            for kind in recorder.PASSING:
                for item in ledger.held(holder, kind):
                    if ledger.holders_of(item) == [holder]:
                        recorder.mark(ledger, "archive", item, origin)


def _archived_with(workspace: Workspace, brief: Entry) -> list[Entry]:
    if brief.kind != "brief":
        return []
    items = [entry for entry in workspace.ledger.entries() if entry.kind in recorder.PASSING]
    return [item for item in items if item.status == "archived" and item.stated == brief.stated]
