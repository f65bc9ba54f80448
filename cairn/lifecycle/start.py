"""A session starts, or starts again: works out what its context lacks."""

from __future__ import annotations

import time

from cairn import errors
from cairn.capture import pending
from cairn.errors import CairnError, attempt
from cairn.i18n import tr
from cairn.inject import compose
from cairn.ledger import holders
from cairn.session import history_sync, recent
from cairn.session.host import Call, Reply
from cairn.session.state import State
from cairn.session.workspace import Workspace

CLEAR_WINDOW = 60  # seconds within which a session that ended by /clear is taken for the predecessor


def begin(workspace: Workspace, call: Call, state: State) -> Reply:
    """Also called by a later hook, if the start was not reported or could not read the ledger."""
    postponed = state.notes.get("postponed", {})
    if postponed and (call.event != "session-start" or call.cause == "resume"):
        call.cause = postponed["cause"]
        predecessor = postponed["predecessor"]
    else:
        predecessor = _predecessor(workspace, call)
    now = time.time()
    try:
        bookmark = _catch_up(workspace, call)
        text, given, fresh_context = _compose(workspace, call, state, predecessor)
    except CairnError as error:
        return _postpone(call, state, predecessor, error)
    except BaseException as interruption:
        from cairn.manage import ledger_repair

        return _postpone(call, state, predecessor, ledger_repair.hand_over(workspace, interruption))

    def remember() -> None:
        with state as notes:
            earlier = [] if fresh_context else notes.get("given", [])
            notes.update(told=now, bookmark=bookmark, given=list(dict.fromkeys(earlier + given)))
            notes.update(summary="", postponed=None)
            notes.update(owed=False, paid=notes.get("owed") or (notes.get("paid") and call.cause != "compact"))
            if fresh_context:
                notes.get("said", {}).pop("", None)

    attempt(call.event, remember)
    reply = Reply(text)
    reply.rebuild_in = workspace.project.worktree if workspace.memory_wants_rebuild else ""
    return reply


def _catch_up(workspace: Workspace, call: Call) -> str:
    """Stores the briefs that wait, and returns the ledger's bookmark."""
    bookmark = workspace.ledger.bookmark()  # first, so that a lock is waited for only once
    if pending.waiting(workspace.project.id):
        attempt(call.event, lambda: pending.store_waiting(workspace))
        bookmark = workspace.ledger.bookmark()
    return bookmark


def _postpone(call: Call, state: State, predecessor: str, error: CairnError) -> Reply:
    is_told = bool(state.notes.get("postponed")) and call.event != "session-start"
    if is_told:
        return Reply()
    errors.log(call.event, error)
    attempt(call.event, lambda: state.update(postponed={"cause": call.cause, "predecessor": predecessor}))
    notice = tr("Cairn cannot read its ledger, and will give the session its notes once it can. {cause}", cause=error)
    return Reply(notice=notice)


def _compose(workspace: Workspace, call: Call, state: State, predecessor: str) -> tuple[str, list[str], bool]:
    notes = state.notes
    if call.cause == "compact" and notes.get("paid"):
        return "", [], False
    if call.cause == "compact" or notes.get("owed"):
        text, given = compose.after_compaction(workspace, notes.get("summary", ""), call.transcript)
        attempt(call.event, lambda: history_sync.note_compaction(workspace, text))
        return text, given, True
    if predecessor:
        attempt(call.event, lambda: inherit(workspace, predecessor))
    if call.cause == "fork" and predecessor:
        parent = State(predecessor).notes
        inherited = {key: parent[key] for key in ("told", "bookmark", "given") if key in parent}
        attempt(call.event, lambda: state.update(**inherited))
    if call.cause in ("resume", "fork") and state.notes.get("told"):
        return (*compose.news(workspace, state.notes.get("bookmark", ""), state.notes.get("given", [])), False)
    line = [predecessor, *State(predecessor).notes.get("follows", [])[:10]] if predecessor else []
    attempt(call.event, lambda: state.update(follows=line))
    return (*compose.for_new_session(workspace, line or [call.session], call.transcript), True)


def inherit(workspace: Workspace, predecessor: str) -> None:
    if workspace.ledger.held(holders.chain(predecessor), "constraint", 1):
        from cairn.ledger import recorder

        recorder.inherit(workspace.ledger, predecessor, workspace.origin())


def _predecessor(workspace: Workspace, call: Call) -> str:
    if call.cause not in ("clear", "fork") or (call.cause == "clear" and workspace.project.is_home):
        return ""
    here = (workspace.host.name, workspace.project.worktree)
    others = [s for s in recent.of_project(workspace.project) if (s["host"], s["worktree"]) == here]
    others = [seen for seen in others if seen["id"] != call.session]
    if call.cause == "fork":
        return workspace.host.parent_of_fork(call, others)
    if not workspace.host.announces_clear and not any(seen["cleared"] for seen in others):
        return others[0]["id"] if others else ""
    cleared = [seen for seen in others if seen["cleared"] and time.time() - seen["seen"] < CLEAR_WINDOW]
    return max(cleared, key=lambda seen: seen["seen"])["id"] if cleared else ""
