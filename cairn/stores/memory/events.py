"""The lines of events.jsonl."""

from __future__ import annotations

import json
import os

from cairn.base import errors, paths
from cairn.base.i18n import tr
from cairn.base.plumbing import files, jsondata
from cairn.base.plumbing.jsondata import text_at
from cairn.base.plumbing.text import decode
from cairn.stores.memory.note import ORIGINALS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

TORN = "torn.txt"
LOCK = "events.jsonl.lock"  # cairn-mem holds it while it appends
MAX_LINE_BYTES = 1 << 20
MAX_FILE_BYTES = 256 << 20
_LAST_TS = 2**63 - 1


class Parsed:
    """`events` are in replay order. `damage` holds line numbers, each with what is wrong there."""

    def __init__(self, data: bytes, lines_before: int = 0) -> None:
        self.events: list[Json] = []
        self.damage: list[tuple[int, str]] = []
        self.newest = 0
        # Zeros that a crash has left would pass for UTF-16. A stray byte becomes an escape that JSON refuses.
        text = decode(data.lstrip(b"\0"), "backslashreplace")
        for number, line in enumerate(text.split("\n"), lines_before + 1):
            if line.strip():
                try:
                    self._take(line)
                except ValueError as problem:
                    self.damage.append((number, str(problem)))
        self.events.sort(key=lambda event: event["ts"])

    def _take(self, line: str) -> None:
        event = _decoded(line)
        ts = _timestamp(event)
        self.newest = max(self.newest, ts)
        _check_keys(event)
        event["ts"] = ts
        for key in ("op", "id", "kind"):
            if key in event:
                event[key] = text_at(event, key).strip().lower()
        self.events.append(event)


def _decoded(line: str) -> Json:
    if len(line) > MAX_LINE_BYTES:
        raise ValueError(tr("it is over {mb} MB", mb=MAX_LINE_BYTES >> 20))
    try:
        event = json.loads(line.encode())  # as bytes, since a merge can leave a byte order mark on any line
    except (ValueError, RecursionError):
        raise ValueError(tr("it is not JSON in UTF-8")) from None
    if not isinstance(event, dict):
        raise _lacking("ts")
    if ORIGINALS in event:
        from cairn.stores.memory import portable

        return portable.restored(event)
    return event


def _timestamp(event: Json) -> int:
    ts = event.get("ts")
    if isinstance(ts, float) and ts.is_integer():  # jq and JavaScript write large numbers so
        ts = int(ts)
    if type(ts) is not int or not 0 <= ts <= _LAST_TS:
        raise _lacking("ts")
    return ts


def _check_keys(event: Json) -> None:
    op = text_at(event, "op").strip().lower()
    if op not in ("save", "archive"):
        raise _lacking("op")
    if not 0 < len(text_at(event, "id").strip()) <= 64:
        raise _lacking("id")
    if op == "save":
        if not 0 < len(text_at(event, "kind")) <= 30:
            raise _lacking("kind")
        if not text_at(event, "title"):
            raise _lacking("title")


def _lacking(key: str) -> ValueError:
    return ValueError(tr("it lacks a valid {key}", key=key))


def append(path: str, events: list[Json]) -> bytes:
    """Returns what was written. It is on disk by then, and a write that fails leaves no part behind."""
    from cairn.stores.memory import portable

    lines = [json.dumps(portable.fitted(event), ensure_ascii=False, separators=(",", ":")) for event in events]
    text = "".join(line + "\n" for line in lines)
    for separator in "\x85\u2028\u2029":  # some readers end a line at these
        text = text.replace(separator, f"\\u{ord(separator):04x}")
    set_aside_torn_line(path, os.path.dirname(path))
    with open(os.open(path, os.O_RDWR | os.O_APPEND | files.NO_FOLLOW | files.BINARY), "r+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - 1))
        data = text.encode("utf-8", "backslashreplace")  # half a surrogate pair becomes its JSON escape
        if file.read() not in (b"", b"\n"):
            data = b"\n" + data
        try:
            written = 0
            while written < len(data):
                written += file.write(data[written:])
            os.fsync(file.fileno())
        except OSError:
            file.truncate(size)
            raise
    return data


def set_aside_torn_line(path: str, folder: str) -> None:
    """Moves what an interrupted write left to TORN in `folder`. cairn-mem forgives such a line only as the last.

    A file that an editor saved as UTF-16 becomes UTF-8 first, as cairn-mem reads nothing else.
    """
    if json.detect_encoding(files.read_bytes(path, 4)) == "utf-16" and not os.path.islink(path):
        files.rewrite(path, lambda _: decode(files.read_bytes(path), "backslashreplace"))
    with open(os.open(path, os.O_RDWR | files.NO_FOLLOW | files.BINARY), "r+b") as file:
        file.seek(max(0, files.size_of(path) - 1))
        if file.read() in (b"", b"\n"):
            return
        file.seek(0)
        content = file.read()
        start = max(content.rfind(b"\n"), content.rfind(b"\r")) + 1
        if not _is_torn(content[start:]):
            return
        torn_path = os.path.join(folder, TORN)
        kept = files.read_bytes(torn_path) + content[start:] + b"\n"
        files.write(torn_path, kept.decode("utf-8", "surrogateescape"), durable=True)
        file.truncate(start)
    notice = tr("The last line of {path} was incomplete. It was moved to {torn}.", path=path, torn=torn_path)
    errors.leave_notice(paths.ledger(), notice)


def _is_torn(line: bytes) -> bool:
    try:
        text = decode(line)
        return bool(text.strip()) and not isinstance(jsondata.loads(text), dict)
    except ValueError:
        return True


def excerpt(path: str, size: int, about: str) -> bytes:
    """The file's last lines and, as far as a quick search reaches, the earlier ones that concern a path."""
    reach = 256 * size if about else size
    with open(path, "rb") as file:
        end = file.seek(0, os.SEEK_END)
        start = file.seek(max(0, end - reach))
        data = file.read()
    if start:
        data = data.partition(b"\n")[2]  # the first line is cut
    if not about:
        return data
    found = _lines_with(data, [about.encode("utf-8", "replace") + b'"', jsondata.dumps(about)[1:].encode()])
    records = [jsondata.load_object(line) for line in found.values()]
    names = {text_at(record, key) for record in records[-20:] for key in ("id", "topic_key")} - {""}
    found.update(_lines_with(data, [jsondata.dumps(name).encode() for name in names]))  # what archives or replaces them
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
