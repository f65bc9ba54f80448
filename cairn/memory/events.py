"""The lines of events.jsonl."""

from __future__ import annotations

import os

from cairn.i18n import tr
from cairn.support import fastjson, files
from cairn.support.fastjson import text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

MAX_LINE_BYTES = 1 << 20
MAX_FILE_BYTES = 256 << 20
_LAST_TS = 2**63 - 1
_UTF16 = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}


class Parsed:
    """`events` are in replay order. `damage` holds line numbers, each with what is wrong there."""

    def __init__(self, data: bytes, lines_before: int = 0) -> None:
        self.events: list[Json] = []
        self.damage: list[tuple[int, str]] = []
        self.newest = 0
        if data[:2] in _UTF16:
            data = files.decode(data, "replace").encode()
        for number, line in enumerate(data.split(b"\n"), lines_before + 1):
            if line.strip():
                try:
                    self._take(line)
                except ValueError as problem:
                    self.damage.append((number, str(problem)))
        self.events.sort(key=lambda event: event["ts"])

    def _take(self, line: bytes) -> None:
        if len(line) > MAX_LINE_BYTES:
            raise ValueError(tr("it is over {mb} MB", mb=MAX_LINE_BYTES >> 20))
        try:
            event = fastjson.loads(line.decode().lstrip("\ufeff"))
        except UnicodeError:
            raise ValueError(tr("it is not UTF-8")) from None
        except ValueError:
            raise ValueError(tr("it is not JSON")) from None
        ts, op = fastjson.dig(event, "ts"), text_at(event, "op").strip().lower()
        if isinstance(ts, float) and ts.is_integer():  # jq and JavaScript write large numbers so
            ts = int(ts)
        if type(ts) is not int or not 0 <= ts <= _LAST_TS:
            raise ValueError(tr("it lacks a valid {key}", key="ts"))
        self.newest = max(self.newest, ts)
        needed = {"op": op in ("save", "archive"), "id": 0 < len(text_at(event, "id").strip()) <= 64}
        if op == "save":
            needed.update(kind=0 < len(text_at(event, "kind")) <= 30, title=bool(text_at(event, "title")))
        for key, present in needed.items():
            if not present:
                raise ValueError(tr("it lacks a valid {key}", key=key))
        event.update({key: text_at(event, key).strip().lower() for key in ("op", "id", "kind") if key in event}, ts=ts)
        self.events.append(event)


def append(path: str, events: list[Json]) -> bytes:
    """Returns what was written. It is on disk by then, and a write that fails leaves no part behind."""
    import json

    text = "".join(json.dumps(event, ensure_ascii=False, separators=(",", ":")) + "\n" for event in events)
    for separator in "\x85\u2028\u2029":  # some readers end a line at these
        text = text.replace(separator, f"\\u{ord(separator):04x}")
    with open(os.open(path, os.O_RDWR | os.O_APPEND | files.NO_FOLLOW | files.BINARY), "r+b", buffering=0) as file:
        encoding, size = _UTF16.get(file.read(2), "utf-8"), file.seek(0, os.SEEK_END)
        newline = "\n".encode(encoding)
        file.seek(max(0, size - len(newline)))
        data = (b"" if file.read() in (b"", newline) else newline) + text.encode(encoding)
        try:
            written = 0
            while written < len(data):
                written += file.write(data[written:])
            os.fsync(file.fileno())
        except OSError:
            file.truncate(size)
            raise
    return data


def excerpt(path: str, size: int, about: str) -> bytes:
    """The file's last lines and, as far as a quick search reaches, the earlier ones that concern a path."""
    with open(path, "rb") as file:
        start = file.seek(max(0, file.seek(0, os.SEEK_END) - (256 * size if about else size)))
        data = file.read()
    data = data.partition(b"\n")[2] if start else data
    if not about:
        return data
    found = _lines_with(data, [about.encode("utf-8", "replace") + b'"', fastjson.dumps(about)[1:].encode()])
    records = [fastjson.load_object(line) for line in found.values()]
    names = {text_at(record, key) for record in records[-20:] for key in ("id", "topic_key")} - {""}
    found.update(_lines_with(data, [fastjson.dumps(name).encode() for name in names]))  # what archives or replaces them
    return b"\n".join(found[start] for start in sorted(found))


def _lines_with(data: bytes, needles: list[bytes]) -> dict[int, bytes]:
    found: dict[int, bytes] = {}
    for needle in set(needles):
        end = len(data)
        for _ in range(20):
            if (place := data.rfind(needle, 0, end)) < 0:
                break
            end = data.rfind(b"\n", 0, place) + 1
            found[end] = data[end : end + MAX_LINE_BYTES].partition(b"\n")[0]
    return found
