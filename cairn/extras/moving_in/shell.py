"""1.4's `cairn` shell function and its link on PATH. Either would be run in place of our command."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from cairn.base import paths
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.extras.moving_in import remnant
from cairn.extras.moving_in.marked_block import MarkedBlock
from cairn.extras.moving_in.remnant import Remnant

_WATCHER = "cairn-codex-watch.js"
_BEGIN = "# >>> cairn >>>"
_END = "# <<< cairn <<<"
_MENTION = rf"cairn/cairn\.sh|{_WATCHER}"
_START_UP_FILES = (".bashrc", ".zshrc")
_POWERSHELL_PROFILES = ("Documents/*PowerShell/profile.ps1", "OneDrive*/*/*PowerShell/profile.ps1")

_SCRIPT = r'(?:"[^"\n]*cairn/cairn\.sh"|[^\s;&|"]*cairn/cairn\.sh)'
_SOURCE_LINE = re.compile(
    rf"^(?P<indent>[ \t]*)(?:\[ -f {_SCRIPT} \] && )?(?:\.|source) {_SCRIPT}[ \t]*(?P<newline>\r?\n)", re.MULTILINE
)
_AWAITS_A_COMMAND = re.compile(r"(?:\b(?:if|then|elif|else|while|until|do)|[{(&|!\\])\s*(?:#.*)?$")
# Up to the brace that is indented as its first line is.
_POWERSHELL_FUNCTION = re.compile(r"^([ \t]*)function cairn \{\r?\n(?:\1[ \t].*\n)*\1\}[ \t]*\r?\n", re.MULTILINE)


def remnants() -> Iterator[Remnant]:
    home = Path(paths.user_home())
    for name in _START_UP_FILES:
        yield from POSIX_BLOCK.remnants(str(home / name), tr("shell function"))
    for pattern in _POWERSHELL_PROFILES:
        for path in sorted(home.glob(pattern)):
            yield from POWERSHELL_BLOCK.remnants(str(path), tr("shell function"))
    script = str(home / ".config" / "cairn" / "cairn.sh")
    if _WATCHER in files.read_exact(script):
        yield remnant.whole_file(script, tr("shell function"))
    for folder in [*os.get_exec_path(), str(home / ".local" / "bin")]:
        link = os.path.join(folder, "cairn")
        if _leads_to_old_server(link):
            yield remnant.whole_file(link, tr("command on PATH"))


def _leads_to_old_server(link: str) -> bool:
    target = Path(os.path.realpath(link))
    return target.name == "server.js" and (target.parent / "bin" / _WATCHER).exists()


def _without_source_line(before: str, inside: str) -> str:
    """A shell refuses an empty `if`, loop or function, so there the null command `:` takes the line's place."""

    def in_place_of(line: re.Match[str]) -> str:
        if _AWAITS_A_COMMAND.search(_last_line_of_code(before + inside[: line.start()])):
            return f"{line['indent']}:{line['newline']}"
        return ""

    return _SOURCE_LINE.sub(in_place_of, inside)


def _last_line_of_code(text: str) -> str:
    lines = [line.strip() for line in text.split("\n")]
    return next((line for line in reversed(lines) if line and not line.startswith("#")), "")


def _without_function(before: str, inside: str) -> str:
    return _POWERSHELL_FUNCTION.sub("", inside)


POSIX_BLOCK = MarkedBlock(_BEGIN, _END, _MENTION, _without_source_line)
POWERSHELL_BLOCK = MarkedBlock(_BEGIN, _END, _MENTION, _without_function)
