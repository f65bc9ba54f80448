"""Reads and writes JSON, and finds values in another program's JSON, whose shape may be any."""

from __future__ import annotations

import json

from cairn.base.plumbing.text import decode

TYPE_CHECKING = False  # importing `typing` would slow every hook
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

dumps = json.JSONEncoder(separators=(",", ":")).encode  # one line of ASCII


def loads(text: str) -> Any:
    """Like `json.loads`, except that too deep a nesting is a ValueError too."""
    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def load_object(data: bytes) -> Json:
    """The object that `data` holds, or an empty one if it holds anything else."""
    try:
        value = loads(decode(data, "replace"))
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def load_any(text: str) -> Any:
    """The value that `text` holds, or None if it is not JSON."""
    try:
        return loads(text)
    except ValueError:
        return None


def dig(value: object, *keys: str) -> Any:
    """`value[key][key]...`, or None where another program's JSON has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: object, key: str, *deeper: str) -> str:
    value = value.get(key) if isinstance(value, dict) else None
    if deeper:  # seldom, and reading a transcript calls this several times a line
        value = dig(value, *deeper)
    return value if isinstance(value, str) else ""


def number_at(value: object, *keys: str) -> float | None:
    """A count or a share: finite and not negative."""
    found = dig(value, *keys)
    return found if type(found) in (int, float) and 0 <= found < 1e15 else None


def objects_at(value: object, *keys: str) -> list[Json]:
    found = dig(value, *keys)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def strings_in(value: object) -> list[str]:
    """Every string in a JSON value, in order, keys aside."""
    found = []
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            found.append(item)
        elif isinstance(item, (dict, list)):
            waiting += reversed(item.values() if isinstance(item, dict) else item)
    return found
