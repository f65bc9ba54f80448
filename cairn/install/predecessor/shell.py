"""1.4's `cairn` shell function and its link on PATH. Either would be run in place of our command."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from cairn import paths
from cairn.i18n import tr
from cairn.install.predecessor import remnant
from cairn.install.predecessor.remnant import Remnant

_WATCHER = "cairn-codex-watch.js"
_START_UP_FILES = (
    ".bashrc",
    ".zshrc",
    "Documents/*PowerShell/profile.ps1",
    "OneDrive*/*/*PowerShell/profile.ps1",
)


def remnants() -> Iterator[Remnant]:
    home = Path(paths.user_home())
    for pattern in _START_UP_FILES:
        for path in sorted(home.glob(pattern)):
            yield from remnant.fenced(
                str(path),
                tr("shell function"),
                begin="# >>> cairn >>>",
                end="# <<< cairn <<<",
                holding=rf"cairn/cairn\.sh|{_WATCHER}",
            )
    script = str(home / ".config" / "cairn" / "cairn.sh")
    if _WATCHER in remnant.read(script):
        yield remnant.whole_file(script, tr("shell function"))
    for folder in [*os.get_exec_path(), str(home / ".local" / "bin")]:
        link = os.path.join(folder, "cairn")
        if _leads_to_old_server(link):
            yield remnant.whole_file(link, tr("command on PATH"))


def _leads_to_old_server(link: str) -> bool:
    target = Path(os.path.realpath(link))
    return target.name == "server.js" and (target.parent / "bin" / _WATCHER).exists()
