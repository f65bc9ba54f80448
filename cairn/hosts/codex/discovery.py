"""Finds rollouts, and their titles."""

from __future__ import annotations

import os

from cairn.base.plumbing import tail
from cairn.base.plumbing.jsondata import load_object, text_at
from cairn.core.session.host import Introduction, Titles
from cairn.hosts.codex import rollout, settings
from cairn.stores.history import lines
from cairn.stores.history.source import ENDINGS


def folder() -> str:
    return os.path.expanduser(os.environ.get("CAIRN_CODEX_SESSIONS") or os.path.join(settings.folder(), "sessions"))


def live() -> list[str]:
    return _below(folder(), (".jsonl",))


def everywhere() -> list[str]:
    """With the archived and the compressed ones."""
    return _below(folder(), ENDINGS) + _below(os.path.join(settings.folder(), "archived_sessions"), ENDINGS)


def titles(session: str) -> Titles:
    """The generated one comes first in the index, and each `/rename` after it."""
    index = tail.lines_backwards(os.path.join(settings.folder(), "session_index.jsonl"), 4 << 20)
    records = [load_object(line) for line in index if session.encode(errors="replace") in line]
    names = [text_at(record, "thread_name") for record in records if record.get("id") == session] or [""]
    return Titles(by_user=names[0] if names[0] != names[-1] else "", by_host=names[-1])


def introduction(path: str) -> Introduction | None:
    record = next(filter(None, map(load_object, lines.at_beginning(path, 1 << 20))), {})
    meta = record.get("payload")
    session = text_at(meta, "id")
    if record.get("type") != "session_meta" or not session:
        return None
    return Introduction(session, text_at(meta, "cwd"), parent=_parent(meta) if rollout.is_subagent(meta) else "")


def _parent(meta: object) -> str:
    """The session at the top where that is recorded, since a subagent may start others."""
    top = text_at(meta, "session_id")
    if top and top != text_at(meta, "id"):
        return top
    spawned_by = text_at(meta, "source", "subagent", "thread_spawn", "parent_thread_id")
    return text_at(meta, "parent_thread_id") or spawned_by or "unknown"


def _below(top: str, endings: tuple[str, ...]) -> list[str]:
    return [
        os.path.join(below, name)
        for below, _, names in os.walk(top)
        for name in names
        if name.startswith("rollout-") and name.endswith(endings)
    ]
