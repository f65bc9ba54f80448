"""Notes where a project is now, and has its data moved when two turn out to be one, or one has become two."""

from __future__ import annotations

import os
import time

from cairn.base import errors, paths, project
from cairn.base.i18n import tr
from cairn.base.plumbing import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.core.session.host import Call
    from cairn.core.session.workspace import Workspace

_RETRY_SECONDS = 60


def at_hook(workspace: Workspace, call: Call) -> None:
    """Also where Cairn is off, so that it stays off after a move. Data is moved by another process."""
    if clone := workspace.project.clone:
        is_start = call.event == "session-start" and (workspace.settings["enabled"] or clone.shares_its_path)
        if is_start or not clone.is_noted or clone.has_new_files:
            clone.note(call.transcript)
    due = paths.MOVES_DUE()
    if os.path.exists(due) and (not files.size_of(due) or abs(time.time() - files.modified(due)) > _RETRY_SECONDS):
        from cairn.base.process import relaunch

        files.write(due, "started")
        relaunch.start_detached("--move-projects", folder=paths.home(), quiet=True)


def for_command(folder: str) -> project.Project:
    """A command waits for the moves, so that it shows, and erases, all of a project."""
    here = project.of_command(folder)
    try:
        if here.clone and not here.clone.is_noted and (here.clone.is_git or not here.clone.is_new):
            here.clone.note()
    except OSError:
        return here  # a read-only home
    if not os.path.exists(paths.MOVES_DUE()):
        return here
    from cairn.core import moved_projects

    errors.attempt("projects", moved_projects.make_due_moves)
    return project.of_command(folder)


def notice(here: project.Project, call: Call) -> str:
    """For the user at a session's start: that the project has changed, or may be one that Cairn could not follow."""
    if call.event != "session-start" or not here.clone:
        return ""
    if here.clone.leaves_others:
        return tr(
            "Cairn: this clone's remote has changed, so it becomes a project of its own, with what was recorded in it."
        )
    if not here.clone.is_new or here.is_home:
        return ""
    from cairn.base.project import missing

    if old := missing.likely_origin(here):
        return tr(
            "Cairn has data of a project that was at {path}. If this is it, run `cairn doctor --relink {quoted}`.",
            path=old.worktree,
            quoted=missing.quoted(old),
        )
    return ""
