"""One project's history file."""

from __future__ import annotations

import os
import time

from cairn.base.plumbing import clock
from cairn.base.plumbing.records import record
from cairn.stores.database import IN_MEMORY, Database
from cairn.stores.history import copies, reader, rewinds
from cairn.stores.history.event import SEARCHED, STRIDE, TURNS, Compaction, Edit, Event, Message, Rewind
from cairn.stores.history.schema import CONTENT_COLUMNS, EVENT_COLUMNS, MIGRATIONS, event_of
from cairn.stores.history.transcript import Transcript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from cairn.stores.database import Row

_FRAME = (Message.kind, Compaction.kind, Rewind.kind)
_TEXTS = (("events", "text"), ("events", "detail"), ("injections", "text"), ("injections", "summary"))
_END = 1 << 62


@record
class PastInjection:
    """What Cairn gave back after a compaction that followed the event at `position`."""

    transcript: int
    position: int
    text: str
    summary: str | None  # the host's, where a hook was given it
    time: float


class History:
    def __init__(self, path: str, patience: float) -> None:
        self.database = Database(path, MIGRATIONS, patience)

    @property
    def exists(self) -> bool:
        return self.database.path == IN_MEMORY or os.path.exists(self.database.path)

    def transcripts(self, limit: int = -1) -> list[Transcript]:
        """The most recently active first, here and in every other list of transcripts."""
        return self._where("1", limit=limit)

    def with_files(self) -> list[Transcript]:
        """Without those whose file another has replaced."""
        return self._where("path NOT NULL")

    def _where(self, condition: str, *parameters: object, limit: int = -1) -> list[Transcript]:
        sql = f"SELECT {Transcript.COLUMNS} FROM transcripts WHERE {condition} ORDER BY active DESC, id DESC LIMIT ?"
        return [Transcript(row) for row in self.database.rows(sql, *parameters, limit)] if self.exists else []

    def at_path(self, path: str) -> Transcript | None:
        return next(iter(self._where("path = ?", os.fsencode(path))), None)

    def by_id(self, number: int) -> Transcript:
        return self._where("id = ?", number)[0]

    def of_session(self, session: str) -> Transcript | None:
        own = "session = ? AND parent != session AND path NOT NULL"
        return next(iter(self._where(own, session, limit=1)), None)

    def of_subagents(self, session: str) -> list[Transcript]:
        return self._where("parent = ? AND parent != ''", session)

    def with_requests(self, since: float, limit: int) -> list[Transcript]:
        """Subagents' aside. A session may begin with nothing but an approved plan."""
        asked = "EXISTS (SELECT 1 FROM events WHERE transcript = transcripts.id AND kind IN ('user', 'plan'))"
        return self._where(f"active > ? AND +path NOT NULL AND +parent = '' AND {asked}", since, limit=limit)

    def unfinished(self) -> list[Transcript]:
        """Those that are plainly finished are left out unparsed: every search asks this."""
        finished = "instr(progress, ?) AND instr(progress, ?) AND progress NOT GLOB ?"
        signs = ('"gaps":[]', f'"reader":{reader.VERSION},', '*"reread_until":[1-9]*')
        found = self._where(f"path NOT NULL AND NOT ({finished})", *signs)
        return [transcript for transcript in found if transcript.progress.has_backlog]

    def first_offset(self, transcript: Transcript) -> int | None:
        """Of the first record that any event is kept of."""
        position = self.database.value("SELECT min(position) FROM events WHERE transcript = ?", transcript.id)
        return None if position is None else int(position) // STRIDE

    def thread(self, transcript: Transcript, kinds: tuple[str, ...], limit: int = -1) -> list[Event]:
        """What led up to a transcript's end, oldest first: with what it continues, without what was rewound."""
        found: list[Event] = []
        for part, end in reversed(self.lineage(transcript)):
            # The limit holds for each on its own, so that a long run of commands cannot push a request out.
            rows = self._beside(part.id, end, -1, _FRAME, limit)
            rows += self._beside(part.id, end, -1, tuple({*kinds} - {*_FRAME}), limit)
            found += sorted(map(event_of, rows), key=lambda event: event.position)
        if Edit.kind in kinds:
            found = _merged_by_time(found, self._subagents_edits(transcript, limit))
        return [event for event in rewinds.applied(found) if event.kind in kinds]

    def all_events(self, transcript: Transcript, kinds: tuple[str, ...]) -> list[Event]:
        """Of this file alone, oldest first, with those that were rewound."""
        return [event_of(row) for row in self._beside(transcript.id, -1, 1, kinds, -1)]

    def lineage(self, transcript: Transcript) -> list[tuple[Transcript, int]]:
        """It and the transcripts that it continues, each with the position where it is left."""
        parts = [(transcript, _END)]
        while (base := parts[-1][0].progress.state.get("base")) and len(parts) < 50:
            earlier = self._where("name = ?", base[0], limit=1)
            if not earlier or earlier[0].id in [part.id for part, _ in parts]:
                break
            parts.append((earlier[0], min(int(base[1]) * STRIDE, _END)))
        return parts

    def event(self, seq: int) -> Event | None:
        found = self.database.rows(f"SELECT {EVENT_COLUMNS} FROM events WHERE seq = ?", seq) if self.exists else []
        return event_of(found[0]) if found else None

    def first_requests(self, transcript: Transcript, limit: int) -> list[Event]:
        """The user's first messages and the first plans, from the oldest file that it continues."""
        parts = [part for part, _ in reversed(self.lineage(transcript))]
        found = (self._beside(part.id, -1, 1, ("user", "plan"), limit) for part in parts)
        return list(map(event_of, next(filter(None, found), [])))

    def newest_seq(self) -> int:
        return int(self.database.value("SELECT max(seq) FROM events") or 0) if self.exists else 0

    def last(self, transcript: Transcript, kinds: tuple[str, ...]) -> Event | None:
        return next(map(event_of, self._beside(transcript.id, _END, -1, kinds, 1)), None)

    def after(self, event: Event, kinds: tuple[str, ...], limit: int) -> list[Event]:
        """What follows it in its transcript, the nearest first."""
        return list(map(event_of, self._beside(event.transcript, event.position, 1, kinds, limit)))

    def before(self, event: Event, kinds: tuple[str, ...], limit: int) -> list[Event]:
        """What precedes it in its transcript, the nearest first."""
        return list(map(event_of, self._beside(event.transcript, event.position, -1, kinds, limit)))

    def turn_before(self, event: Event) -> Event | None:
        return next(iter(self.before(event, TURNS, 1)), None)

    def note_injection(self, transcript: Transcript, text: str | None = None, summary: str | None = None) -> None:
        last = self.last(transcript, SEARCHED)
        key = (transcript.id, last.position if last else -1)
        with self.database:
            self.database.run("INSERT OR IGNORE INTO injections VALUES (?, ?, '', NULL, ?)", *key, time.time())
            sql = "UPDATE injections SET text = coalesce(?, text), summary = coalesce(?, summary)"
            self.database.run(sql + " WHERE transcript = ? AND position = ?", text, summary, *key)

    def injections(self, transcript: Transcript) -> list[PastInjection]:
        sql = "SELECT transcript, position, text, summary, read FROM injections WHERE transcript = ? ORDER BY position"
        return [PastInjection(*row) for row in self.database.rows(sql, transcript.id)]

    def rewrite(self, change: Callable[[str], str]) -> bool:
        """Changes every stored text, a batch at a time so that hooks can write meanwhile. True if any differs."""
        has_changed = False
        for table, column in _TEXTS:
            last = 0
            sql = f"SELECT rowid, {column} FROM {table} WHERE rowid > ? AND {column} != '' ORDER BY rowid LIMIT 2000"
            while rows := self.database.rows(sql, last):
                last = rows[-1][0]
                if news := [(new, row, text) for row, text in rows if (new := change(text)) != text]:
                    has_changed = True
                    with self.database as database:
                        database.run_many(f"UPDATE {table} SET {column} = ? WHERE rowid = ? AND {column} = ?", news)
        if has_changed:
            self.database.run("VACUUM")
        return has_changed

    def prune(self, before: float, batch: int, *, max_bytes: float) -> bool:
        """Drops up to `batch` of the records that were read before then, or that exceed the size. True if any.

        It waits until the oldest is a day overdue, since the search index has to be made anew each time.
        """
        database = self.database
        oldest = database.rows("SELECT seq, read FROM events ORDER BY seq LIMIT 1") if self.exists else []
        too_large = bool(oldest) and self._size() > max_bytes
        if not oldest or (oldest[0][1] >= before - clock.DAY and not too_large):
            return False
        database.run("PRAGMA secure_delete = ON")
        with database:
            database.run(
                "DELETE FROM events WHERE seq < ? AND (read < ? OR ?)", oldest[0][0] + batch, before, too_large
            )
            first_kept = database.value("SELECT read FROM events ORDER BY seq LIMIT 1") if too_large else 0
            database.run("DELETE FROM injections WHERE read < ?", max(before, first_kept or 0))
            # An emptied transcript stays known while its file exists, or it would be read again.
            emptied = self._where("NOT EXISTS (SELECT 1 FROM events WHERE transcript = transcripts.id)")
            database.run_many(
                "DELETE FROM transcripts WHERE id = ?", [(t.id,) for t in emptied if not os.path.exists(t.path)]
            )
        return True

    def erase(self, session: str, entry_ids: set[str]) -> None:
        """Also takes that session's ledger entries out of what other sessions were given."""
        with self.database as database:
            self._take_out_of_injections(entry_ids)
            its_own = "FROM transcripts WHERE ? IN (session, parent)"
            for table in ("events", "injections"):
                database.run(f"DELETE FROM {table} WHERE transcript IN (SELECT id {its_own})", session)
            database.run(f"DELETE {its_own}", session)
        self.database.run("VACUUM")

    def erase_given(self, entry_ids: set[str]) -> None:
        """Takes these ledger entries out of what sessions were given."""
        with self.database:
            self._take_out_of_injections(entry_ids)
        self.database.run("VACUUM")

    def _take_out_of_injections(self, entry_ids: set[str]) -> None:
        for row, text in self.database.rows("SELECT rowid, text FROM injections"):
            kept = "\n- ".join(item for item in text.split("\n- ") if item[1:9] not in entry_ids)
            self.database.run("UPDATE injections SET text = ? WHERE rowid = ?", kept, row)

    def erase_copies(self, session: str, fingerprints: set[str]) -> None:
        """Erases a session's records from its forks, and the forks' injections, which quote them."""
        with self.database as database:
            forks = copies.erase(database, fingerprints)
            for transcript in self.transcripts():
                if any(part.id in forks or part.session == session for part, _ in self.lineage(transcript)):
                    database.run("UPDATE injections SET text = '' WHERE transcript = ?", transcript.id)

    def absorb(self, other: History, only: set[int] | None = None) -> None:
        """Copies in the transcripts that only `other` has, or those of them with these ids."""
        with self.database as database:
            for number, *row in other.database.rows(f"SELECT {Transcript.COLUMNS} FROM transcripts"):
                same = "path IS ? AND (path NOT NULL OR (session, active) = (?, ?))"
                theirs = other.by_id(number)
                is_here = self._where(same, row[0], theirs.session, theirs.active)
                if is_here or (only is not None and number not in only):
                    continue
                new = database.run(f"INSERT INTO transcripts VALUES (NULL{', ?' * len(row)})", *row)
                columns = "read, " + CONTENT_COLUMNS
                events = other.database.stream(f"SELECT {columns} FROM events WHERE transcript = ?", number)
                database.run_many(f"INSERT INTO events (transcript, {columns}) VALUES ({new}{', ?' * 11})", events)
                copies.mark(database, new, 0, _END)
                given = other.database.rows("SELECT * FROM injections WHERE transcript = ?", number)
                database.run_many(f"INSERT INTO injections VALUES ({new}, ?, ?, ?, ?)", (i[1:] for i in given))

    def _subagents_edits(self, transcript: Transcript, limit: int) -> list[Event]:
        """A forked subagent's transcript repeats its parent's edits, which are not marked as its own."""
        found: list[Event] = []
        for subagent in self.of_subagents(transcript.session):
            if subagent.has_edits and subagent.id != transcript.id:
                found += map(event_of, self._beside(subagent.id, _END, -1, (Edit.kind,), limit))
        return [edit for edit in found if edit.agent]

    def _size(self) -> int:
        pages = self.database.value("PRAGMA page_count") - self.database.value("PRAGMA freelist_count")
        return int(pages * self.database.value("PRAGMA page_size"))

    def _beside(self, transcript: int, position: int, way: int, kinds: tuple[str, ...], limit: int) -> list[Row]:
        side, order = (">", "ASC") if way > 0 else ("<", "DESC")
        sql = f"""SELECT {EVENT_COLUMNS} FROM events WHERE transcript = ? AND position {side} ?
            AND kind IN ({", ".join("?" * len(kinds))}) ORDER BY position {order} LIMIT ?"""
        return self.database.rows(sql, transcript, position, *kinds, limit)


def _merged_by_time(events: list[Event], others: list[Event]) -> list[Event]:
    """The order of `events` stays, whatever their times say."""
    waiting = sorted(others, key=lambda other: other.time, reverse=True)
    merged: list[Event] = []
    for event in events:
        while waiting and waiting[-1].time < event.time:
            merged.append(waiting.pop())
        merged.append(event)
    return merged + waiting[::-1]
