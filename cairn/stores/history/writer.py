"""Writes one transcript's events to the history."""

from __future__ import annotations

import os
import time

from cairn.base import secrets
from cairn.base.plumbing import clock, files, jsondata
from cairn.base.plumbing.text import well_formed
from cairn.stores.history import copies, schema
from cairn.stores.history.event import STRIDE, Command, Edit, Event, JobEnd, Message, Via
from cairn.stores.history.source import Source, plain_name
from cairn.stores.history.store import History
from cairn.stores.history.transcript import Progress, Transcript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.stores.database import Row
    from cairn.stores.history.batch import Batch

_INTO_EVENTS = f"INTO events (seq, transcript, read, {schema.CONTENT_COLUMNS}) VALUES (?{', ?' * 12})"
_WHOLE_FILE = 1 << 50
# Subagents' edits that a hook reported are in no record, so reading the file again cannot find them.
_FROM_THE_FILE = "NOT (kind = 'edit' AND record = '' AND time = '' AND data != '')"


class EventWriter:
    def __init__(self, history: History, source: Source) -> None:
        self._history, self._database, self._source = history, history.database, source
        self._inherited: set[Row] | None = None

    def begin(self, replaced: Transcript | None, progress: Progress) -> Transcript:
        """Registers the file: as new, as one that has moved, or as the successor of the one that it `replaced`."""
        source, path = self._source, os.fsencode(self._source.path)
        name = well_formed(os.path.splitext(plain_name(source.path))[0][-36:])
        with self._database as database:
            if replaced:
                old_name = f"was:{replaced.id}"
                database.run("UPDATE transcripts SET path = NULL, name = ? WHERE id = ?", old_name, replaced.id)
                progress.again = True
                progress.state["base"] = [old_name, _WHOLE_FILE]
            else:  # the host may have archived the file, or the user imports a copy
                same = "SELECT max(id) FROM transcripts WHERE session = ? AND name = ? AND path NOT NULL"
                database.run(f"UPDATE transcripts SET path = ? WHERE id = ({same})", path, source.session, name)
            row = {
                "path": path,
                "name": name,
                "session": source.session,
                "parent": source.parent,
                "host": source.host,
                "worktree": well_formed(source.worktree),
                "branch": source.branch,
                "edits": bool(replaced and replaced.has_edits),
                "active": files.modified(source.path),
                "progress": _encoded(progress),
            }
            sql = f"INSERT OR IGNORE INTO transcripts (headless, {', '.join(row)}) VALUES (0{', ?' * len(row)})"
            database.run(sql, *row.values())
            begun = self._history.at_path(source.path)
        assert begun
        return begun

    def store(self, transcript: Transcript, batch: Batch) -> int | None:
        """Returns how many events were added, or None if another process was quicker."""
        events = batch.events
        if transcript.progress.again:
            inherited = self._inherited_by(transcript)
            events = [event for event in events if (event.kind, event.text, event.record) not in inherited]
        progress = _encoded(transcript.progress)
        if progress == transcript.stored_progress:
            return 0
        with self._database:
            if not self._update(transcript, progress, events):
                return None
            earlier = self._take_out_earlier_reading(transcript, batch)
            added = self._insert(transcript, events, earlier)
            if batch.may_repeat:
                added -= self._join_queued(transcript, events)
                added -= copies.drop_rewritten(self._database, transcript.id, events)
            self._settle_jobs(transcript, events)
            if events:
                copies.mark(self._database, transcript.id, events[0].position, events[-1].position)
        return max(added, 0)

    def store_progress(self, transcript: Transcript) -> None:
        self._update(transcript, _encoded(transcript.progress), [])

    def _update(self, transcript: Transcript, progress: str, events: list[Event]) -> bool:
        state = transcript.progress.state
        is_new_work = bool(events) and transcript.progress.offset > transcript.progress.reread_until
        values = (
            progress,
            self._source.branch or well_formed(state.get("branch", "")) or transcript.branch,
            bool(state.get("headless")),
            transcript.has_edits or any(isinstance(event, Edit) for event in events),
            self._last_active(transcript, events) if is_new_work else transcript.active,
        )
        sql = """UPDATE transcripts SET progress = ?, branch = ?, headless = ?, edits = ?, active = ?
            WHERE id = ? AND progress = ?"""
        return bool(self._database.run_many(sql, [(*values, transcript.id, transcript.stored_progress)]))

    def _last_active(self, transcript: Transcript, events: list[Event]) -> float:
        modified = files.modified(self._source.path)
        if not self._source.is_past:
            return modified
        times = [clock.parse_iso_or(max(event.time for event in events), 0), transcript.active]
        return max((each for each in times if 0 < each < modified), default=modified)

    def _take_out_earlier_reading(self, transcript: Transcript, batch: Batch) -> dict[Row, Row]:
        """Deletes what an earlier version found in the batch's range. Returns each event's `seq` and `read`."""
        if batch.start >= transcript.progress.reread_until:
            return {}
        where = f"transcript = ? AND position >= ? AND position < ? AND {_FROM_THE_FILE}"
        bounds = (transcript.id, batch.start * STRIDE, batch.end * STRIDE)
        rows = self._database.rows(f"SELECT position, kind, text, seq, read FROM events WHERE {where}", *bounds)
        self._database.run(f"DELETE FROM events WHERE {where}", *bounds)
        return {(position // STRIDE, kind, text): (seq, read) for position, kind, text, seq, read in rows}

    def _insert(self, transcript: Transcript, events: list[Event], earlier: dict[Row, Row]) -> int:
        """An event that was found before keeps its id, and is not kept any longer for being read again."""
        now, found_before = self._now(), len(earlier)
        rows = []
        for event in events:
            seq, read = None, now
            if earlier:
                seq, read = earlier.pop((event.position // STRIDE, event.kind, event.text), (seq, read))
            rows.append((seq, transcript.id, read, *schema.row_of(event)))
        inserted = self._database.run_many("INSERT OR IGNORE " + _INTO_EVENTS, rows) if rows else 0
        return inserted - (found_before - len(earlier))

    def _join_queued(self, transcript: Transcript, events: list[Event]) -> int:
        """A message may be recorded as it leaves the host's queue, and then again with an id and its sender.

        The first keeps its place and takes those from the second, which is deleted. Returns how many were.
        """
        joined = 0
        sql = f"""SELECT {schema.EVENT_COLUMNS} FROM events INDEXED BY events_turns
            WHERE {schema.IS_TURN} AND transcript = ? AND kind = 'user' AND text = ? ORDER BY position"""
        for text in {event.text for event in events if isinstance(event, Message) and event.via == Via.QUEUED}:
            same = list(map(schema.event_of, self._database.rows(sql, transcript.id, text)))
            for first, second in zip(same, same[1:]):
                assert isinstance(first, Message) and isinstance(second, Message)
                if not first.fingerprint and second.record and first.via == second.via == Via.QUEUED:
                    first.fingerprint, first.by_person = second.fingerprint, second.by_person
                    self._database.run("DELETE FROM events WHERE seq = ?", second.seq)
                    update = f"UPDATE events SET ({schema.CONTENT_COLUMNS}) = (?{', ?' * 9}) WHERE seq = ?"
                    self._database.run(update, *schema.row_of(first), first.seq)
                    joined += 1
        return joined

    def _settle_jobs(self, transcript: Transcript, events: list[Event]) -> None:
        """Gives a command its outcome once its end is known too. Either may have been read first."""
        jobs = [well_formed(event.job) for event in events if isinstance(event, (Command, JobEnd)) and event.job]
        sql = f"SELECT {schema.EVENT_COLUMNS} FROM events WHERE transcript = ? AND job = ? AND job != ''"
        for job in dict.fromkeys(jobs):  # in order, since a higher number means a later failure
            stored = map(schema.event_of, self._database.rows(sql, transcript.id, job))
            in_order = sorted(stored, key=lambda event: event.position)
            for command, end in zip(in_order, in_order[1:]):
                if isinstance(command, Command) and command.is_running and isinstance(end, JobEnd):
                    self._settle(command, end)

    def _settle(self, command: Command, end: JobEnd) -> None:
        command.exit_code, command.failure, command.stopped = end.exit_code, end.failure, end.exit_code is None
        seq = None if end.failure else command.seq  # the search index takes up new text only under a new number
        row = (seq, command.transcript, self._now(), *schema.row_of(command))
        self._database.run("INSERT OR REPLACE " + _INTO_EVENTS, *row)

    def _now(self) -> float:
        return max(time.time(), self._source.not_before)

    def _inherited_by(self, transcript: Transcript) -> set[Row]:
        if self._inherited is None:
            sql = "SELECT kind, text, record FROM events WHERE transcript = ?"
            earlier = self._history.lineage(transcript)[1:]
            self._inherited = {row for part, _ in earlier for row in self._database.rows(sql, part.id)}
        return self._inherited


def add_reported_edits(history: History, transcript: Transcript, edits: list[Edit]) -> None:
    """A subagent's, which its parent's transcript does not show. They take places in the last line read."""
    end = transcript.progress.offset * STRIDE
    with history.database as database:
        sql = "SELECT max(position) FROM events WHERE transcript = ? AND position < ?"
        first = max(database.value(sql, transcript.id, end) or 0, end - 16 * STRIDE) + 1
        for edit, position in zip(edits, range(first, end)):
            edit.position = position
            database.run("INSERT " + _INTO_EVENTS, None, transcript.id, time.time(), *schema.row_of(edit))
        database.run("UPDATE transcripts SET edits = 1 WHERE id = ?", transcript.id)


def _encoded(progress: Progress) -> str:
    return jsondata.dumps({**vars(progress), "state": secrets.redact_all(progress.state)})
