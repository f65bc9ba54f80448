"""Records that stand twice: a fork's copies of its parent's, and those that a host writes again into one file.

Both have the fingerprint of the first. A fork's copy is kept, as part of its conversation, and marked.
"""

from __future__ import annotations

from cairn.stores.database import Database
from cairn.stores.history.event import STRIDE, Event
from cairn.stores.history.schema import FINGERPRINT

_HOLDERS = f"events INDEXED BY events_by_fingerprint WHERE {FINGERPRINT} = "
_ORIGINAL = f"""(SELECT min(seq) FROM events other INDEXED BY events_by_fingerprint
    WHERE {FINGERPRINT} = coalesce(events.fingerprint, events.record) AND kind = events.kind AND text = events.text
    AND transcript != events.transcript AND seq < events.seq)"""


def mark(database: Database, transcript: int, first: int, last: int) -> None:
    """Points each copy between those positions to the event that was read first."""
    where = f"transcript = ? AND position BETWEEN ? AND ? AND {FINGERPRINT} != '' AND {_ORIGINAL}"
    database.run(f"UPDATE events SET original = {_ORIGINAL} WHERE {where}", transcript, first, last)


def drop_rewritten(database: Database, transcript: int, events: list[Event]) -> int:
    """Keeps each of these events' records only at its first place, whichever was read first. Returns how many went."""
    fingerprints = {event.fingerprint for event in events} - {""}
    own = f"{_HOLDERS}?1 AND transcript = ?2"
    sql = f"DELETE FROM {own} AND position / {STRIDE} > (SELECT min(position) / {STRIDE} FROM {own})"
    return database.run_many(sql, [(fingerprint, transcript) for fingerprint in fingerprints]) if fingerprints else 0


def stored(database: Database, fingerprints: set[str]) -> set[str]:
    return {each for each in fingerprints if database.value(f"SELECT 1 FROM {_HOLDERS}?", each)}


def originals_in(database: Database, transcript: int) -> set[str]:
    """The fingerprints of what is stored of a transcript, without its copies."""
    sql = f"SELECT {FINGERPRINT} FROM events WHERE transcript = ? AND original IS NULL"
    return {fingerprint for (fingerprint,) in database.rows(sql, transcript)} - {""}


def erase(database: Database, fingerprints: set[str]) -> set[int]:
    """Deletes these records wherever they stand. Returns the transcripts that had any."""
    found = {row[0] for each in fingerprints for row in database.rows(f"SELECT transcript FROM {_HOLDERS}?", each)}
    database.run_many(f"DELETE FROM {_HOLDERS}?", [(each,) for each in fingerprints])
    return found
