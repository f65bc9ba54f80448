"""One project's history file."""

from __future__ import annotations

import os
import time

from cairn.history.event import STRIDE, Event
from cairn.support import fastjson
from cairn.support.database import IN_MEMORY, Database

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.database import Row
    from cairn.support.fastjson import Json

MIGRATIONS = [
    [
        """CREATE TABLE transcripts (id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB UNIQUE, name TEXT, session TEXT,
            host TEXT, worktree TEXT, branch TEXT, headless INTEGER, edits INTEGER, active REAL, progress TEXT)""",
        "CREATE INDEX transcripts_by_session ON transcripts (session)",
        "CREATE INDEX transcripts_by_activity ON transcripts (active)",
        """CREATE TABLE events (seq INTEGER PRIMARY KEY AUTOINCREMENT, transcript INTEGER, position INTEGER, kind TEXT,
            text TEXT, detail TEXT, code INTEGER, record TEXT, time TEXT, read REAL, UNIQUE (transcript, position))""",
        # What Cairn gave back after a compaction that followed the event at `position`.
        """CREATE TABLE injections (transcript INTEGER, position INTEGER, text TEXT, summary TEXT, read REAL,
            PRIMARY KEY (transcript, position))""",
    ]
]
MAX_BYTES = 500 << 20
_TURNS = ("user", "assistant")
SEARCHED = (*_TURNS, "edit", "command")
_END = 1 << 62


class Transcript:
    """`progress` has the `offset` read up to, a `check` on the bytes before it, unread `gaps`, and reader `state`."""

    def __init__(self, row: Row) -> None:
        self.id: int = row[0]
        self.path: str = os.fsdecode(row[1] or b"")
        self.name: str = row[2]
        self.session: str = row[3]
        self.host: str = row[4]
        self.worktree: str = row[5]
        self.branch: str = row[6]
        self.headless, self.has_edits = bool(row[7]), bool(row[8])
        self.active: float = row[9]
        self.progress: Json = fastjson.loads(row[10])


class History:
    def __init__(self, path: str, patience: float) -> None:
        self.database = Database(path, MIGRATIONS, patience)

    @property
    def exists(self) -> bool:
        return self.database.path == IN_MEMORY or os.path.exists(self.database.path)

    def transcripts(self, condition: str = "1", *parameters: object, limit: int = -1) -> list[Transcript]:
        """The most recently active first."""
        sql = f"SELECT * FROM transcripts WHERE {condition} ORDER BY active DESC, id DESC LIMIT ?"
        return [Transcript(row) for row in self.database.rows(sql, *parameters, limit)] if self.exists else []

    def at_path(self, path: str) -> Transcript | None:
        return next(iter(self.transcripts("path = ?", os.fsencode(path))), None)

    def by_id(self, number: int) -> Transcript:
        return self.transcripts("id = ?", number)[0]

    def of_session(self, session: str) -> Transcript | None:
        return next(iter(self.transcripts("session = ? AND path NOT NULL", session, limit=1)), None)

    def with_requests(self, since: float, limit: int) -> list[Transcript]:
        spoke = "EXISTS (SELECT 1 FROM events WHERE transcript = transcripts.id AND kind = 'user')"
        return self.transcripts(f"active > ? AND +path NOT NULL AND {spoke}", since, limit=limit)

    def unfinished(self) -> list[Transcript]:
        return self.transcripts("""path NOT NULL AND instr(progress, '"gaps":[[')""")

    def thread(self, transcript: Transcript, kinds: tuple[str, ...], limit: int = -1) -> list[Event]:
        """What led up to a transcript's end, oldest first: with what it continues, without what was rewound."""
        frame, found = ("user", "compaction", "rewind"), []
        for part, end in reversed(self.lineage(transcript)):
            # The limit holds for each on its own, so that a long run of commands cannot push a request out.
            rows = self._beside(part.id, end, -1, frame, limit)
            rows += self._beside(part.id, end, -1, tuple({*kinds} - {*frame}), limit)
            found += sorted(map(Event, rows), key=lambda event: event.position)
        return [event for event in _without_rewound(found) if event.kind in kinds]

    def lineage(self, transcript: Transcript) -> list[tuple[Transcript, int]]:
        """It and the transcripts that it continues, each with the position where it is left."""
        parts = [(transcript, _END)]
        while (base := parts[-1][0].progress["state"].get("base")) and len(parts) < 50:
            earlier = self.transcripts("name = ?", base[0], limit=1)
            if not earlier or earlier[0].id in [part.id for part, _ in parts]:
                break
            parts.append((earlier[0], min(int(base[1]) * STRIDE, _END)))
        return parts

    def event(self, seq: int) -> Event | None:
        found = self.database.rows(f"SELECT {Event.COLUMNS} FROM events WHERE seq = ?", seq) if self.exists else []
        return Event(found[0]) if found else None

    def last(self, transcript: Transcript, kinds: tuple[str, ...]) -> Event | None:
        return next(map(Event, self._beside(transcript.id, _END, -1, kinds, 1)), None)

    def neighbours(self, event: Event, count: int) -> tuple[list[Event], list[Event]]:
        """The turns before and after, the nearest first."""
        before, after = (self._beside(event.transcript, event.position, way, _TURNS, count) for way in (-1, 1))
        return list(map(Event, before)), list(map(Event, after))

    def turn_ids(self, event: Event, way: int, count: int) -> list[Row]:
        """Like one side of `neighbours`, but only each turn's number and whether it asks something."""
        return self._beside(event.transcript, event.position, way, _TURNS, count, "seq, instr(text, '?') > 0")

    def note_injection(self, transcript: Transcript, text: str | None = None, summary: str | None = None) -> None:
        last = self.last(transcript, SEARCHED)
        key = (transcript.id, last.position if last else -1)
        with self.database:
            self.database.run("INSERT OR IGNORE INTO injections VALUES (?, ?, '', NULL, ?)", *key, time.time())
            sql = "UPDATE injections SET text = coalesce(?, text), summary = coalesce(?, summary)"
            self.database.run(sql + " WHERE transcript = ? AND position = ?", text, summary, *key)

    def note_edits(self, transcript: Transcript, paths: list[str]) -> None:
        """A subagent's, which its parent's transcript does not show. They take places in the last line read."""
        end = transcript.progress["offset"] * STRIDE
        with self.database as database:
            sql = "SELECT max(position) FROM events WHERE transcript = ? AND position < ?"
            first = max(database.value(sql, transcript.id, end) or 0, end - 16 * STRIDE) + 1
            rows = [(transcript.id, place, path, time.time()) for place, path in zip(range(first, end), paths)]
            database.run_many("INSERT INTO events VALUES (NULL, ?, ?, 'edit', ?, '', NULL, '', '', ?)", rows)
            database.run("UPDATE transcripts SET edits = 1 WHERE id = ?", transcript.id)

    def injections(self, transcript: Transcript) -> list[Row]:
        """Each one's position, text, summary and time."""
        sql = "SELECT position, text, summary, read FROM injections WHERE transcript = ? ORDER BY position"
        return self.database.rows(sql, transcript.id)

    def prune(self, before: float, batch: int) -> bool:
        """Drops up to `batch` of the records that were read before then, or that exceed the size. True if any."""
        database = self.database
        oldest = database.rows("SELECT seq, read FROM events ORDER BY seq LIMIT 1") if self.exists else []
        too_large = bool(oldest) and self._size() > MAX_BYTES
        if not oldest or (oldest[0][1] >= before and not too_large):
            return False
        database.run("PRAGMA secure_delete = ON")
        with database:
            database.run(
                "DELETE FROM events WHERE seq < ? AND (read < ? OR ?)", oldest[0][0] + batch, before, too_large
            )
            database.run("DELETE FROM injections WHERE read < ?", before)
            # An emptied transcript stays known while its file exists, or it would be read again.
            emptied = self.transcripts("NOT EXISTS (SELECT 1 FROM events WHERE transcript = transcripts.id)")
            database.run_many(
                "DELETE FROM transcripts WHERE id = ?", [(t.id,) for t in emptied if not os.path.exists(t.path)]
            )
        return True

    def erase(self, session: str, entry_ids: set[str]) -> None:
        """Also takes that session's ledger entries out of what other sessions were given."""
        with self.database as database:
            for row, text in database.rows("SELECT rowid, text FROM injections"):
                kept = "\n- ".join(item for item in text.split("\n- ") if item[1:9] not in entry_ids)
                database.run("UPDATE injections SET text = ? WHERE rowid = ?", kept, row)
            for table in ("events", "injections"):
                database.run(
                    f"DELETE FROM {table} WHERE transcript IN (SELECT id FROM transcripts WHERE session = ?)", session
                )
            database.run("DELETE FROM transcripts WHERE session = ?", session)
        self.database.run("VACUUM")

    def absorb(self, other: History) -> None:
        """Copies in the transcripts that only `other` has."""
        with self.database as database:
            for number, *row in other.database.rows("SELECT * FROM transcripts"):
                if not database.value("SELECT 1 FROM transcripts WHERE path = ?", row[0]):
                    new = database.run("INSERT INTO transcripts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *row)
                    events = other.database.stream("SELECT * FROM events WHERE transcript = ?", number)
                    database.run_many(f"INSERT INTO events VALUES (NULL, {new}{', ?' * 8})", (e[2:] for e in events))
                    given = other.database.rows("SELECT * FROM injections WHERE transcript = ?", number)
                    database.run_many(f"INSERT INTO injections VALUES ({new}, ?, ?, ?, ?)", (i[1:] for i in given))

    def _size(self) -> int:
        pages = self.database.value("PRAGMA page_count") - self.database.value("PRAGMA freelist_count")
        return int(pages * self.database.value("PRAGMA page_size"))

    def _beside(
        self, transcript: int, position: int, way: int, kinds: tuple[str, ...], limit: int, columns: str = Event.COLUMNS
    ) -> list[Row]:
        side, order = (">", "ASC") if way > 0 else ("<", "DESC")
        sql = f"""SELECT {columns} FROM events WHERE transcript = ? AND position {side} ?
            AND kind IN ({", ".join("?" * len(kinds))}) ORDER BY position {order} LIMIT ?"""
        return self.database.rows(sql, transcript, position, *kinds, limit)


def _without_rewound(events: list[Event]) -> list[Event]:
    """A request that follows the same record as an earlier one takes the place of that one and all after it."""
    kept: list[Event] = []
    requests: list[int] = []
    cuts: dict[str, tuple[int, Event]] = {}  # by a record's id: the request that came next, and where it stands
    for event in events:
        cut = len(kept)
        if event.kind == "rewind" and event.code and requests:
            cut = requests[max(0, len(requests) - event.code)]
        elif event.kind in ("user", "rewind") and event.detail in cuts:
            place, earlier = cuts[event.detail]
            if place < len(kept) and kept[place] is earlier and earlier.record != event.record:
                cut = place
        del kept[cut:]
        while requests and requests[-1] >= cut:
            requests.pop()
        if event.kind == "user":
            requests.append(cut)
            if event.detail:
                cuts[event.detail] = (cut, event)
        kept.append(event)
    return kept
