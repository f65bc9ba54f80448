"""The only code that deletes from a ledger."""

from __future__ import annotations

import os

from cairn.errors import DamagedStoreError
from cairn.ledger.store import Ledger
from cairn.support import files


def erase_file(path: str) -> None:
    """Every project's rows, and any damaged copies. An older tool's tables in the same file stay."""
    database = Ledger(path, "", 15).database
    try:
        tables = database.rows("SELECT name FROM sqlite_master WHERE type = 'table'") if os.path.exists(path) else []
    except DamagedStoreError:
        tables = []
    if any(not name.startswith(("ledger_", "sqlite_")) for (name,) in tables):
        with database:
            for table in ("rows", "status", "holds", "tally"):
                database.run(f"DELETE FROM ledger_{table}")
        database.run("VACUUM")
        database.close()
    else:
        database.delete()
    folder, name = os.path.split(path)
    leftovers = [other for other in files.names_in(folder) if other.startswith((name + ".corrupt-", name + ".lock"))]
    files.remove(*(os.path.join(folder, other) for other in leftovers))
