"""A session's token count, from the end of its transcript."""

from __future__ import annotations

from cairn.base import paths
from cairn.base.plumbing import files, jsondata, tail
from cairn.base.zone import Usage
from cairn.core.session.state import path_of
from cairn.hosts.claude import INPUT_COUNTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json


def of_session(session: str, transcript: str) -> Usage:
    from cairn.hosts.claude import window

    last = last_reply(transcript) or {}
    used, model = tokens_in(last), jsondata.text_at(last, "model")
    shown = files.read_object(path_of(session, paths.SESSION_WINDOW))
    return Usage(used or None, window.of_session(session, model, used), model or shown.get("model", ""))


def tokens_in(message: Json) -> int:
    """The size of the context that a reply was written in."""
    counts = _last_counts(message)
    total = 0
    for name in INPUT_COUNTS:
        count = counts.get(name)
        if type(count) is int and 0 < count < 1 << 40:
            total += count
    return total


def _last_counts(message: Json) -> Json:
    """A reply that took several passes on the server reports their sum. Passes of other types have other contexts."""
    counts = message.get("usage")
    if not isinstance(counts, dict):
        return {}
    iterations = counts.get("iterations")
    if isinstance(iterations, list):
        for iteration in reversed(iterations):
            if isinstance(iteration, dict) and iteration.get("type") == "message":
                return iteration
    return counts


def last_reply(transcript: str) -> Json | None:
    """The model's last message since the last compaction."""
    for line in tail.lines_backwards(transcript):
        if b'"usage"' in line or b'"compact_boundary"' in line:
            record = jsondata.load_object(line)
            if record.get("subtype") == "compact_boundary":
                return None
            message = record.get("message")
            is_reply = record.get("type") == "assistant" and not record.get("isSidechain")
            if is_reply and isinstance(message, dict) and tokens_in(message):  # the host's own notices count zero
                return message
    return None
