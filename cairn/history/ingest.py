"""Reads what is new in a transcript into the history.

Without a deadline it reads forwards. With one, a large backlog becomes a gap that is filled from its end, so
that the newest turns are there first and later calls do the rest.
"""

from __future__ import annotations

import os
import time
import zlib

from cairn import secrets, wrapper
from cairn.history import lines
from cairn.history.event import STRIDE, Reader
from cairn.history.store import History, Transcript
from cairn.support import fastjson, files
from cairn.support.text import well_formed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import BinaryIO

    from cairn.support.database import Row
    from cairn.support.fastjson import Json

BATCH_BYTES = 2 << 20
OVERLAP = 128 << 10  # read past a gap's end, for the results of calls that were made just before it
MAX_CHARACTERS = {"user": 64_000, "assistant": 16_000, "summary": 200_000}
MAX_OTHER_CHARACTERS = 2000


class Source:
    """A transcript file. Reading starts at `skip`; what lies before that is not to be recorded."""

    def __init__(self, path: str, session: str, host: str, reader: Callable[[Json], Reader]) -> None:
        self.path, self.session, self.host, self.reader = path, session, host, reader
        self.worktree = self.branch = ""
        self.skip = 0


def read(history: History, source: Source, deadline: float | None, report: Callable[[int], None] | None = None) -> int:
    """Returns how many events were added. `report` is told how many bytes each step covered."""
    if not os.path.isfile(source.path):
        return 0
    added = steps = 0
    with open(source.path, "rb", buffering=1 << 16) as file:
        reading = _Reading(history, source, file, hurried=deadline is not None)
        while (step := reading.step()) is not None:
            added += step[0]
            if report:
                report(step[1])
            # The first batch may be a single huge line, so a second is read however late it is.
            if (steps := steps + 1) > 1 and deadline is not None and time.monotonic() > deadline and reading.has_newest:
                break
    return added


class _Reading:
    def __init__(self, history: History, source: Source, file: BinaryIO, *, hurried: bool) -> None:
        self._history, self._source, self._file, self._hurried = history, source, file, hurried
        self._size = os.fstat(file.fileno()).st_size
        self._known: set[Row] | None = None
        self.has_newest = False

    def step(self) -> tuple[int, int] | None:
        """One batch in one transaction: the events added and the bytes covered. None when all is read."""
        transcript = self._transcript()
        progress, state = transcript.progress, transcript.progress["state"]
        before, offset, gaps = fastjson.dumps(progress), progress["offset"], progress["gaps"]
        if offset < self._size and not self.has_newest:
            start = offset = self._source.skip if offset < self._source.skip <= self._size else offset
            if self._hurried and self._size - offset > 2 * BATCH_BYTES:
                self._parse(self._source.reader(state), 0, OVERLAP)  # only the beginning says whose it is
                start = lines.start_before(self._file, self._size - BATCH_BYTES, offset)
                gaps += [[offset, start]] if start > offset else []
            rows, end = self._parse(self._source.reader(state), start, start + BATCH_BYTES)
            self.has_newest = end >= self._size or end < start + BATCH_BYTES
            progress.update(offset=end, check=self._check(end))
        elif gaps:
            floor, end = gaps.pop()
            start = lines.start_before(self._file, end - BATCH_BYTES, floor)
            gaps += [[floor, start]] if start > floor else []
            rows, _ = self._parse(self._source.reader({"root": state.get("root")}), start, min(end + OVERLAP, offset))
            self.has_newest = True
        else:
            return None
        return self._store(transcript, before, rows), end - start

    def _parse(self, reader: Reader, start: int, end: int) -> tuple[list[Row], int]:
        """The events of the lines that begin in the range, and where the last whole line ends."""
        rows: list[Row] = []
        for position, after, line in lines.between(self._file, start, end):
            finished = line.endswith(b"\n")
            record = {} if finished and reader.lacks_events(line) else fastjson.load_object(line)
            if not (finished or record):
                break
            start = after
            if record and (found := reader.events(record)):
                name, stamp = reader.identify(record), record.get("timestamp")
                if not (isinstance(stamp, str) and len(name + stamp) < 200 and (name + stamp).isascii()):
                    name, stamp = well_formed(name[:100]), ""
                place = position * STRIDE  # a record with more events than that borrows from its own length
                for kind, text, detail, code in found:
                    limit = MAX_CHARACTERS.get(kind, MAX_OTHER_CHARACTERS)
                    text = secrets.redact(wrapper.strip(text if len(text) <= limit else _cut(text, limit)).strip())
                    if text or kind in ("compaction", "rewind"):
                        rows.append((place, kind, detail and well_formed(detail), code, name, stamp, text))
                    place += 1
        return rows, start

    def _store(self, transcript: Transcript, before: str, rows: list[Row]) -> int:
        state, now = transcript.progress["state"], time.time()
        progress = fastjson.dumps({**transcript.progress, "state": secrets.redact_all(state)})
        if progress == before:
            return 0
        if transcript.progress.get("again"):
            rows = [row for row in rows if (row[1], row[6], row[4]) not in self._read_before(transcript)]
        with self._history.database as database:
            if database.value("SELECT progress FROM transcripts WHERE id = ?", transcript.id) != before:
                self.has_newest = False  # another process read this part
                return 0
            sql = f"""INSERT OR IGNORE INTO events (transcript, read, position, kind, detail, code, record, time, text)
                VALUES ({transcript.id}, {now}, ?, ?, ?, ?, ?, ?, ?)"""
            added = database.run_many(sql, rows) if rows else 0
            database.run(
                "UPDATE transcripts SET progress = ?, branch = ?, headless = ?, edits = ?, active = ? WHERE id = ?",
                *(progress, self._source.branch or well_formed(state.get("branch", "")) or transcript.branch),
                *(bool(state.get("headless")), transcript.has_edits or any(row[1] == "edit" for row in rows)),
                *(files.modified(self._source.path) if rows else transcript.active, transcript.id),
            )
        return added

    def _transcript(self) -> Transcript:
        """A file that was replaced or cut short starts a new transcript, which continues the old one."""
        history, source = self._history, self._source
        known = history.at_path(source.path)
        if known and known.progress["check"] == self._check(known.progress["offset"]):
            return known
        progress: Json = {"offset": 0, "check": self._check(0), "gaps": [], "state": {}}
        name = well_formed(os.path.splitext(os.path.basename(source.path))[0][-36:])
        with history.database as database:
            if known:
                database.run("UPDATE transcripts SET path = NULL, name = ? WHERE id = ?", f"was:{known.id}", known.id)
                progress.update(again=True, state={"base": [f"was:{known.id}", 1 << 50]})
            elif moved := history.transcripts("session = ? AND name = ? AND path NOT NULL", source.session, name):
                # The host archived the file, or the user imports a copy.
                database.run("UPDATE transcripts SET path = ? WHERE id = ?", os.fsencode(source.path), moved[0].id)
            database.run(
                "INSERT OR IGNORE INTO transcripts VALUES (NULL, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?)",
                *(os.fsencode(source.path), name, source.session, source.host, well_formed(source.worktree)),
                *(
                    source.branch,
                    bool(known and known.has_edits),
                    files.modified(source.path),
                    fastjson.dumps(progress),
                ),
            )
        self._size = os.fstat(self._file.fileno()).st_size
        return self._transcript()

    def _read_before(self, transcript: Transcript) -> set[Row]:
        if self._known is None:
            sql = "SELECT kind, text, record FROM events WHERE transcript = ?"
            earlier = self._history.lineage(transcript)[1:]
            self._known = {row for part, _ in earlier for row in self._history.database.rows(sql, part.id)}
        return self._known

    def _check(self, offset: int) -> int:
        """Of the first and the last bytes before the offset. It bypasses the buffer, which may be out of date."""
        with open(self._source.path, "rb", buffering=0) as file:
            head = file.read(min(offset, 1024))
            file.seek(max(0, offset - 1024))
            return zlib.crc32(head + file.read(min(offset, 1024)))


def _cut(text: str, limit: int) -> str:
    """Redacted first, since half of a secret would not be recognised."""
    return secrets.redact(text[: limit + 4000])[:limit] + " […]"
