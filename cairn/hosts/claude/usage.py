"""A session's token count, from the end of its transcript."""

from __future__ import annotations

import os

from cairn.continuity import sessions
from cairn.hosts.claude import INPUT_COUNTS
from cairn.support import fastjson, files, tail
from cairn.zone import Usage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

_LARGE_MODEL_WINDOW = 400_000


def of_session(session: str, transcript: str) -> Usage:
    last = last_reply(transcript) or {}
    used, model = tokens_in(last) or None, fastjson.text_at(last, "model")
    return Usage(used, window(session, model, used or 0), model or _told(session).get("model", ""))


def window(session: str, model: str, used: int) -> int | None:
    """As the status line last saw it for this model, or else the host's default."""
    if (told := _told(session)) and told["model"].startswith(model):
        return int(told["window"])
    from cairn import models

    size = models.profile(model).window
    if size and os.environ.get("CLAUDE_CODE_DISABLE_1M_CONTEXT") == "1":
        size = min(size, 200_000)
    chosen = os.environ.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "")
    cap = max(int(chosen), 100_000) if chosen.isdecimal() else _LARGE_MODEL_WINDOW
    return min(size, cap) if size and used <= min(size, cap) else None


def _told(session: str) -> Json:
    return files.read_object(sessions.path_of(session, "window"))


def tokens_in(message: Json) -> int:
    counts = message.get("usage")
    if not isinstance(counts, dict):
        return 0
    return sum([count for count in map(counts.get, INPUT_COUNTS) if type(count) is int and 0 < count < 1 << 40])


def last_reply(transcript: str) -> Json | None:
    """The model's last message since the last compaction."""
    for line in tail.lines_backwards(transcript):
        if b'"usage"' in line or b'"compact_boundary"' in line:
            record = fastjson.load_object(line)
            if record.get("subtype") == "compact_boundary":
                return None
            message = record.get("message")
            is_reply = record.get("type") == "assistant" and not record.get("isSidechain")
            if is_reply and isinstance(message, dict) and tokens_in(message):  # the host's own notices count zero
                return message
    return None
