"""Where Copilot keeps a session's events, and what the last of them say."""

from __future__ import annotations

import os

from cairn.base import paths
from cairn.base.plumbing import clock, files, tail
from cairn.base.plumbing.jsondata import dig, load_object, number_at, text_at
from cairn.base.zone import Usage
from cairn.core.session.host import Introduction

_COMPACTED = b'"session.compaction_complete"'
_NOTICE = b'"session.info"'
_REQUEST = b'"user.message"'
_COUNTED = b'"session.usage_record"'


def folder() -> str:
    return os.environ.get("COPILOT_HOME") or os.path.join(paths.user_home(), ".copilot")


def path_of(session: str) -> str:
    return os.path.join(folder(), "session-state", os.path.basename(session), "events.jsonl")


def everywhere() -> list[str]:
    return list(filter(os.path.isfile, map(path_of, files.names_in(os.path.join(folder(), "session-state")))))


def introduction(path: str) -> Introduction | None:
    from cairn.stores.history import lines

    record = next(filter(None, map(load_object, lines.at_beginning(path, 1 << 16))), {})
    session = text_at(record, "data", "sessionId")
    if record.get("type") != "session.start" or not session:
        return None
    return Introduction(session, text_at(record, "data", "context", "cwd"))


def notice_in(line: bytes, topic: str) -> str:
    """What Copilot told the user in this line, if that is its topic."""
    record = load_object(line) if _NOTICE in line[:60] else {}
    return text_at(record, "data", "message") if dig(record, "data", "infoType") == topic else ""


def rewound_at(path: str) -> float:
    """Only the last two turns are looked at, since the file is written late."""
    requests = 0
    for line in tail.lines_backwards(path):
        if notice_in(line, "rewind"):
            return clock.parse_iso_or(text_at(load_object(line), "timestamp"), 0)
        requests += _REQUEST in line[:60]
        if requests == 2:
            break
    return 0


def is_of_conversation(record: object) -> bool:
    """Subagents, and requests for a summary or a title, have contexts of their own."""
    kind = text_at(record, "data", "usage", "interactionType")
    return not dig(record, "agentId") and kind in ("", "conversation-agent", "conversation-user")


def usage(path: str) -> Usage:
    for line in tail.lines_backwards(path):
        record = load_object(line) if _COMPACTED in line[:60] or _COUNTED in line[:60] else {}
        if dig(record, "data", "success") and not record.get("agentId"):
            return Usage(model=text_at(record, "data", "behaviorModelId"))
        used = number_at(record, "data", "usage", "inputTokens")
        if used and is_of_conversation(record):
            window = number_at(record, "data", "usage", "maxPromptTokens")
            return Usage(int(used), int(window) if window else None, text_at(record, "data", "usage", "model"))
    return Usage()


def summary_after(path: str, offset: int) -> str | None:
    """Of the compaction that ended after that offset: empty if it failed, and None if none has ended."""
    for line in tail.lines_backwards(path, reach=max(files.size_of(path) - offset, 0) + 1):
        record = load_object(line) if _COMPACTED in line[:60] else {}
        if record and not record.get("agentId"):
            return text_at(record, "data", "summaryContent") if dig(record, "data", "success") else ""
    return None
