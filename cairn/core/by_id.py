"""Finds what an id names, in whichever store."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeVar

from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import clock, files
from cairn.base.plumbing.text import clip, well_formed
from cairn.core import host_memory
from cairn.core.session.workspace import Workspace
from cairn.stores.history.event import TURNS, Event
from cairn.stores.ledger.entry import Entry
from cairn.stores.ledger.tasks import is_short_id
from cairn.stores.memory import anchors
from cairn.stores.memory.note import Note

if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

Found = TypeVar("Found", bound="Entry | Note | Event | host_memory.HostNote")


class NotFoundError(CairnError):
    pass


def entry(workspace: Workspace, name: str) -> Entry:
    """`name` is an id or a unique prefix of one."""
    return _the_one(name, workspace.ledger.starting_with(_plain(name)))


def note(workspace: Workspace, name: str) -> Note:
    return _the_one(name, _notes(workspace, name))


def names_an_event(name: str) -> bool:
    return _plain(name)[:1] == "h" and _plain(name)[1:].isdecimal() and len(name) < 18


def event(workspace: Workspace, name: str) -> Event:
    found = workspace.stored_history.event(int(_plain(name)[1:]))
    return _the_one(name, [found] if found else [])


def get(workspace: Workspace, name: str) -> Json:
    if names_an_event(name):
        return _moment(workspace, name)
    if host_memory.is_id(_plain(name)):
        its = _the_one(name, [note for note in host_memory.notes(workspace) if note.id == _plain(name)])
        return {**vars(its), "kind": "host_note", "source": "memory", "time": clock.iso(files.modified(its.path))}
    found = _anywhere(workspace, name)
    if isinstance(found, Note):
        return {**found.as_json(), "source": "memory"}
    return {"source": "ledger", **found.as_json()}


def correctable(workspace: Workspace, name: str) -> Entry | Note:
    if names_an_event(name):
        raise CairnError(tr("{id} is a moment of a session. Only `cairn forget` removes those.", id=name))
    if host_memory.is_id(_plain(name)):
        raise CairnError(tr("{id} is a host's own note. Change its file, which `cairn get` names.", id=name))
    return _anywhere(workspace, name)


def all_correctable(workspace: Workspace, names: list[str]) -> list[Entry | Note]:
    """Each once. A slip in one name is found before anything is changed."""
    found = [correctable(workspace, name) for name in names]
    return list({each.id: each for each in found}.values())


def _moment(workspace: Workspace, name: str) -> Json:
    """An event of the history, with the turns around it."""
    history = workspace.stored_history
    found = event(workspace, name)
    transcript = history.by_id(found.transcript)

    def turns(events: list[Event]) -> list[Json]:
        return [{"id": turn.id, "kind": turn.kind, "text": clip(turn.text, 1000)} for turn in events]

    return {
        "id": found.id,
        "kind": found.kind,
        "text": found.text,
        **found.details(),
        "source": "history",
        "time": found.time,
        "session": transcript.session,
        "host": transcript.host,
        "record": found.record,
        "before": turns(history.before(found, TURNS, 2)[::-1]),
        "after": turns(history.after(found, TURNS, 2)),
    }


def _anywhere(workspace: Workspace, name: str) -> Entry | Note:
    found: list[Entry | Note] = [*workspace.ledger.starting_with(_plain(name)), *_notes(workspace, name)]
    return _the_one(name, found)


def _notes(workspace: Workspace, name: str) -> list[Note]:
    if not workspace.memory:
        return []
    found = workspace.memory.read(lambda index: index.starting_with(_plain(name)))
    return anchors.examine(workspace.project.worktree, found)


def _plain(name: str) -> str:
    return well_formed(name.strip().strip("[]").lower())


def _the_one(name: str, found: list[Found]) -> Found:
    found = [each for each in found if each.id == _plain(name)] or found
    if not found and is_short_id(_plain(name)):
        raise NotFoundError(
            tr(
                "{id} looks like a task's id. `cairn task list --all` shows those that are here, `cairn resume ID` "
                "prints one, and `cairn task done ID` ends it.",
                id=name,
            )
        )
    if not found or not _plain(name):
        raise NotFoundError(tr("This project has nothing with the id {id!r}. Search for it instead.", id=name))
    if len(found) > 1:
        raise CairnError(tr("{id} fits several ids: {ids}.", id=name, ids=", ".join(each.id for each in found)))
    return found[0]
