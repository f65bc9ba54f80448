"""What Cairn does at each hook. Most calls have nothing to do, and return before any store is imported."""

from __future__ import annotations

import os
import time

from cairn.base import config, errors, i18n, paths, project
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.base.plumbing.text import digest
from cairn.core import whereabouts
from cairn.core.hooks import before_tool, idle, mid_turn
from cairn.core.session import recent
from cairn.core.session.host import Call, Host, Reply
from cairn.core.session.state import Phase, Session, prune_session_files
from cairn.core.session.workspace import Workspace
from cairn.stores.ledger.tasks import INVITATION, is_short_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Handler = Callable[[Workspace, Call], Reply]

PATIENCE = 1.0  # seconds that a hook waits for a locked store; Claude Code ends SessionEnd hooks at 1.5
_BETWEEN_TURNS = ("session-start", "prompt")  # only then can the user have moved the session
_SHOWN = ("session-start", "prompt", "tool", "stop")  # the hooks whose notice a host may show


def _start(workspace: Workspace, call: Call) -> Reply:
    from cairn.core.hooks import start

    if call.summary:
        from cairn.core.hooks import compaction

        compaction.keep_summary(workspace, call.summary)
    reply = start.begin(workspace, call)
    if call.prompt and workspace.caller.may_recall:  # in OpenCode, the first prompt has no hook of its own
        errors.attempt(call.event, lambda: reply.add(mid_turn.recall(workspace, call)))
    return reply


def _ask_for_brief(workspace: Workspace, call: Call) -> Reply:
    from cairn.core.hooks import compaction

    return compaction.before(workspace, call)


def _store_brief(workspace: Workspace, call: Call) -> Reply:
    from cairn.core.hooks import compaction

    return compaction.after(workspace, call)


def _catch_summary(workspace: Workspace, call: Call) -> Reply:
    if call.summary:
        from cairn.core.hooks import compaction

        compaction.catch_summary(workspace, call)
    return Reply()


def _end_turn(workspace: Workspace, call: Call) -> Reply:
    from cairn.core.tasks.on_branch import BranchTasks

    if files.size_of(call.transcript):
        _record_history(workspace, call)
        errors.attempt(call.event, BranchTasks(workspace).claim)  # the agent may have made a branch
    return Reply(notice=mid_turn.unseen_notice(workspace))


def _end_failed_turn(workspace: Workspace, call: Call) -> Reply:
    """Claude Code does not show this hook's notice, so the next one repeats it."""
    from cairn.core.hooks import limits
    from cairn.core.session import outbox

    reply = _end_turn(workspace, call)
    reply.tell(limits.cut_off_notice(workspace))
    outbox.post(workspace.caller, (outbox.TEXT, reply.notice))
    return reply


def _end_session(workspace: Workspace, call: Call) -> Reply:
    errors.attempt(call.event, lambda: workspace.caller.update(ended=time.time()))
    if call.cause == "clear":
        workspace.caller.enter(Phase.CLEARED)
        recent.note(workspace.project, call.session, workspace.host.name, call.transcript)
    if files.size_of(call.transcript):
        from cairn.core.hooks import sweep

        _record_history(workspace, call)
        errors.attempt(call.event, lambda: sweep.sweep(workspace))
    return Reply()


def _nothing(workspace: Workspace, call: Call) -> Reply:
    return Reply()


_FOR_MAIN_AGENT: dict[str, Handler] = {
    "session-start": _start,
    "pre-compact": _ask_for_brief,
    "post-compact": _store_brief,
    "prompt": mid_turn.for_main_agent,
    "pre-tool": before_tool.check,
    "tool": mid_turn.for_main_agent,
    "stop": _end_turn,
    "stop-failure": _end_failed_turn,
    "subagent-start": mid_turn.constraints_for_subagent,
    "subagent-stop": _catch_summary,
    "session-end": _end_session,
}
_FOR_SUBAGENT: dict[str, Handler] = {
    "post-compact": mid_turn.note_subagent_compaction,
    "prompt": mid_turn.for_subagent,
    "pre-tool": before_tool.check,
    "tool": mid_turn.for_subagent,
    "subagent-start": mid_turn.constraints_for_subagent,
    "subagent-stop": _catch_summary,
}
EVENTS = tuple(_FOR_MAIN_AGENT)


def handle(call: Call, host: Host, host_named: Callable[[str], Host]) -> Reply | None:
    """None where Cairn is switched off."""
    workspace = Workspace(_project_of(call, host), host, call.session, host_named, PATIENCE)
    try:
        return _handle(workspace, call)
    finally:
        workspace.close()


def _handle(workspace: Workspace, call: Call) -> Reply | None:
    i18n.use(workspace.settings["lang"])
    errors.attempt(call.event, lambda: whereabouts.at_hook(workspace, call))
    if not workspace.settings["enabled"]:
        return _while_off(workspace, call)
    _note_switched_on(workspace, call)
    if call.event == "session-start" and call.cause != "compact":
        _sync(workspace, call)
    reply = _work(workspace, call)
    if call.event in ("stop", "stop-failure", "session-end"):
        _sync(workspace, call)
    errors.attempt(call.event, lambda: reply.tell(whereabouts.notice(workspace.project, call)))
    if call.event in idle.EVENTS:
        errors.attempt(call.event, lambda: idle.mark(workspace, call))
    return reply


def _sync(workspace: Workspace, call: Call) -> None:
    if not call.agent and workspace.settings["sync_folder"]:
        from cairn.core.hooks import syncing

        errors.attempt(call.event, lambda: syncing.start(workspace, call.event))


def _work(workspace: Workspace, call: Call) -> Reply:
    if call.agent:
        _log_problems(workspace, call)
        return _FOR_SUBAGENT.get(call.event, _nothing)(workspace, call)
    _update_record(workspace, call)
    problems = _log_problems(workspace, call)
    if workspace.caller.seeks_parent and call.event != "session-start":
        from cairn.core.hooks import origin

        errors.attempt(call.event, lambda: origin.find_parent(workspace, call))
    reply = _FOR_MAIN_AGENT[call.event](workspace, call)
    if call.prompt.startswith(INVITATION) and is_short_id(task := call.prompt.removeprefix(INVITATION).strip()):
        errors.attempt(call.event, lambda: _hand_over(workspace, task, reply))
    if call.event in _SHOWN and workspace.host.shows_notices:
        notices = [f"Cairn: {notice}" for notice in problems + errors.take_notices()]
        reply.notice = "\n".join(filter(None, [reply.notice, *notices]))
    return reply


def _hand_over(workspace: Workspace, task: str, reply: Reply) -> None:
    from cairn.core import resume

    if account := resume.accept_invitation(workspace, task):
        reply.context = account
        reply.tell(tr("Cairn gave the agent task {id}, with its rules and where it stands.", id=task))


def _note_switched_on(workspace: Workspace, call: Call) -> None:
    marks = paths.WITHHELD(project=workspace.project.id, key=digest(files.distinct_name(call.transcript)))
    if os.path.exists(marks):
        from cairn.core.session import withheld

        errors.attempt(call.event, lambda: withheld.note_on(workspace.project, call))


def _update_record(workspace: Workspace, call: Call) -> None:
    session, here = workspace.caller, workspace.project
    changes = dict(call.setup)
    if call.event in _BETWEEN_TURNS:
        changes.update(ended=0, process=call.process or session.process)
    if call.event == "prompt" and session.project not in ("", here.id):  # it knows nothing of this project yet
        changes["due"] = "startup"
    is_enrolled = (session.project, session.folder, session.transcript) == (here.id, here.folder, call.transcript)
    if call.event == "session-start" or not is_enrolled:
        errors.attempt(call.event, lambda: _enrol(workspace, call))
    errors.attempt(call.event, lambda: session.update(**changes))


def _log_problems(workspace: Workspace, call: Call) -> list[str]:
    """Returns what is wrong with the settings, and logs the bad values, at a session's start only."""
    if call.event != "session-start":
        return []
    problems = workspace.settings.all_problems()
    for problem in dict.fromkeys(workspace.settings.problems):
        errors.log(call.event, problem)
    return problems


def _while_off(workspace: Workspace, call: Call) -> Reply | None:
    """Nothing is said, unless an unreadable setting has switched Cairn off, or the agent has just now."""
    if call.transcript:
        from cairn.core.session import withheld

        withheld.note_off(workspace.project, call)
    if call.event == "session-start" and workspace.settings.problems and not config.is_switched_off():
        problem = workspace.settings.problems[0]
        return Reply(notice=tr("Cairn is off until this is corrected: {problem}", problem=problem))
    if call.event == "tool" and not call.agent and workspace.caller.outbox:
        return Reply(notice=mid_turn.unseen_notice(workspace))
    return None


def last_run_path(host: str) -> str:
    return paths.LAST_HOOK(name=host)


def _record_history(workspace: Workspace, call: Call) -> None:
    from cairn.core.session import history_sync

    errors.attempt(call.event, lambda: history_sync.own(workspace, call.transcript, history_sync.AT_TURN_END))


def _project_of(call: Call, host: Host) -> project.Project:
    """The project that the session runs in, wherever its agent has gone, or runs one command."""
    session = Session(call.session)
    here = project.of_session(call.folder)
    first, known = call.started_in, session.folder
    if not first and call.event not in _BETWEEN_TURNS and here.id != session.project:
        first = host.folder_of_turn(call)
    if known and not os.path.isdir(first or call.folder):  # its worktree was removed
        return project.of_session(known if os.path.isdir(known) else session.main)
    if not first and known and not here.git_dir and files.is_within(here.folder, known):
        first = known
    started = project.of_session(first) if first not in ("", call.folder) else here
    is_nested = known and started.id != session.project and started.folder.startswith(known + os.sep)
    if is_nested and call.cause != "resume" and (call.started_in or (started.clone and started.clone.is_new)):
        return project.of_session(known)  # `git init` in the subfolder in which it started
    return here if here.key == started.key else started  # the agent may have entered another worktree


def _enrol(workspace: Workspace, call: Call) -> None:
    here = workspace.project
    host = workspace.host.name
    here.register()
    workspace.caller.enrol(here, host, call.transcript)
    recent.note(here, call.session, host, call.transcript)
    files.write(last_run_path(host), call.event)
    prune_session_files()
