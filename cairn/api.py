"""Cairn as a library. These names are public and stay; results have the shapes of the commands' `--json`.

`folder` is anywhere in the project, by default the working folder. Expected failures raise `CairnError`.
"""

from __future__ import annotations

from contextlib import closing
from typing import Any

from cairn import hosts
from cairn.base.brief import explicit
from cairn.base.errors import CairnError
from cairn.core import by_id, memories
from cairn.core import resume as resuming
from cairn.core.capture import handoff as handing_off
from cairn.lookup import search as searching

__all__ = ["CairnError", "get", "handoff", "resume", "save", "search"]


def handoff(brief: str | dict[str, Any], *, session: str = "", folder: str = "") -> dict[str, Any]:
    """Stores a brief, given as text or in its JSON form."""
    with closing(hosts.workspace(folder, session)) as workspace:
        return handing_off.hand_off(workspace, explicit.read(brief), in_context=False)


def resume(brief_id: str = "", *, folder: str = "") -> str:
    """`brief_id` may be whatever `cairn resume` takes. Unlike the command, it makes no session take over the task."""
    with closing(hosts.workspace(folder)) as workspace:
        return resuming.resume(workspace, brief_id)


def search(
    query: str,
    *,
    limit: int = 10,
    source: str = "",
    kind: str = "",
    since: str = "",
    session: str = "",
    folder: str = "",
) -> list[dict[str, Any]]:
    with closing(hosts.workspace(folder)) as workspace:
        return searching.search(workspace, query, limit, source, kind, since, session)


def get(entry_id: str, *, folder: str = "") -> dict[str, Any]:
    with closing(hosts.workspace(folder)) as workspace:
        return by_id.get(workspace, entry_id)


def save(
    kind: str,
    title: str,
    body: str,
    *,
    why: str = "",
    topic: str = "",
    anchor: str = "",
    keywords: str = "",
    folder: str = "",
) -> dict[str, Any]:
    """Saves a project memory."""
    with closing(hosts.workspace(folder)) as workspace:
        fields = {"title": title, "body": body, "why": why, "topic": topic, "anchor": anchor, "keywords": keywords}
        return memories.save(workspace, kind, fields)
