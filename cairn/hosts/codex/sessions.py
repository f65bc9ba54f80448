"""Finds rollouts."""

from __future__ import annotations

import os

from cairn import project
from cairn.hosts.codex import rollout, settings
from cairn.support import files
from cairn.support.fastjson import text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def folder() -> str:
    return os.path.expanduser(os.environ.get("CAIRN_CODEX_SESSIONS") or os.path.join(settings.folder(), "sessions"))


def newest_first(root: str = "") -> list[str]:
    """By the last write: a resumed session stays in the folder of the day it began."""
    walk = os.walk(root or folder())
    paths = [
        os.path.join(top, n)
        for top, _, names in walk
        for n in names
        if n.startswith("rollout-") and n.endswith(".jsonl")
    ]
    return sorted(paths, key=lambda path: (files.modified(path), path), reverse=True)


def matching(pin: str) -> list[str]:
    """`pin` is a session's id, or part of its path."""
    return [pin] if pin.endswith(".jsonl") and os.path.isfile(pin) else [p for p in newest_first() if pin in p]


class Finder:
    """Remembers whose each rollout is, for callers that look again every second."""

    def __init__(self, here: project.Project) -> None:
        self._here = here
        self._belongs: dict[str, bool] = {}

    def of_project(self) -> Iterator[str]:
        for path in newest_first():
            if path not in self._belongs and (meta := rollout.header(path)):
                self._belongs[path] = not rollout.is_subagent(meta) and self._here.includes(text_at(meta, "cwd"))
            if self._belongs.get(path):
                yield path
