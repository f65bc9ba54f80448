"""Has another process read the sessions that a project had before its first start with Cairn, and says so once."""

from __future__ import annotations

import time

from cairn.base import paths
from cairn.base.i18n import tr
from cairn.base.plumbing import files, jsondata
from cairn.core.session.workspace import Workspace

_PATIENCE = 0.5  # seconds. That is usually enough to count the sessions, and to read a few.
_RETRY_SECONDS = 600


def have_read(workspace: Workspace, *, is_watched: bool) -> None:
    """For a reading that `is_due`. One that was interrupted goes on at a later start."""
    if abs(time.time() - files.modified(_path(workspace))) > _RETRY_SECONDS:
        from cairn.base.process import relaunch

        note(workspace, session=workspace.session, is_watched=is_watched)
        relaunch.start_detached("--read-earlier", folder=workspace.project.folder, quiet=True, patience=_PATIENCE)


def notice(workspace: Workspace) -> str:
    """For the user, once. The caller must show it."""
    count = jsondata.number_at(noted(workspace), "untold")
    if not count:
        return ""
    note(workspace, untold=0)
    files.write(paths.TOLD_OF_LEARNING(), "")
    return tr(
        "Cairn reads this project's earlier sessions ({n}) in the background. Then you can ask for their tasks, "
        "search them, or run {skill} to make rules of what you keep saying.",
        n=int(count),
        skill=workspace.host.skill.format(name="learn"),
    )


def is_due(workspace: Workspace) -> bool:
    return workspace.settings["history"] and not noted(workspace).get("is_done")


def noted(workspace: Workspace) -> dict[str, object]:
    return files.read_object(_path(workspace))


def note(workspace: Workspace, **changes: object) -> None:
    with files.Lock(paths.SETTINGS_LOCK()):
        files.write(_path(workspace), jsondata.dumps({**noted(workspace), **changes}))


def _path(workspace: Workspace) -> str:
    return paths.EARLIER(project=workspace.project.id)
