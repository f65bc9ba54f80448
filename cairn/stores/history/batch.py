"""Turns a range of a transcript's lines into events that are fit to store."""

from __future__ import annotations

from cairn.base import secrets, wrapper
from cairn.base.plumbing import jsondata
from cairn.base.plumbing.text import decode, well_formed
from cairn.stores.history import lines
from cairn.stores.history.event import STRIDE, Compaction, Event, JobEnd, Rewind, ToDo, ToDoList

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

    from cairn.base.plumbing.jsondata import Json
    from cairn.stores.history.reader import Reader

_MAX_CHARACTERS = {
    "user": 64_000,
    "plan": 64_000,
    "assistant": 16_000,
    "report": 16_000,
    "tasks": 16_000,
    "summary": 200_000,
}
_MAX_OTHER_CHARACTERS = 2000
_NEED_NO_TEXT = (Compaction, Rewind, JobEnd, ToDo, ToDoList)


class Batch:
    """The events of the lines that begin between `start` and `limit`. `end` is where the last whole line ends."""

    def __init__(self, file: BinaryIO, reader: Reader, start: int, limit: int) -> None:
        self.start = self.end = start
        self.events: list[Event] = []
        self.may_repeat = reader.REWRITES
        self.malformed = 0  # lines that hold no JSON object
        self._stored_forms: dict[str, str] = {}  # paths, commands and models' names recur
        for offset, after, line in lines.between(file, start, limit):
            if not (line.endswith(b"}\n") and reader.lacks_events(line)):
                record = jsondata.load_object(line)
                if record:
                    self._take(reader, record, offset)
                elif not line.endswith(b"\n"):
                    break  # the host is still writing it
                elif decode(line, "replace").strip() not in ("", "{}"):
                    self.malformed += 1
            self.end = after
        self.acting_calls = reader.acting_calls

    def _take(self, reader: Reader, record: Json, offset: int) -> None:
        found = reader.events(record)
        if not found:
            return
        name = well_formed(reader.identify(record)[:100])
        fingerprint = fingerprint_of(reader, record)
        stamp = record.get("timestamp")
        if not (isinstance(stamp, str) and len(stamp) < 100 and stamp.isascii()):
            stamp = ""
        # A record with more than STRIDE events borrows positions from its own length.
        for position, event in enumerate(found, offset * STRIDE):
            text = self._stored_forms.get(event.text)
            if text is None:
                text = _fit_to_store(event)
                if len(event.text) < 300:
                    self._stored_forms[event.text] = text
            if text or isinstance(event, _NEED_NO_TEXT):
                event.text, event.position, event.record, event.time = text, position, name, stamp
                event.fingerprint = fingerprint
                self.events.append(event)


def fingerprint_of(reader: Reader, record: Json) -> str:
    return well_formed(reader.fingerprint(record)[:100])


def _fit_to_store(event: Event) -> str:
    text = event.text
    limit = _MAX_CHARACTERS.get(event.kind, _MAX_OTHER_CHARACTERS)
    if len(text) > limit:
        # Redacted before it is cut, since half of a secret would not be recognised.
        text = secrets.redact(text[: limit + 4000])[:limit] + " […]"
    return secrets.redact(wrapper.strip(text).strip())
