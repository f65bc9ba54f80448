"""Has another process exchange with the sync folder. No hook touches that folder, since it may hang."""

from __future__ import annotations

import os
import time

from cairn.base import paths
from cairn.base.plumbing import files
from cairn.base.process import relaunch
from cairn.core.session.workspace import Workspace

_FIRST_WAIT = 1.0  # seconds. A new home would otherwise begin its first session with no rule.
_BETWEEN_TURNS = 120  # seconds


def start(workspace: Workspace, event: str) -> None:
    marker = paths.SYNC_ASKED(project=workspace.project.id)
    if event == "stop" and abs(time.time() - files.modified(marker)) < _BETWEEN_TURNS:
        return
    patience = _FIRST_WAIT if event == "session-start" and not os.path.exists(marker) else 0
    files.write(marker, "")
    relaunch.start_detached("--sync", folder=workspace.project.folder, quiet=True, patience=patience)
