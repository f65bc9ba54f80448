"""Moves a project's rows out of a ledger and into one. Rows that are there already are skipped."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from cairn.ledger import fold
from cairn.ledger.entry import Origin
from cairn.ledger.store import Ledger
from cairn.support import fastjson


def rows(ledger: Ledger) -> Iterator[tuple[int, fold.Row]]:
    """In the order of writing, each with its sequence number."""
    sql = """SELECT seq, id, kind, target, brief, text, data, worktree, branch, session, host, ts
        FROM ledger_rows WHERE project = ? ORDER BY seq"""
    found = ledger.database.rows(sql, ledger.project) if ledger.exists else []
    for seq, row_id, kind, target, brief, text, data, *origin in found:
        row = fold.Row(kind, Origin(*origin), text=text, data=fastjson.loads(data), target=target, brief=brief)
        row.id = row_id
        yield seq, row


def add(ledger: Ledger, new: Iterable[fold.Row]) -> int:
    """All or nothing. Returns how many entries were added."""
    added, renamed = 0, {"": ""}
    with ledger.database:
        for row in new:
            # Ids are short, so two large ledgers may have given one to different entries.
            while not row.target and (other := ledger.get(renamed.get(row.id, row.id))) and other.text != row.text:
                renamed[row.id] = fold.derived_id(other.id + row.text)
            row.id, row.target, row.brief = (renamed.get(name, name) for name in (row.id, row.target, row.brief))
            if not fold.has_row(ledger, row.id):
                fold.append(ledger, row)
                added += not row.target
    return added
