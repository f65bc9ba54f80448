"""A session's token count, from the end of its transcript."""

from __future__ import annotations

import os

from cairn.continuity import sessions
from cairn.support import fastjson, files, tail
from cairn.zone import Usage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

_LARGE_MODEL_WINDOW = 400_000
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def of_session(session: str, transcript: str) -> Usage:
    last = last_reply(transcript) or {}
    used, model = tokens_in(last) or None, fastjson.text_at(last, "model")
    told = files.read_object(sessions.path_of(session, "window"))
    if told and fastjson.text_at(told, "model").startswith(model):
        return Usage(used, told["window"], model or told["model"])
    return Usage(used, _default_window(model, used or 0) if model else None, model)


def _default_window(model: str, used: int) -> int | None:
    """Without the status line's word, the host's defaults."""
    from cairn import models

    size = models.profile(model).window
    if size and os.environ.get("CLAUDE_CODE_DISABLE_1M_CONTEXT") == "1":
        size = min(size, 200_000)
    chosen = os.environ.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "")
    window = max(int(chosen), 100_000) if chosen.isdecimal() else _LARGE_MODEL_WINDOW
    return min(size, window) if size and used <= min(size, window) else None


def tokens_in(message: Json) -> int:
    return int(sum(fastjson.number_at(message, "usage", name) or 0 for name in _INPUT_COUNTS))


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
