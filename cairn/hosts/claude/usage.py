"""A session's token count, from the end of its transcript."""

from __future__ import annotations

from cairn.support import fastjson, tail

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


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
