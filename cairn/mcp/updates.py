"""Notices that Cairn's files have changed under the running server.

Modules are loaded on first use, so after an update the server would mix two versions.
"""

from __future__ import annotations

import os
import time

from cairn.i18n import tr

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_CLOCK_TICK = 0.01  # seconds by which a file's date may lag behind the clock


class Program:
    """The package as it was when the server started. Only its folder is looked at then, to keep the start fast."""

    def __init__(self) -> None:
        self._folder = os.stat(_PACKAGE)
        self._started = time.time() - _CLOCK_TICK

    def has_changed(self) -> bool:
        try:
            if not os.path.samestat(self._folder, os.stat(_PACKAGE)):
                return True
            return any(map(self._was_touched, _parts()))
        except FileNotFoundError:
            return True

    def _was_touched(self, path: str) -> bool:
        """Installers keep a file's old mtime, but cannot set its ctime. On Windows, ctime misses a rewrite."""
        status = os.stat(path)
        now = time.time()  # a date in the future must not ask for restart after restart
        return any(self._started < moment <= now for moment in (status.st_ctime, status.st_mtime))


def restart_request() -> str:
    return tr(
        "Cairn was updated or removed while this session was running, so its tools have stopped. "
        "Ask the user to restart the host and resume the session, then repeat the call."
    )


def _parts() -> list[str]:
    """The code and its data, and their folders, whose dates show that a file was deleted."""
    found = []
    for folder, subfolders, names in os.walk(_PACKAGE):
        found += [os.path.join(folder, name) for name in names if name.endswith((".py", ".json"))]
        if "__pycache__" in subfolders:  # making it also changes the folder's date
            subfolders.remove("__pycache__")
        else:
            found.append(folder)
    return found
