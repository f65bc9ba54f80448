"""Tells the launcher which of a session's hooks have nothing to do, so that it need not start Python for them.

A marker has one test on each line, and the launcher skips Python only if it reaches the last line:

    older PATH      there is work if that file is not older than the marker
    EVENT GLOB      there is work for that hook if the payload fits
    hiding GLOB     if the payload fits before the tool's output, that output may hold a failure…
    sign GLOB       …and there is work if it fits
    idle

Every change of the session's notes, and every new rule, removes the marker.
"""

from __future__ import annotations

import os

from cairn import paths
from cairn.ledger import seal
from cairn.lifecycle import mid_turn
from cairn.project import Project
from cairn.session import state
from cairn.session.host import Call
from cairn.session.state import State
from cairn.session.workspace import Workspace
from cairn.support import files

EVENTS = ("prompt", "pre-tool", "tool")
_HIDING = ('*"command"*[|;]*', '*"command"*[\\\\]n*')  # a pipe, a list, or a newline as JSON spells it
_PENDING = ("corrections", "notice", "owed", "paid", "postponed")


def mark(workspace: Workspace, call: Call) -> None:
    """After a hook has done its work."""
    marker = state.idle_marker(call.session)
    ledger = [paths.ledger(), paths.ledger() + seal.SEAL]  # a sealed ledger's own time is set back
    watched = [*ledger, paths.CONFIG(), workspace.project.record_path]
    if not marker or _is_current(marker, watched) or "\n" in "".join(watched):
        return
    began = _file_system_time()  # a file that changes from now on is not older than the marker
    project = Project(workspace.project.key, workspace.project.worktree, workspace.project.git_dir)
    current = Workspace(project, workspace.host, call.session, workspace.host_named, workspace.patience)
    tests = [f"older {path}" for path in watched] + _before_a_tool(current)
    current.close()
    with state.lock():
        notes = State(call.session)
        if not current.settings["enabled"] or not notes.notes or _has_something_pending(current, notes):
            return
        if mid_turn.may_nudge(current, notes):
            tests += ["prompt *", "tool *"]
        elif workspace.host.work_cues.every_prompt:
            tests.append("prompt *")
        files.write(marker, "\n".join([*tests, *_after_a_tool(current), "idle", ""]), modified_ns=began)


def _is_current(marker: str, watched: list[str]) -> bool:
    """In whole seconds, as some shells compare times."""
    return int(files.modified(marker)) > int(max(map(files.modified, watched)))


def _file_system_time() -> int:
    """It may differ from the clock's, and be coarser."""
    with state.lock():
        os.utime(paths.SESSIONS_LOCK())
        return os.stat(paths.SESSIONS_LOCK()).st_mtime_ns


def _has_something_pending(workspace: Workspace, notes: State) -> bool:
    if mid_turn.is_compacting_beside_turn(workspace, notes):
        return True
    has_compacted_subagent = any("compacted" in said for said in notes.notes.get("said", {}).values())
    return has_compacted_subagent or any(notes.notes.get(key) for key in _PENDING)


def _before_a_tool(workspace: Workspace) -> list[str]:
    from cairn.rules import guards

    if guards.in_force(workspace):
        return ["pre-tool *"]
    own_tool = workspace.host.work_cues.own_tool
    return [f"pre-tool *{own_tool}*"] if own_tool else []


def _after_a_tool(workspace: Workspace) -> list[str]:
    from cairn.shell import failures

    cues = workspace.host.work_cues
    tests = [f"tool *{cue}*" for cue in cues.editing]
    if workspace.settings["history"]:
        tests += [f"tool *{cue}*" for cue in cues.failing]
        tests += [f"hiding {glob}" for glob in (_HIDING if cues.failing else ["*"])]
        tests += [f"sign *{glob}*" for sign in failures.SIGNS for glob in _globs_for(sign)]
    return tests


def _globs_for(sign: str) -> list[str]:
    """In any letter case, and also as the escape that a host may send."""
    spellings = [sign] if sign.isascii() else [sign, f"u{ord(sign):04x}"]
    return ["".join(f"[{c}{c.upper()}]" if c.isalpha() else c for c in spelling) for spelling in spellings]
