"""Joins a starting session to the task that it continues. No host's hook names that, so it has to be found out."""

from __future__ import annotations

import os
import sys
import time

from cairn.base.i18n import tr
from cairn.core.session import outbox, recent
from cairn.core.session.host import Call
from cairn.core.session.state import Phase, Session
from cairn.core.session.workspace import Workspace
from cairn.core.tasks.on_branch import BranchTasks
from cairn.stores.ledger.tasks import Why

CLEAR_WINDOW = 60  # seconds within which a session that ended by /clear is taken for the predecessor
_RESTART_WINDOW = 15  # the same, where /clear arrives as a plain end and a plain start
_FIRST_WRITE = 1  # seconds by which a fork's transcript may follow its first tool call
_LATELY = 12 * 3600  # a session that has been silent for longer is no second guess


def join_task(workspace: Workspace, call: Call) -> None:
    """It needs no ledger, so the task's guards hold even if the rest of the start has to wait. May set `call.cause`."""
    branch = BranchTasks(workspace)
    if not workspace.tasks.member(call.session).continues:
        _recognise(workspace, call)
        if call.cause == Why.FORK:
            find_parent(workspace, call)
        elif call.cause in (Why.CLEAR, "startup", "") and not workspace.project.is_home:
            _join_as_new(workspace, call, branch)
    if not workspace.caller.seeks_parent:
        branch.claim()


def find_parent(workspace: Workspace, call: Call) -> None:
    """For a fork. Its transcript names its parent, but may not be written until its first tool call."""
    session, tasks = workspace.caller, workspace.tasks
    parent = tasks.member(session.id).continues or _parent_in_transcript(workspace, call)
    if parent:
        tasks.join(session.id, parent, Why.FORK)
        if not session.given:
            session.take_context_of(Session(parent))
        session.update(seeks_parent=False, due=Why.FORK if session.seeks_parent else session.due)
        return
    is_written = parent is not None
    _keep_guards_of(workspace, [other.id for other in _others_here(workspace)], tells=is_written)
    session.update(seeks_parent=not is_written, due=Why.FORK if session.seeks_parent and is_written else session.due)


def _parent_in_transcript(workspace: Workspace, call: Call) -> str | None:
    """Before a tool call it waits a moment for the transcript, or other sessions' guards would judge that call."""
    others = [vars(other) for other in recent.of_project(workspace.project) if other.id != call.session]
    deadline = time.monotonic() + _FIRST_WRITE * (call.event == "pre-tool")
    while (parent := workspace.host.parent_of_fork(call, others)) is None and time.monotonic() < deadline:
        time.sleep(0.02)
    return parent


def may_hold_an_injection(workspace: Workspace) -> bool:
    """For a fork whose parent is not known yet. Once it is, the fork is told only what that parent was not."""
    return workspace.caller.seeks_parent and any(Session(other.id).given for other in _others_here(workspace))


def _recognise(workspace: Workspace, call: Call) -> None:
    """For a host whose start does not say that it follows a fork or a clear."""
    host = workspace.host
    if host.announces_origin or workspace.caller.told or workspace.project.is_home:
        return
    if parent := host.origin_of(call, [other.id for other in _others_here(workspace)]):
        call.cause = parent.cause
        workspace.tasks.join(call.session, parent.session, parent.cause)


def _join_as_new(workspace: Workspace, call: Call, branch: BranchTasks) -> None:
    """The branch's task goes before that of a cleared session, and a task that is done is not joined."""
    tasks = workspace.tasks
    if tasks.member(call.session).continues:
        return
    cleared = [each for each in _cleared(workspace, call) if not _is_finished(workspace, branch, each)]
    claim = branch.standing_claim() if cleared else None
    if claim:
        cleared = [each for each in cleared if tasks.member(each).task == claim.task][:1]
    # Of two that were cleared at once, either may be its own. Otherwise the last to be active most likely is.
    if len(cleared) == 1 or (cleared and not workspace.host.announces_clear):
        tasks.join(call.session, cleared.pop(0), Why.CLEAR)
    elif not cleared:
        branch.join()
    _keep_guards_of(workspace, cleared, tells=True)


def _is_finished(workspace: Workspace, branch: BranchTasks, session: str) -> bool:
    task = workspace.tasks.member(session).task
    if workspace.tasks.done_at(task):
        return branch.is_called_done(session)
    return branch.is_over(task, workspace.project.worktree)


def _cleared(workspace: Workspace, call: Call) -> list[str]:
    """The sessions that the calling one may have been cleared from, the likeliest first."""
    now, is_announced = time.time(), call.cause == Why.CLEAR
    listed = [other for other in _others_here(workspace) if not workspace.tasks.was_cleared(other.id, other.seen)]
    others = [Session(other.id) for other in listed]
    if not is_announced:
        by_restart = workspace.host.clears_by_restarting()
        ended = [other for other in others if now - other.ended < _RESTART_WINDOW]
        return [other.id for other in ended if by_restart or (other.phase == Phase.CLEARED and _may_be(other, call))]
    if workspace.host.announces_clear:
        others = [other for other in others if other.phase == Phase.CLEARED and now - other.phase_time < CLEAR_WINDOW]
    else:
        lately = {other.id for other in listed if now - other.last_active() < _LATELY}
        others = [other for other in others if not other.ended or now - other.ended < _RESTART_WINDOW]
        others = [other for other in others if _may_be(other, call)]
        others = [other for other in others if not workspace.host.is_in_turn(other.transcript)] or others
        others[1:] = [other for other in others[1:] if other.id in lately]
    in_this_process = [other for other in others if call.process and other.process == call.process]
    return [other.id for other in in_this_process or others if _may_be(other, call)]


def _may_be(other: Session, call: Call) -> bool:
    """False for a session of another process of the host that still runs: `/clear` stays in its process."""
    if not (call.process and other.process) or other.process == call.process or sys.platform == "win32":
        return True
    try:
        os.kill(other.process, 0)  # sends nothing
    except OSError:
        return True
    return False


def _keep_guards_of(workspace: Workspace, sessions: list[str], *, tells: bool) -> None:
    """Where Cairn cannot know whether the caller continues them, their guards bind it too."""
    if not sessions:
        return
    before = {rule.id for rule in workspace.guards(with_uncertain=False)}
    workspace.tasks.keep_guards_of(workspace.session, sessions)
    if tells and (kept := [rule for rule in workspace.guards() if rule.id not in before]):
        tasks = {workspace.tasks.inherited_from(workspace.session, rule.stated_by) for rule in kept}
        notice = tr(
            "Cairn cannot tell which session this one continues, so it keeps the rules of task {ids}. "
            "`cairn task done ID` ends a task's rules.",
            ids=", ".join(sorted(tasks)),
        )
        outbox.post(workspace.caller, (outbox.TEXT, notice))


def _others_here(workspace: Workspace) -> list[recent.RecentSession]:
    """The other sessions of this host in this worktree, the most recently active first."""
    sessions = [other for other in recent.of_project(workspace.project) if other.id != workspace.session]
    here = (workspace.host.name, workspace.project.worktree)
    return [other for other in sessions if (other.host, other.worktree) == here]
