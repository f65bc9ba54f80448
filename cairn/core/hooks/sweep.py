"""Once a day, at a session's end, clears away what no other step would."""

from __future__ import annotations

import fnmatch
import os
import time

from cairn.base import paths, project
from cairn.base.plumbing import clock, files
from cairn.core.session import openings, retention, state
from cairn.core.session.workspace import Workspace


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
            files.remove(*(os.path.join(folder, name) for name in fnmatch.filter(names, paths.BYTECODE)))
            files.remove_empty_folders(folder, up_to=folder)
