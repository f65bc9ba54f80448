"""What sessions were given at their start, kept for the viewer. The history has what followed a compaction."""

from __future__ import annotations

import time

from cairn.base import paths
from cairn.base.plumbing import files, jsondata
from cairn.base.plumbing.records import record
from cairn.base.plumbing.text import digest
from cairn.core.session.workspace import Workspace

_MAX_KEPT = 1000


@record
class Opening:
    session: str
    time: float
    text: str


def keep(workspace: Workspace, text: str) -> None:
    """In a file of its own, which a start writes more quickly than a row of the history."""
    if workspace.settings["history"]:
        opening = Opening(workspace.session, time.time(), text)
        path = paths.OPENING(project=workspace.project.id, key=digest(f"{opening.session} {opening.time}"))
        files.write(path, jsondata.dumps(vars(opening)))


def of_project(workspace: Workspace) -> list[Opening]:
    """The oldest first."""
    found = []
    for stored in map(files.read_object, paths.OPENING.existing(project=workspace.project.id)):
        moment = jsondata.number_at(stored, "time") or 0
        found.append(Opening(jsondata.text_at(stored, "session"), moment, jsondata.text_at(stored, "text")))
    return sorted(found, key=lambda opening: opening.time)


def prune(workspace: Workspace, before: float) -> None:
    """They only repeat what the stores hold, so the oldest go even where history is kept for ever."""
    kept = sorted(paths.OPENING.existing(project=workspace.project.id), key=files.modified)
    files.remove(*kept[:-_MAX_KEPT], *(path for path in kept if files.modified(path) < before))
