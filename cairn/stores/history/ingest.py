"""Reads what is new in a transcript into the history.

Without a deadline it reads forwards. With one, a large backlog becomes a gap that is filled from its end, so
that the newest turns are there first and later calls do the rest.
"""

from __future__ import annotations

import os
import time

from cairn.base.plumbing.records import record
from cairn.stores.history import copies, lines, reader
from cairn.stores.history.batch import Batch
from cairn.stores.history.event import TURNS, Command, Edit, Message, Prose, Via
from cairn.stores.history.store import History
from cairn.stores.history.transcript import Progress, Transcript
from cairn.stores.history.writer import EventWriter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import BinaryIO

    from cairn.base.plumbing.jsondata import Json
    from cairn.stores.history.source import Source

BATCH_BYTES = 2 << 20
OVERLAP = 128 << 10  # read past a gap's end, for the results of calls that were made just before it


@record
class Ingested:
    added: int = 0  # events
    malformed: int = 0  # lines
    began_again: bool = False  # it had been read before, and is now read again from its very start


def read(
    history: History, source: Source, deadline: float | None, report: Callable[[int], None] | None = None
) -> Ingested:
    """`report` is told how many bytes each batch covered."""
    if not os.path.isfile(source.path):
        return Ingested()
    with lines.opened(source.path) as file:
        reading = _Reading(history, source, file, deadline)
        batches = 0
        while (covered := reading.step()) is not None:
            batches += bool(covered)  # an unfinished last line covers nothing
            if report:
                report(covered)
            # The first batch may be a single huge line, so a second is read however late it is.
            if deadline is not None and batches > 1 and reading.has_newest and time.monotonic() > deadline:
                break
    return reading.outcome


class _Reading:
    def __init__(self, history: History, source: Source, file: BinaryIO, deadline: float | None) -> None:
        self._history, self._source, self._file, self._deadline = history, source, file, deadline
        self._writer = EventWriter(history, source)
        self._size = os.fstat(file.fileno()).st_size
        self._may_restore = source.restores_pruned
        self.has_newest = False
        self.outcome = Ingested()

    def step(self) -> int | None:
        """Stores one batch in one transaction, and returns the bytes that it covered. None when all is read."""
        transcript = self._transcript()
        progress = transcript.progress
        if progress.is_outdated or self._may_restore:
            self._consider_reading_again(transcript)
        if progress.offset < self._size and not self.has_newest:
            batch = self._read_on(progress)
        elif progress.gaps:
            batch = self._read_gap(progress)
        else:
            self._finish(transcript)
            return None
        if not self._leave_out_withheld(transcript, batch):
            return None
        progress.acting_calls += batch.acting_calls
        progress.actions += sum([isinstance(event, (Command, Edit)) for event in batch.events])
        added = self._writer.store(transcript, batch)
        if added is None:  # another process read this part
            self.has_newest = False
        else:
            self.outcome.added += added
            self.outcome.malformed += batch.malformed
        return batch.end - batch.start

    def _leave_out_withheld(self, transcript: Transcript, batch: Batch) -> bool:
        """Drops the copies of withheld records. False if it must be left to a later call to find out which they are.

        A mark covers all that precedes it, also what was stored before Cairn was switched off. That may be copied.
        """
        fingerprints = {event.fingerprint for event in batch.events} - {""}
        if not (fingerprints and self._source.withheld_among):
            return True
        is_beginning = bool(transcript.progress.reread_until) or not self._history.last(transcript, TURNS)
        withheld = self._source.withheld_among(fingerprints, is_beginning, self._deadline)
        if withheld:
            withheld -= copies.stored(self._history.database, withheld)
            batch.events = [event for event in batch.events if event.fingerprint not in withheld]
        return withheld is not None

    def _read_on(self, progress: Progress) -> Batch:
        start = max(progress.offset, min(self._source.skip, self._size))
        is_backlog = self._deadline is not None and self._size - start > 2 * BATCH_BYTES
        if is_backlog and not self._state_after_a_jump(progress.state).get("in_order"):
            newest = lines.start_before(self._file, self._size - BATCH_BYTES, start)
            if newest > start:
                progress.gaps.append([start, newest])
            start = newest
        if start > progress.offset:
            progress.state = self._state_after_a_jump(progress.state)
        batch = Batch(self._file, self._source.reader(progress.state), start, start + BATCH_BYTES)
        self.has_newest = batch.end >= self._size or batch.end < start + BATCH_BYTES
        progress.offset = batch.end
        progress.check = self._check(batch.end)
        return batch

    def _read_gap(self, progress: Progress) -> Batch:
        floor, end = progress.gaps.pop()
        start = lines.start_before(self._file, end - BATCH_BYTES, floor)
        if start > floor:
            progress.gaps.append([floor, start])
        state = self._source.reader(progress.state).lasting_state()
        batch = Batch(self._file, self._source.reader(state), start, min(end + OVERLAP, progress.offset))
        batch.end = end
        self.has_newest = True
        return batch

    def _state_after_a_jump(self, state: Json) -> Json:
        """Only a file's beginning says whose it is."""
        opening = self._source.reader({})
        Batch(self._file, opening, 0, OVERLAP)
        return {**opening.lasting_state(), **self._source.reader(state).lasting_state()}

    def _consider_reading_again(self, transcript: Transcript) -> None:
        """What was left out before stays out, and so does what was pruned, unless the source restores that."""
        progress = transcript.progress
        floor = min(max(self._source.skip, self._source.withheld), progress.offset)
        first_kept = self._history.first_offset(transcript)
        if first_kept is None:
            first_kept = progress.offset
        was_pruned = first_kept > floor and self._has_turns(floor, first_kept)
        if was_pruned and self._may_restore:
            self._begin_again(progress, floor)
        elif progress.is_outdated:
            self._begin_again(progress, first_kept if was_pruned else floor)
        self._may_restore = False

    def _begin_again(self, progress: Progress, floor: int) -> None:
        progress.reader = reader.VERSION
        progress.reread_until = max(progress.offset, 1)
        progress.gaps = []
        progress.offset = floor
        progress.check = self._check(floor)
        progress.state = self._state_after_a_jump(progress.state) if floor else _only_base(progress.state)
        progress.acting_calls = progress.actions = 0
        self.outcome.began_again = not floor

    def _has_turns(self, start: int, limit: int) -> bool:
        """Whether the range has anything that every version stores."""
        batch = Batch(self._file, self._source.reader({}), start, min(limit, start + BATCH_BYTES))
        return any(
            isinstance(event, Prose) or (isinstance(event, Message) and event.via == Via.TYPED)
            for event in batch.events
        )

    def _finish(self, transcript: Transcript) -> None:
        if transcript.progress.reread_until:
            transcript.progress.reread_until = 0
            self._writer.store_progress(transcript)

    def _transcript(self) -> Transcript:
        """A file that was replaced or cut short starts a new transcript, which continues the old one."""
        known = self._history.at_path(self._source.path)
        if known and self._is_as_read(known):
            return known
        known = self._writer.begin(known, Progress(0, self._check(0), [], {}, reader=reader.VERSION))
        if not self._is_as_read(known):  # it was found under another path, and has changed since
            known = self._writer.begin(known, Progress(0, self._check(0), [], {}, reader=reader.VERSION))
        self._size = os.fstat(self._file.fileno()).st_size
        return known

    def _is_as_read(self, transcript: Transcript) -> bool:
        return transcript.progress.check == self._check(transcript.progress.offset)

    def _check(self, offset: int) -> int:
        return lines.check_before(self._file, offset)


def _only_base(state: Json) -> Json:
    return {"base": state["base"]} if "base" in state else {}
