"""Tells the launcher which of a session's hooks have nothing to do, so that it need not start Python for them.

A marker has one test on each line, and the launcher skips Python only if it reaches the last line:

    older PATH      there is work if that file is not older than the marker
    EVENT GLOB      there is work for that hook if the payload fits
    edits GLOBS     before an edit, there is work if the file's path has one of these, also where its links lead
    commands        the last line before a call that is no command; some shells read a byte at a time
    script GLOBS    there is work if the command fits one of these
    runs CUES       or one of these, such as `git&push|tag`: it has git, and push or tag
    idle pre-tool   the last line for that hook
    hiding GLOB     if the payload fits before the tool's output, that output may hold a failure…
    sign GLOB       …and there is work if it fits
    idle

Every change of the session's record, and every new rule, removes the marker. Markers outlive an update, so a test
that a release has written must keep its meaning.
"""

from __future__ import annotations

import os

from cairn.base import parts, paths
from cairn.base.parts import When
from cairn.base.plumbing import files
from cairn.base.project import Project
from cairn.core.hooks import mid_turn
from cairn.core.inject import catching_up
from cairn.core.session import state
from cairn.core.session.host import Call
from cairn.core.session.state import Phase
from cairn.core.session.workspace import Workspace
from cairn.stores.ledger import seal
from cairn.stores.ledger.tasks import INVITATION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

EVENTS = ("prompt", "pre-tool", "tool")
_ALWAYS = ["prompt *", "tool *"]
_INVITED = f"prompt *{INVITATION}t*"
_HIDING = ('*"command"*[|;]*', '*"command"*[\\\\]n*')  # a pipe, a list, or a newline as JSON spells it


def mark(workspace: Workspace, call: Call) -> None:
    """Writes the session's marker after a hook has done its work, unless more is pending."""
    marker = state.idle_marker(call.session)
    guards = [paths.ledger() + seal.GUARDS, paths.TASKS(project=workspace.project.id)]
    watched = [*guards, paths.CONFIG(), workspace.project.record_path]
    if not marker or _is_current(marker, watched) or "\n" in "".join(watched):
        return
    began = _file_system_time()  # a file that changes from now on is not older than the marker
    project = Project(workspace.project.key, workspace.project.worktree, workspace.project.git_dir)
    current = Workspace(project, workspace.host, call.session, workspace.host_named, workspace.patience)
    tests = [f"older {path}" for path in watched] + _before_a_tool(current)
    current.close()
    with state.lock():
        if not current.settings["enabled"] or not current.caller.is_known or _has_something_pending(current):
            return
        if workspace.host.work_cues.every_prompt:
            tests.append("prompt *")
        for when in dict.fromkeys(part.when for part in parts.ALL):
            tests += _TESTS[when](current)
        files.write(marker, "\n".join([*tests, "idle", ""]), modified_ns=began)


def _is_current(marker: str, watched: list[str]) -> bool:
    """In whole seconds, as some shells compare times."""
    return int(files.modified(marker)) > int(max(map(files.modified, watched)))


def _file_system_time() -> int:
    """It may differ from the clock's, and be coarser."""
    with state.lock():
        os.utime(paths.SESSIONS_LOCK())
        return os.stat(paths.SESSIONS_LOCK()).st_mtime_ns


def _has_something_pending(workspace: Workspace) -> bool:
    session = workspace.caller
    if session.due or session.seeks_parent or session.phase == Phase.RESTARTED:
        return True
    return mid_turn.is_compacting_beside_turn(workspace) or any("compacted" in said for said in session.said.values())


def _before_a_tool(workspace: Workspace) -> list[str]:
    own_tool = workspace.host.work_cues.own_tool
    tests = [f"pre-tool *{own_tool}*"] if own_tool else []
    if guards := workspace.guards():
        from cairn.core.rules import cues

        tests += cues.tests_for(guards, workspace.host, workspace.caller)
    return [*tests, "idle pre-tool"]


def _for_failures(workspace: Workspace) -> list[str]:
    from cairn.base.shell import failures

    if not workspace.settings["history"]:
        return []
    cues = workspace.host.work_cues
    tests = [f"tool *{cue}*" for cue in cues.failing]
    tests += [f"hiding {glob}" for glob in (_HIDING if cues.failing else ["*"])]
    return tests + [f"sign *{glob}*" for sign in failures.SIGNS for glob in _globs_for(sign)]


def _globs_for(sign: str) -> list[str]:
    """In any letter case, and also as the escape that a host may send."""
    spellings = [sign] if sign.isascii() else [sign, f"u{ord(sign):04x}"]
    return ["".join(f"[{c}{c.upper()}]" if c.isalpha() else c for c in spelling) for spelling in spellings]


# For each time at which a part can have work, the tests that catch it.
_TESTS: dict[str, Callable[[Workspace], list[str]]] = {
    When.START: lambda workspace: [],  # a start always runs Python
    When.WAITING: lambda workspace: _ALWAYS if workspace.caller.outbox else [],
    When.PROMPT: lambda workspace: ["prompt *" if catching_up.may_become_due(workspace) else _INVITED],
    When.SPENT: lambda workspace: _ALWAYS if workspace.caller.quota else [],  # where a host is asked, at prompts only
    When.FILLING: lambda workspace: _ALWAYS if mid_turn.may_nudge(workspace) else [],
    When.EDIT: lambda workspace: [f"tool *{cue}*" for cue in workspace.host.work_cues.editing],
    When.CUE: lambda workspace: ["prompt *"] if workspace.caller.may_recall else [],  # edits have their own test
    When.FAILURE: _for_failures,
}
