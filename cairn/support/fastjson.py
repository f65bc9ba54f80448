"""JSON through the C scanner. Importing `json` pulls in `re`, which costs more than a whole idle hook."""

from __future__ import annotations

TYPE_CHECKING = False  # importing `typing` would double a hook's start-up time
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Json = dict[str, Any]


class _ScannerOptions:
    strict = True
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


_scan: Callable[[str, int], tuple[Any, int]]
try:
    from _json import encode_basestring_ascii as _quote
    from _json import make_scanner

    _scan = make_scanner(_ScannerOptions())  # type: ignore[arg-type]
except ImportError:
    import json

    _scan = json.JSONDecoder().raw_decode
    _quote = json.dumps


def loads(text: str) -> Any:
    """Like `json.loads`, except that too deep a nesting is a ValueError too."""
    text = text.strip()
    try:
        value, end = _scan(text, 0)
        if end == len(text):
            return value
    except RecursionError:
        raise ValueError("nested too deeply") from None
    except (StopIteration, SystemError):
        pass  # the scanner cannot word its complaint until `json` is imported
    import json

    return json.loads(text)


def load_object(data: bytes) -> Json:
    """The object that `data` holds, or an empty one if it holds anything else."""
    try:
        value = loads(data.decode("utf-8", "replace").lstrip("\ufeff"))
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def load_any(text: str) -> Any:
    """The value that `text` holds, or None if it is not JSON."""
    try:
        return loads(text)
    except ValueError:
        return None


def dumps(value: object) -> str:
    """One line of ASCII."""
    if isinstance(value, str):
        return _quote(value)
    if isinstance(value, dict):
        return "{" + ",".join([f"{_quote(key)}:{dumps(item)}" for key, item in value.items()]) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join([dumps(item) for item in value]) + "]"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (int, float)) and value - value == 0:  # JSON has no NaN or infinity
        return repr(value)
    return "null"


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
