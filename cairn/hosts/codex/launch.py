"""The profile that Codex was started with. Only its command line tells, and only Linux shows that in a file."""

from __future__ import annotations

import os

from cairn.support import files


def profile() -> str:
    """For a hook, whose parent is Codex or a shell that Codex started."""
    parent = str(os.getppid())
    for process in (parent, _parent_of(parent)):
        program, *arguments = os.fsdecode(files.read_bytes(f"/proc/{process}/cmdline")).split("\0")
        if os.path.basename(program).startswith("codex"):
            return profile_in(arguments)
    return ""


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
