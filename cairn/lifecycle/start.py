"""A session starts, or starts again: works out what its context lacks."""

from __future__ import annotations

import time

from cairn import errors
from cairn.capture import pending
from cairn.errors import CairnError, attempt
from cairn.i18n import tr
from cairn.inject import compose
from cairn.session import history_sync, openings, recent
from cairn.session.host import Call, Reply
from cairn.session.state import State
from cairn.session.workspace import Workspace
from cairn.support.records import record

CLEAR_WINDOW = 60  # seconds within which a session that ended by /clear is taken for the predecessor
MAX_ANCESTORS = 10  # remembered beyond the predecessor


@record
class _Injection:
    text: str
    ids: list[str]  # of the ledger entries in the text
    is_new_context: bool  # whether earlier injections are gone from the context
    gist: str = ""  # for the user, who hears of a compaction otherwise


def begin(workspace: Workspace, call: Call, state: State) -> Reply:
    """Also called by a later hook, if the start was not reported or could not read the ledger."""
    postponed = state.compaction.postponed_start
    if postponed and (call.event != "session-start" or call.cause == "resume"):
        call.cause = postponed["cause"]
        predecessor = postponed["predecessor"]
    else:
        predecessor = _predecessor(workspace, call, state)
    now = time.time()
    try:
        bookmark = _catch_up(workspace, call)
        injection = _compose(workspace, call, state, predecessor)
    except CairnError as error:
        return _postpone(call, state, predecessor, error)
    except BaseException as interruption:
        from cairn.manage import ledger_repair

        return _postpone(call, state, predecessor, ledger_repair.hand_over(workspace, interruption))

    def remember() -> None:
        state.note_injection(call.cause, now, bookmark, injection.ids, is_new_context=injection.is_new_context)

    attempt(call.event, remember)
    reply = Reply(injection.text, injection.gist)
    if injection.gist:
        attempt(call.event, lambda: openings.keep(workspace, injection.text))
    attempt(call.event, lambda: _mention_proposed_rules(workspace, call, reply))
    if workspace.memory_wants_rebuild:
        reply.rebuild_in = workspace.project.worktree
    return reply


def _mention_proposed_rules(workspace: Workspace, call: Call, reply: Reply) -> None:
    """Not in a headless run, where the one notice would reach nobody."""
    if workspace.memory and not workspace.host.is_headless(call.transcript):
        from cairn.rules import proposals

        reply.tell(proposals.notice(workspace))


def _catch_up(workspace: Workspace, call: Call) -> str:
    """Stores the briefs that wait, and returns the ledger's bookmark."""
    bookmark = workspace.ledger.bookmark()  # first, so that a lock is waited for only once
    if pending.waiting(workspace.project.id):
        attempt(call.event, lambda: pending.store_waiting(workspace))
        bookmark = workspace.ledger.bookmark()
    return bookmark


def _postpone(call: Call, state: State, predecessor: str, error: CairnError) -> Reply:
    is_told = bool(state.compaction.postponed_start) and call.event != "session-start"
    if is_told:
        return Reply()
    errors.log(call.event, error)
    attempt(call.event, lambda: state.compaction.postpone(call.cause, predecessor))
    notice = tr("Cairn cannot read its ledger, and will give the session its notes once it can. {cause}", cause=error)
    return Reply(notice=notice)


def _compose(workspace: Workspace, call: Call, state: State, predecessor: str) -> _Injection:
    if (call.cause == "compact" and state.compaction.is_already_injected) or _is_left_to_prompt(workspace, call, state):
        return _Injection("", [], is_new_context=False)
    if call.cause == "compact" or state.compaction.is_injection_due:
        return _after_compaction(workspace, call, state)
    if predecessor:
        attempt(call.event, lambda: inherit(workspace, predecessor))
        if call.cause == "fork":
            attempt(call.event, lambda: state.continue_from(State(predecessor)))
    if call.cause in ("resume", "fork", "rewind") and state.notes.get("told"):
        given = news(workspace, state)
        return _Injection(given.text, given.ids, is_new_context=False, gist=given.gist)
    return _for_new_session(workspace, call, state, predecessor)


def _is_left_to_prompt(workspace: Workspace, call: Call, state: State) -> bool:
    """A resumed session whose compaction has ended unreported. Its first prompt's hook may be running already."""
    if call.event != "session-start" or not state.compaction.is_running:
        return False
    return bool(workspace.host.summary_after(call.transcript, state.compaction.offset))


def _after_compaction(workspace: Workspace, call: Call, state: State) -> _Injection:
    given = compose.after_compaction(workspace, state.compaction.summary, call.transcript)
    attempt(call.event, lambda: history_sync.note_compaction(workspace, given.text))
    return _Injection(given.text, given.ids, is_new_context=True)


def news(workspace: Workspace, state: State) -> compose.Injection:
    if not _holds_injection(workspace, state):
        return compose.news(workspace, "", [])
    return compose.news(workspace, state.notes.get("bookmark", ""), state.notes.get("given", []))


def _holds_injection(workspace: Workspace, state: State) -> bool:
    """What was given after a compaction stays in any host, until a rewind drops it."""
    host = workspace.host
    transcript = workspace.transcript
    if not (host.resumes_with_injection or host.summary_after(transcript, 0)):
        return False
    return not state.was_last_told_before(host.dropped_injection_at(transcript))


def _for_new_session(workspace: Workspace, call: Call, state: State, predecessor: str) -> _Injection:
    follows = ancestors(predecessor) if predecessor else []
    attempt(call.event, lambda: state.update(follows=follows))
    given = compose.for_new_session(workspace, follows or [call.session], call.transcript)
    return _Injection(given.text, given.ids, is_new_context=True, gist=given.gist)


def ancestors(predecessor: str) -> list[str]:
    return [predecessor, *State(predecessor).notes.get("follows", [])[:MAX_ANCESTORS]]


def inherit(workspace: Workspace, predecessor: str) -> None:
    if workspace.ledger.passed_on_by(predecessor):
        from cairn.ledger import recorder

        recorder.inherit(workspace.ledger, predecessor, workspace.origin())


def _predecessor(workspace: Workspace, call: Call, state: State) -> str:
    """The session that this one was forked or cleared from, if there is one."""
    if not (workspace.host.announces_origin or state.notes.get("told") or workspace.project.is_home):
        origin = workspace.host.origin_of(call, [other.id for other in _others_here(workspace)])
        if origin:
            call.cause = origin.cause
            return origin.session
    if call.cause == "fork":
        return workspace.host.parent_of_fork(call, [other.as_json() for other in _others_here(workspace)])
    if call.cause == "clear" and not workspace.project.is_home:
        return _cleared_session(workspace)
    return ""


def _cleared_session(workspace: Workspace) -> str:
    others = _others_here(workspace)
    cleared = [other for other in others if other.cleared]
    if cleared:
        latest = max(cleared, key=lambda other: other.seen)
        if time.time() - latest.seen < CLEAR_WINDOW:
            return latest.id
    elif others and not workspace.host.announces_clear:
        return others[0].id
    return ""


def _others_here(workspace: Workspace) -> list[recent.RecentSession]:
    """The other sessions of this host in this worktree, the most recently active first."""
    sessions = [other for other in recent.of_project(workspace.project) if other.id != workspace.session]
    here = (workspace.host.name, workspace.project.worktree)
    return [other for other in sessions if (other.host, other.worktree) == here]
