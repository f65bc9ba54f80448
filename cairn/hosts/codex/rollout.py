"""Reads the two ends of a rollout: who it belongs to, and how full its context is."""

from __future__ import annotations

import os
import time

from cairn.base.plumbing import files, jsondata, tail
from cairn.base.plumbing.jsondata import dig, number_at, text_at
from cairn.base.zone import Quota, Usage, fullest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

_NEARBY = 1 << 18  # how far to look for the model and its window once the count is found
_TELLING = (b'"token_count"', b'"token_usage_record"', b'"compacted"', b'"turn_context"', b'"task_started"')


def header(path: str) -> Json:
    try:
        with open(path, "rb") as file:
            record = jsondata.load_object(file.readline(tail.MAX_LINE_BYTES))
    except OSError:
        return {}
    payload = record.get("payload")
    return payload if record.get("type") == "session_meta" and isinstance(payload, dict) else {}


def folder_of_turn(path: str) -> str:
    for line in tail.lines_backwards(path):
        if b'"turn_context"' in line[:400] and (folder := text_at(jsondata.load_object(line), "payload", "cwd")):
            return folder
    return text_at(header(path), "cwd")


def is_subagent(meta: object) -> bool:
    return dig(meta, "thread_source") == "subagent" or dig(meta, "source", "subagent") is not None


def is_headless(meta: object) -> bool:
    return bool(dig(meta, "source") == "exec")


def path_of_uri(uri: str) -> str:
    from urllib.parse import unquote, urlsplit

    path = unquote(urlsplit(uri).path, errors="surrogateescape")
    return path.lstrip("/") if os.name == "nt" else path


def usage(path: str) -> Usage:
    """The last count since the last compaction. A count in a shape that we do not know is unknown."""
    found, counted, searched = Usage(), False, 0
    for line in tail.lines_backwards(path):
        kind, payload = _telling(line)
        _describe(found, kind, payload)
        if not counted:
            counted, found.used = _count(kind, payload)
        else:
            searched += len(line) + 1
        if counted and ((found.window and found.model) or searched > _NEARBY):
            break
    if not (found.window and found.model):
        for line in reversed(files.read_bytes(path, _NEARBY).split(b"\n")):
            _describe(found, *_telling(line))
    return found


def quota(path: str) -> Quota | None:
    for line in tail.lines_backwards(path, _NEARBY):
        if b'"rate_limits":{' in line and b'"token_count"' in line[:400]:
            limits = [
                dig(jsondata.load_object(line), "payload", "rate_limits", name) for name in ("primary", "secondary")
            ]
            return fullest([(number_at(each, "used_percent"), number_at(each, "resets_at")) for each in limits])
    return None


def is_in_turn(path: str) -> bool:
    """Only a turn that has left a record in the last minute counts."""
    for line in tail.lines_backwards(path) if time.time() - files.modified(path) < 60 else ():
        if any(sign in line[:200] for sign in (b'"task_started"', b'"task_complete"', b'"turn_aborted"')):
            return b'"task_started"' in line[:200]
    return False


def _telling(line: bytes) -> tuple[str, Json]:
    start = line[:400]
    if not any(sign in start for sign in _TELLING):
        return "", {}
    if b'"type":"compacted"' in start:  # it may be too long to have been read whole
        return "compacted", {}
    record = jsondata.load_object(line)
    kind, payload = text_at(record, "type"), record.get("payload")
    return text_at(payload, "type") if kind == "event_msg" else kind, payload if isinstance(payload, dict) else {}


def _count(kind: str, payload: Json) -> tuple[bool, int | None]:
    if kind == "token_usage_record":
        count = number_at(payload, "usage", "total_tokens")
    elif kind == "token_count" and payload.get("info", True) is not None:  # a null one reports only rate limits
        count = number_at(payload, "info", "last_token_usage", "total_tokens")
    else:
        return kind == "compacted", None
    return True, None if count is None else int(count)


def _describe(found: Usage, kind: str, payload: Json) -> None:
    window = number_at(payload, "info", "model_context_window") or number_at(payload, "model_context_window")
    found.window = found.window or (int(window) if window else None)
    found.model = found.model or (text_at(payload, "model") if kind in ("turn_context", "token_usage_record") else "")
