"""Once a day, at a session's end, clears away what no other step would."""

from __future__ import annotations

import os
import time

from cairn import config, project
from cairn.continuity import reading
from cairn.continuity.workspace import Workspace
from cairn.support import clock, files


def sweep(workspace: Workspace) -> None:
    marker = config.home_path("history", "swept")
    if time.time() - files.modified(marker) < clock.DAY:
        return
    files.write(marker, "")
    _drop_old_bytecode()
    for known in project.registered():  # retention also holds where nobody works any more
        other = Workspace(known, workspace.host, "", workspace.host_named, 0)
        reading.prune(other, other.stored_history, hurried=True)
        other.close()


def _drop_old_bytecode() -> None:
    """The cache mirrors the sources' paths, and hosts give each version of a plugin a new folder."""
    cache = config.home_path("bytecode")
    for folder, _, names in os.walk(cache, topdown=False):
        if folder != cache and not os.path.isdir(folder[len(cache) :]):
            files.remove(*(os.path.join(folder, name) for name in names))
            os.rmdir(folder)
