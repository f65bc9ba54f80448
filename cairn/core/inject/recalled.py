"""Another task's decisions and dead ends, at the prompt or the edit that touches on them."""

from __future__ import annotations

import os

from cairn.base import parts
from cairn.base.i18n import age_of
from cairn.base.plumbing import files
from cairn.base.plumbing.text import size
from cairn.base.shell import patch
from cairn.core.inject import budget, bullets
from cairn.core.inject.budget import Item, Section
from cairn.core.recall import matching, second_thoughts
from cairn.core.session.host import Call
from cairn.core.session.workspace import Workspace
from cairn.stores.history.documents import HistoryDocuments
from cairn.stores.ledger import seal
from cairn.stores.ledger.entry import Entry

AT_A_TIME = 3
_MOST_SEARCHED = 1000  # the newest
_LEAST_ROOM = 200
_USED = "recalled:"  # and a number of bytes, among what an agent's context has heard
_last_matcher: dict[tuple[str, bytes], matching.Matcher] = {}


def room_left(workspace: Workspace, agent: str) -> int:
    """Of the bytes that one context may be given in this way. 0 where nothing more could fit."""
    heard = workspace.caller.said.get(agent, ())
    room = parts.RECALLED.share - sum(int(each.split(":")[1]) for each in heard if each.startswith(_USED))
    return room if room >= _LEAST_ROOM else 0


def text(workspace: Workspace, call: Call) -> str:
    session, room = workspace.caller, room_left(workspace, call.agent)
    if not room:
        return ""
    known = {*(() if call.agent else session.given), *session.said.get(call.agent, ())}
    found = [
        entry
        for entry in _touched(workspace, call)
        if entry.id not in known and (call.agent or entry.session != session.id)
        if not matching.has_lost_its_files(entry, workspace.project.worktree)
    ][:AT_A_TIME]
    doubts = second_thoughts.on(workspace, found)
    items = {entry: Item(entry.id, bullets.with_doubt(_bullet(entry), doubts.get(entry.id, ""))) for entry in found}
    while items:
        said, shown = budget.pack(parts.RECALLED(), _sections(items), 10 * room, workspace.host)
        if size(said) <= room:
            is_first = all([session.claim(call.agent, entry_id) for entry_id in shown])  # noqa: C419
            session.claim(call.agent, f"{_USED}{size(said)}:{shown[0]}")
            if not call.agent:
                session.give(shown)  # so that it hears of a correction, and its next brief can replace one
            return said if is_first else ""
        items.popitem()
    return ""


def _touched(workspace: Workspace, call: Call) -> list[Entry]:
    history = workspace.readable_history
    documents = HistoryDocuments(history) if history else None
    matcher = _matcher(workspace)
    saying = documents.sessions_saying if documents else lambda name: 0
    if not call.edited:
        return matcher.for_prompt(call.prompt[:20_000], saying)
    root = workspace.project.worktree
    paths = [os.path.relpath(os.path.realpath(os.path.join(call.folder, path)), root) for path in call.edited[:20]]
    paths = [path.replace(os.sep, "/") for path in paths if not path.startswith("..")]
    editors = (
        {session for path in paths for session in documents.sessions_that_edited("/" + path)} if documents else set()
    )
    return matcher.for_edit(paths, patch.changed_lines(call.written), editors, saying) if paths else []


def _matcher(workspace: Workspace) -> matching.Matcher:
    """The server keeps the last one for as long as the ledger's seal, which every write renews, stays the same."""
    state = (workspace.project.id, files.read_bytes(workspace.ledger.database.path + seal.SEAL))
    matcher = _last_matcher.get(state) if state[1] else None
    if not matcher:
        matcher = matching.Matcher(workspace.ledger.settled(_MOST_SEARCHED))
        _last_matcher.clear()
        _last_matcher[state] = matcher
    return matcher


def _bullet(entry: Entry) -> str:
    return bullets.bullet(entry, age_of(entry.stated))


def _sections(items: dict[Entry, Item]) -> list[Section]:
    kinds = ((parts.DECISIONS, "decision"), (parts.DEAD_ENDS, "discarded"))
    return [Section(part, [item for entry, item in items.items() if entry.kind == kind]) for part, kind in kinds]
