"""What sessions were given at their start, kept for the viewer. The history has what followed a compaction."""

from __future__ import annotations

import time

from cairn import paths
from cairn.session.workspace import Workspace
from cairn.support import fastjson, files
from cairn.support.records import record
from cairn.support.text import digest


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
        files.write(path, fastjson.dumps(vars(opening)))


def of_project(workspace: Workspace) -> list[Opening]:
    """The oldest first."""
    found = []
    for stored in map(files.read_object, paths.OPENING.existing(project=workspace.project.id)):
        moment = fastjson.number_at(stored, "time") or 0
        found.append(Opening(fastjson.text_at(stored, "session"), moment, fastjson.text_at(stored, "text")))
    return sorted(found, key=lambda opening: opening.time)


def prune(workspace: Workspace, before: float) -> None:
    kept = paths.OPENING.existing(project=workspace.project.id)
    files.remove(*(path for path in kept if files.modified(path) < before))
