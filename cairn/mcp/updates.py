"""Notices that Cairn's files have changed under the running server.

Modules are loaded on first use, so after an update the server would mix two versions.
"""

from __future__ import annotations

import os
import time

from cairn.base import paths
from cairn.base.i18n import tr

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_LOOK_EVERY = 2  # seconds
_CLOCK_TICK = 0.01  # seconds by which a file's date may lag behind the clock


class Program:
    """The package as it was when the server started. Only its folder is looked at then, to keep the start fast."""

    def __init__(self) -> None:
        self._folder = os.stat(_PACKAGE)
        self._started = time.time() - _CLOCK_TICK
        self._had_home = os.path.isdir(paths.home())
        self._looked, self._was_changed = time.monotonic(), False

    def was_seen_to_change(self) -> bool:
        """Much quicker than `has_changed`. It sees a swapped folder at once, and other changes once it has looked."""
        return self._was_changed or not os.path.samestat(self._folder, os.stat(_PACKAGE))

    def look_now_and_then(self) -> None:
        if not self._was_changed and time.monotonic() - self._looked > _LOOK_EVERY:
            self._looked = time.monotonic()
            self._was_changed = self.has_changed()

    def has_changed(self) -> bool:
        if self._had_home and not os.path.isdir(paths.home()):  # purged, though the host has kept its copy
            return True
        try:
            if not os.path.samestat(self._folder, os.stat(_PACKAGE)):
                return True
            # Making a bytecode cache also changes its folder's date. That may happen meanwhile, so it is asked last.
            touched = filter(self._was_touched, _parts())
            return any(not os.path.isdir(os.path.join(path, "__pycache__")) for path in touched)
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
        found += [folder, *(os.path.join(folder, name) for name in names if name.endswith((".py", ".json")))]
        if "__pycache__" in subfolders:
            subfolders.remove("__pycache__")
    return found
