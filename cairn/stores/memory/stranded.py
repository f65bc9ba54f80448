"""Moves private memory out of a worktree, where removing the worktree would delete it."""

from __future__ import annotations

import os

from cairn.base.plumbing import files
from cairn.base.plumbing.text import decode
from cairn.stores.memory.events import LOCK, TORN, set_aside_torn_line

_DERIVED = ("cairn.db", "cairn.db-wal", "cairn.db-shm", "cairn.db-journal", "MEMORY.md", "lock", LOCK)
_PATIENCE = 0.5


def move(source: str, target: str, *, events: str, displaced: str) -> None:
    """Appends the files named `events` and `displaced` to the target folder's, and removes the source folder.

    Safe to repeat after a failure: the source is deleted last, and no line is added twice.
    """
    with files.Lock(os.path.join(target, "lock"), _PATIENCE):
        if not os.path.exists(os.path.join(source, events)):  # another process was quicker
            return
        with files.Lock(os.path.join(source, "lock"), _PATIENCE):
            for folder in (source, target):
                if os.path.exists(path := os.path.join(folder, events)):
                    set_aside_torn_line(path, target)
            for name in (TORN, displaced, events):
                if os.path.exists(path := os.path.join(source, name)):
                    _add_lines(path, os.path.join(target, name))
                    files.remove(path)
        files.remove(*(os.path.join(source, name) for name in _DERIVED))
        if files.names_in(source) == [".gitignore"]:
            files.remove(os.path.join(source, ".gitignore"))
            os.rmdir(source)


def _add_lines(source: str, target: str) -> None:
    lines = _lines(target) if os.path.exists(target) else []
    present = set(lines)
    lines += [line for line in _lines(source) if line not in present]
    files.write(target, "".join(line + "\n" for line in lines), durable=True)


def _lines(path: str) -> list[str]:
    with open(path, "rb") as file:
        return [line for line in decode(file.read(), "surrogateescape").split("\n") if line]
