"""Moves a project's rows out of a ledger and into one. Rows that are there already are skipped."""

from __future__ import annotations

import heapq
import json
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from cairn.stores.ledger import fold, schema
from cairn.stores.ledger.backup import aside
from cairn.stores.ledger.entry import Origin
from cairn.stores.ledger.store import Ledger

if TYPE_CHECKING:
    from cairn.stores.ledger.backup.copy import Record

_BATCH = 200
_ROWS = """SELECT seq, id, kind, target, brief, text, data, worktree, branch, session, host, ts
    FROM ledger_rows WHERE project = ?"""


def rows(ledger: Ledger) -> Iterator[tuple[int, fold.Row]]:
    """In the order of writing, each with its sequence number. Read in batches, so a slow reader blocks no writer."""
    sql = f"{_ROWS} AND seq > ? ORDER BY seq LIMIT ?"
    seq = 0
    while ledger.exists and (batch := ledger.database.rows(sql, ledger.project, seq, _BATCH)):
        for seq, *columns in batch:
            yield seq, _row(*columns)


def rows_about(ledger: Ledger, entry_id: str) -> list[fold.Row]:
    """An entry's own row, and the marks on it."""
    found = ledger.database.rows(f"{_ROWS} AND ? IN (id, target) ORDER BY seq", ledger.project, entry_id)
    return [_row(*columns) for _, *columns in found]


def _row(row_id: str, kind: str, target: str, brief: str, text: str, data: str, *origin: Any) -> fold.Row:
    row = fold.Row(kind, Origin(*origin), text=text, data=json.loads(data), target=target, brief=brief)
    row.id = row_id
    return row


def move(source: Ledger, target: Ledger) -> None:
    """Gives all of one project's rows to another in the same file, after its own. None stays under the old id."""
    if source.project == target.project or not source.exists:
        return

    def relabelled(records: list[Record]) -> list[Record]:
        for record in records:
            if record["project"] == source.project:
                record["project"] = target.project
        return records

    with source.deleting() as database:
        aside.reduce(database, relabelled)
        moved = [row for _, row in rows(source)]
        replace(source, [])
        _append_missing(fold.Tables(database, target.project), moved)


def merge(ledger: Ledger, new: list[fold.Row]) -> int:
    """Like `add`, for rows that may be older than the project's own and must then not outrank them.

    Two separate histories have only their times in common, so those interleave them. Each keeps its own order.
    """
    own = [row for _, row in rows(ledger)]
    own_ids = {row.id for row in own}
    is_separate = not any(row.id in own_ids or row.target in own_ids for row in new)
    if not (own and new and is_separate) or own[-1].origin.ts <= new[0].origin.ts:
        return add(ledger, new)
    with ledger.deleting():
        own = [row for _, row in rows(ledger)]  # again, now that nobody else can write
        entries = replace(ledger, heapq.merge(own, new, key=lambda row: row.origin.ts))
    return entries - sum(not row.target for row in own)


def rename(ledger: Ledger, new_ids: dict[str, str]) -> None:
    with ledger.deleting():
        own = [row for _, row in rows(ledger)]
        for row in own:
            row.id, row.target, row.brief = (new_ids.get(name, name) for name in (row.id, row.target, row.brief))
        replace(ledger, own)


def replace(ledger: Ledger, new: Iterable[fold.Row]) -> int:
    """Call it inside `ledger.deleting()`. Returns how many entries the project then has."""
    for table in schema.TABLES:
        ledger.database.run(f"DELETE FROM {table} WHERE project = ?", ledger.project)
    return add(ledger, new)


def add(ledger: Ledger, new: Iterable[fold.Row]) -> int:
    """All or nothing. Returns how many entries were added."""
    with ledger.database:
        return _append_missing(fold.Tables(ledger.database, ledger.project), new)


def _append_missing(tables: fold.Tables, new: Iterable[fold.Row]) -> int:
    added = 0
    renamed: dict[str, str] = {}
    for row in new:
        # Ids are short, so two large ledgers may have given one to different entries.
        while not row.target and (other := tables.entry(renamed.get(row.id, row.id))) and other.text != row.text:
            renamed[row.id] = fold.derived_id(other.id + row.text)
        row.id = renamed.get(row.id, row.id)
        row.target = renamed.get(row.target, row.target)
        row.brief = renamed.get(row.brief, row.brief)
        if not tables.has_row(row.id):
            tables.append(row)
            if not row.target:
                added += 1
    return added
