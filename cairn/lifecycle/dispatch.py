"""What Cairn does at each hook. Most calls have nothing to do, and return before any store is imported."""

from __future__ import annotations

import os

from cairn import config, errors, i18n, paths, project
from cairn.i18n import tr
from cairn.lifecycle import mid_turn
from cairn.session import recent
from cairn.session.host import Call, Host, Reply
from cairn.session.state import State, prune_session_files
from cairn.session.workspace import Workspace
from cairn.support import files
from cairn.support.text import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

EVENTS = (
    *("session-start", "pre-compact", "post-compact", "prompt", "pre-tool", "tool", "stop"),
    *("subagent-start", "subagent-stop", "session-end"),
)
_SHOWN = ("session-start", "prompt", "tool", "stop")  # the hooks whose notice both hosts show
PATIENCE = 1.0  # seconds that a hook waits for a locked store; Claude Code ends SessionEnd hooks at 1.5


def handle(call: Call, host: Host, host_named: Callable[[str], Host]) -> Reply | None:
    """None where Cairn is switched off."""
    state = State(call.session)
    workspace = Workspace(_project_of(call, state), host, call.session, host_named, PATIENCE)
    i18n.use(workspace.settings["lang"])
    if not workspace.settings["enabled"]:
        return _while_off(workspace, call)
    if os.path.exists(paths.WITHHELD(project=workspace.project.id, key=digest(os.path.basename(call.transcript)))):
        from cairn.session import withheld

        errors.attempt(call.event, lambda: withheld.note_on(workspace.project, call))
    known = [state.notes.get(key, "") for key in ("project", "folder", "transcript")]
    if call.event == "session-start" or known != [workspace.project.id, workspace.project.folder, call.transcript]:
        errors.attempt(call.event, lambda: _enrol(workspace, call, state))
    if not call.agent:  # a subagent may run another model
        errors.attempt(call.event, lambda: state.update(**call.setup))
    problems = workspace.settings.all_problems() if call.event == "session-start" else []
    for problem in problems:
        errors.log(call.event, problem)
    reply = _dispatch(workspace, call, state)
    if call.event in _SHOWN and not call.agent:
        notices = [f"Cairn: {notice}" for notice in problems + errors.take_notices()]
        reply.notice = "\n".join(filter(None, [reply.notice, *notices]))
    return reply


def _while_off(workspace: Workspace, call: Call) -> Reply | None:
    """Nothing is said, unless it is an unreadable setting that switched Cairn off."""
    if call.transcript:
        from cairn.session import withheld

        withheld.note_off(workspace.project, call)
    if call.event == "session-start" and workspace.settings.problems and not config.is_switched_off():
        problem = workspace.settings.problems[0]
        return Reply(notice=tr("Cairn is off until this is corrected: {problem}", problem=problem))
    return None


def last_run_path(host: str) -> str:
    return paths.LAST_HOOK(name=host)


def _dispatch(workspace: Workspace, call: Call, state: State) -> Reply:
    if call.event in ("prompt", "tool"):
        return mid_turn.during(workspace, call, state)
    if call.event == "subagent-start":
        return mid_turn.for_subagent(workspace, call, state)
    if call.event == "subagent-stop" and call.summary:
        from cairn.lifecycle import compaction

        compaction.preview(call, state)
    if call.agent:  # a subagent's compaction is its own affair
        if call.event == "post-compact":
            state.claim(call.agent, "compacted")
        return Reply()
    if call.event == "session-start":
        from cairn.lifecycle import start

        return start.begin(workspace, call, state)
    if call.event in ("pre-compact", "post-compact"):
        from cairn.lifecycle import compaction

        return (compaction.before if call.event == "pre-compact" else compaction.after)(workspace, call, state)
    if call.event == "session-end" and call.cause == "clear":
        recent.note(workspace.project, call.session, workspace.host.name, call.transcript, cleared=True)
    if call.event in ("stop", "session-end") and files.size_of(call.transcript):
        from cairn.session import history_sync

        errors.attempt(call.event, lambda: history_sync.own(workspace, call.transcript, history_sync.AT_TURN_END))
        if call.event == "session-end":
            from cairn.lifecycle import sweep

            errors.attempt(call.event, lambda: sweep.sweep(workspace))
    return Reply(notice=mid_turn.unseen_notice(state) if call.event == "stop" else "")


def _project_of(call: Call, state: State) -> project.Project:
    """The project that the session started in, wherever its agent has gone since."""
    here, first = project.of_session(call.folder), call.started_in
    known = state.notes.get("folder", "")
    if known and not os.path.isdir(first or call.folder):  # its worktree was removed
        return project.of_session(known if os.path.isdir(known) else state.notes["main"])
    if not first and known and not here.git_dir and files.is_within(here.folder, known):
        first = known
    if not first or first == call.folder:
        return here
    started = project.of_session(first)
    return here if here.key == started.key else started  # the agent may have entered another worktree


def _enrol(workspace: Workspace, call: Call, state: State) -> None:
    here, host = workspace.project, workspace.host.name
    if call.agent:
        return
    here.register()
    with state as notes:
        if notes.get("project", here.id) != here.id:
            notes.clear()
        notes.update(project=here.id, folder=here.folder, main=here.lasting_folder, host=host)
        notes["transcript"] = call.transcript
    recent.note(here, call.session, host, call.transcript)
    files.write(last_run_path(host), call.event)
    prune_session_files()
