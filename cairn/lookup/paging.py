"""Cuts a long text into pages that a host passes on whole."""

from __future__ import annotations

import json

from cairn.base.errors import CairnError
from cairn.base.i18n import tr


def position(cursor: str) -> int:
    if cursor and (not cursor.isdecimal() or len(cursor) > 12):
        raise CairnError(tr("cursor must be the nextCursor of an earlier result."))
    return int(cursor or 0)


def page(text: str, start: int, limit: int) -> tuple[str, str | None]:
    """At most `limit` bytes as JSON, and the cursor of the next page if there is one."""
    part = text[start : start + limit]
    while len(json.dumps(part)) > limit:
        part = part[: len(part) * 9 // 10]
    end = start + len(part)
    return part, str(end) if end < len(text) else None
