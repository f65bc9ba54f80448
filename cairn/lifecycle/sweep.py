"""Once a day, at a session's end, clears away what no other step would."""

from __future__ import annotations

import os
import time

from cairn import paths, project
from cairn.session import openings, retention, state
from cairn.session.workspace import Workspace
from cairn.support import clock, files


def sweep(workspace: Workspace) -> None:
    marker = paths.LAST_SWEEP()
    if abs(time.time() - files.modified(marker)) < clock.DAY:
        return
    files.write(marker, "")
    _drop_old_bytecode()
    state.wake_all()  # most markers are of sessions that have ended
    for known in project.registered():  # retention also holds where nobody works any more
        other = Workspace(known, workspace.host, "", workspace.host_named, 0)
        retention.prune(other, other.stored_history, hurried=True)
        openings.prune(other, retention.cutoff(other))
        other.close()


def _drop_old_bytecode() -> None:
    """The cache mirrors the sources' paths, and hosts give each version of a plugin a new folder."""
    cache = paths.bytecode()
    for folder, _, names in os.walk(cache, topdown=False):
        if folder != cache and not os.path.isdir(folder[len(cache) :]):
            is_ours = "cairn" in folder[len(cache) :].split(os.sep)
            files.remove(*(os.path.join(folder, name) for name in names if is_ours and name.endswith(".pyc")))
            files.remove_empty_folders(folder, up_to=folder)
