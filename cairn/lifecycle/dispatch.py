"""What Cairn does at each hook. Most calls have nothing to do, and return before any store is imported."""

from __future__ import annotations

import os

from cairn import config, errors, i18n, paths, project
from cairn.i18n import tr
from cairn.lifecycle import idle, mid_turn
from cairn.session import recent
from cairn.session.host import Call, Host, Reply
from cairn.session.state import State, prune_session_files
from cairn.session.workspace import Workspace
from cairn.support import files
from cairn.support.text import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Handler = Callable[[Workspace, Call, State], Reply]

PATIENCE = 1.0  # seconds that a hook waits for a locked store; Claude Code ends SessionEnd hooks at 1.5
_SHOWN = ("session-start", "prompt", "tool", "stop")  # the hooks whose notice a host may show


def _start(workspace: Workspace, call: Call, state: State) -> Reply:
    from cairn.lifecycle import start

    _preview_summary(workspace, call, state)
    return start.begin(workspace, call, state)


def _ask_for_brief(workspace: Workspace, call: Call, state: State) -> Reply:
    from cairn.lifecycle import compaction

    return compaction.before(workspace, call, state)


def _store_brief(workspace: Workspace, call: Call, state: State) -> Reply:
    from cairn.lifecycle import compaction

    return compaction.after(workspace, call, state)


def _preview_summary(workspace: Workspace, call: Call, state: State) -> Reply:
    if call.summary:
        from cairn.lifecycle import compaction

        compaction.preview(call, state)
    return Reply()


def _end_turn(workspace: Workspace, call: Call, state: State) -> Reply:
    if files.size_of(call.transcript):
        _record_history(workspace, call)
    return Reply(notice=mid_turn.unseen_notice(state))


def _end_session(workspace: Workspace, call: Call, state: State) -> Reply:
    if call.cause == "clear":
        recent.note(workspace.project, call.session, workspace.host.name, call.transcript, cleared=True)
    if files.size_of(call.transcript):
        from cairn.lifecycle import sweep

        _record_history(workspace, call)
        errors.attempt(call.event, lambda: sweep.sweep(workspace))
    return Reply()


def _check_tool_call(workspace: Workspace, call: Call, state: State) -> Reply:
    if not (call.command or call.edited):
        return Reply()
    from cairn.lifecycle import before_tool

    return before_tool.check(workspace, call)


def _nothing(workspace: Workspace, call: Call, state: State) -> Reply:
    return Reply()


_FOR_MAIN_AGENT: dict[str, Handler] = {
    "session-start": _start,
    "pre-compact": _ask_for_brief,
    "post-compact": _store_brief,
    "prompt": mid_turn.for_main_agent,
    "pre-tool": _check_tool_call,
    "tool": mid_turn.for_main_agent,
    "stop": _end_turn,
    "subagent-start": mid_turn.constraints_for_subagent,
    "subagent-stop": _preview_summary,
    "session-end": _end_session,
}
_FOR_SUBAGENT: dict[str, Handler] = {
    "post-compact": mid_turn.note_subagent_compaction,
    "prompt": mid_turn.for_subagent,
    "pre-tool": _check_tool_call,
    "tool": mid_turn.for_subagent,
    "subagent-start": mid_turn.constraints_for_subagent,
    "subagent-stop": _preview_summary,
}
EVENTS = tuple(_FOR_MAIN_AGENT)


def handle(call: Call, host: Host, host_named: Callable[[str], Host]) -> Reply | None:
    """None where Cairn is switched off."""
    state = State(call.session)
    workspace = Workspace(_project_of(call, state), host, call.session, host_named, PATIENCE)
    i18n.use(workspace.settings["lang"])
    if not workspace.settings["enabled"]:
        return _while_off(workspace, call, state)
    _note_switched_on(workspace, call)
    reply = _work(workspace, call, state)
    if call.event in idle.EVENTS:
        errors.attempt(call.event, lambda: idle.mark(workspace, call))
    return reply


def _work(workspace: Workspace, call: Call, state: State) -> Reply:
    if call.agent:
        _log_problems(workspace, call)
        return _FOR_SUBAGENT.get(call.event, _nothing)(workspace, call, state)
    _update_notes(workspace, call, state)
    problems = _log_problems(workspace, call)
    reply = _FOR_MAIN_AGENT[call.event](workspace, call, state)
    if call.event in _SHOWN:
        notices = [f"Cairn: {notice}" for notice in problems + errors.take_notices()]
        reply.notice = "\n".join(filter(None, [reply.notice, *notices]))
    return reply


def _note_switched_on(workspace: Workspace, call: Call) -> None:
    marks = paths.WITHHELD(project=workspace.project.id, key=digest(files.distinct_name(call.transcript)))
    if os.path.exists(marks):
        from cairn.session import withheld

        errors.attempt(call.event, lambda: withheld.note_on(workspace.project, call))


def _update_notes(workspace: Workspace, call: Call, state: State) -> None:
    is_enrolled = (
        state.notes.get("project", "") == workspace.project.id
        and state.notes.get("folder", "") == workspace.project.folder
        and state.notes.get("transcript", "") == call.transcript
    )
    has_moved = state.notes.get("project", workspace.project.id) != workspace.project.id
    if call.event == "session-start" or not is_enrolled:
        errors.attempt(call.event, lambda: _enrol(workspace, call, state))
    if has_moved and call.event == "prompt":  # it knows nothing of this project yet
        errors.attempt(call.event, lambda: state.compaction.postpone("startup", ""))
    errors.attempt(call.event, lambda: state.update(**call.setup))


def _log_problems(workspace: Workspace, call: Call) -> list[str]:
    """Logs and returns what is wrong with the settings, at a session's start only."""
    if call.event != "session-start":
        return []
    problems = workspace.settings.all_problems()
    for problem in problems:
        errors.log(call.event, problem)
    return problems


def _while_off(workspace: Workspace, call: Call, state: State) -> Reply | None:
    """Nothing is said, unless an unreadable setting has switched Cairn off, or the agent has just now."""
    if call.transcript:
        from cairn.session import withheld

        withheld.note_off(workspace.project, call)
    if call.event == "session-start" and workspace.settings.problems and not config.is_switched_off():
        problem = workspace.settings.problems[0]
        return Reply(notice=tr("Cairn is off until this is corrected: {problem}", problem=problem))
    if call.event == "tool" and not call.agent and state.notes.get("notice"):
        return Reply(notice=mid_turn.unseen_notice(state))
    return None


def last_run_path(host: str) -> str:
    return paths.LAST_HOOK(name=host)


def _record_history(workspace: Workspace, call: Call) -> None:
    from cairn.session import history_sync

    errors.attempt(call.event, lambda: history_sync.own(workspace, call.transcript, history_sync.AT_TURN_END))


def _project_of(call: Call, state: State) -> project.Project:
    """The project that the session started in, wherever its agent has gone since."""
    here = project.of_session(call.folder)
    first = call.started_in
    known = state.notes.get("folder", "")
    if known and not os.path.isdir(first or call.folder):  # its worktree was removed
        return project.of_session(known if os.path.isdir(known) else state.notes["main"])
    if not first and known and not here.git_dir and files.is_within(here.folder, known):
        first = known
    if not first or first == call.folder:
        return here
    started = project.of_session(first)
    if here.key == started.key:  # the agent may have entered another worktree of the same project
        return here
    return started


def _enrol(workspace: Workspace, call: Call, state: State) -> None:
    here = workspace.project
    host = workspace.host.name
    here.register()
    state.enrol(here, host, call.transcript)
    recent.note(here, call.session, host, call.transcript)
    files.write(last_run_path(host), call.event)
    prune_session_files()
