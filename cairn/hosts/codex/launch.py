"""Codex's process, and the profile on its command line. Only Linux shows those in files."""

from __future__ import annotations

import os

from cairn.base.plumbing import files

_MOST_SHELLS = 2  # between Codex and Cairn's Python: the host's, and the launcher


def process() -> int:
    """Codex's own, for a hook, whose parent is Codex or a shell that Codex started. 0 if it is not found."""
    found = str(os.getppid())
    for _ in range(_MOST_SHELLS + 1):
        if os.path.basename(_command_line(found)[0]).startswith("codex"):
            return int(found)
        found = _parent_of(found)
    return 0


def profile() -> str:
    return profile_in(_command_line(str(process()))[1:])


def _command_line(process_id: str) -> list[str]:
    return os.fsdecode(files.read_bytes(f"/proc/{process_id}/cmdline")).split("\0")


def profile_in(arguments: list[str]) -> str:
    for argument, following in zip(arguments, [*arguments[1:], ""]):
        if argument == "--":
            break
        if argument in ("-p", "--profile"):
            return following
        if argument.startswith("--profile="):
            return argument.removeprefix("--profile=")
        if argument.startswith("-p"):
            return argument.removeprefix("-p").removeprefix("=")
    return ""


def _parent_of(process: str) -> str:
    status = files.read_bytes(f"/proc/{process}/status")
    return status.partition(b"\nPPid:")[2].partition(b"\n")[0].strip().decode()
