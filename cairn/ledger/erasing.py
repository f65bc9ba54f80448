"""The only code that deletes from a ledger."""

from __future__ import annotations

import os

from cairn.errors import DamagedStoreError
from cairn.ledger import transfer
from cairn.ledger.entry import Origin
from cairn.ledger.fold import CLOSING_MARKS, Row
from cairn.ledger.store import Ledger
from cairn.support import files

_TABLES = ("ledger_rows", "ledger_status", "ledger_holds", "ledger_tally")


def erase_file(path: str) -> None:
    """Every project's rows, and any damaged copies. An older tool's tables in the same file stay."""
    database = Ledger(path, "", 15).database
    try:
        tables = database.rows("SELECT name FROM sqlite_master WHERE type = 'table'") if os.path.exists(path) else []
    except DamagedStoreError:
        tables = []
    if any(not name.startswith(("ledger_", "sqlite_")) for (name,) in tables):
        with database:
            for table in _TABLES:
                database.run(f"DELETE FROM {table}")
        database.run("VACUUM")
        database.close()
    else:
        database.delete()
    files.remove(*files.starting_with(path + ".corrupt-"), path + ".lock")


def erase(ledger: Ledger, session: str = "") -> None:
    """One session's rows, or the project's. The file is rewritten, so no freed page keeps the text."""
    if not ledger.exists:
        return
    with ledger.database as database:
        remaining = _without(session, [row for _, row in transfer.rows(ledger)]) if session else []
        for table in _TABLES:
            database.run(f"DELETE FROM {table} WHERE project = ?", ledger.project)
        transfer.add(ledger, remaining)
    database.run("VACUUM")


def _without(session: str, rows: list[Row]) -> list[Row]:
    """What another session restated becomes that one's. What this one closed stays closed, anonymously."""
    its_own = {row.id: row for row in rows if row.origin.session == session and not row.target}
    remaining = []
    for row in rows:
        if row.origin.session != session and row.kind == "restate" and row.target in its_own:
            entry = its_own.pop(row.target)
            entry.origin, entry.brief = row.origin, row.brief
            remaining += [entry, row]
        elif row.origin.session == session and row.kind in CLOSING_MARKS and row.target not in its_own:
            row.origin, row.brief, row.data = Origin("", "", "", "", row.origin.ts), "", {}
            remaining.append(row)
        elif row.origin.session != session and row.target not in its_own:
            remaining.append(row)
    return remaining
