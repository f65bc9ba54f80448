"""Erases a session, a project or everything from the ledger, its second copy and the files that were set aside."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from cairn.base.errors import NOTICE, DamagedStoreError
from cairn.base.plumbing import files
from cairn.stores.ledger import schema, seal, transfer
from cairn.stores.ledger.backup import aside, replay
from cairn.stores.ledger.erasure.redaction import ERASED, without_session
from cairn.stores.ledger.schema import BareDatabase
from cairn.stores.ledger.store import Ledger

if TYPE_CHECKING:
    from cairn.stores.ledger.backup.copy import Record

_PATIENCE = 15


def erase_file(path: str) -> None:
    """Every project's rows. An older tool's tables in the same file stay."""
    database = BareDatabase(path, _PATIENCE)
    is_shared = _has_foreign_tables(database)
    # These go first, or a process that came between would rebuild the ledger from them.
    files.remove(path + seal.SEAL, path + seal.COPY, path + seal.GUARDS, *aside.beside(path))
    _remove_drafts(path)
    if is_shared:
        with database:
            for table in schema.TABLES:
                database.run(f"DELETE FROM {table}")
        database.run("VACUUM")
        database.close()
    else:
        database.delete()
    files.remove(path + NOTICE, path + seal.LOCK)


def _has_foreign_tables(database: BareDatabase) -> bool:
    if not os.path.exists(database.path):
        return False
    try:
        tables = database.rows("SELECT name FROM sqlite_master WHERE type = 'table'")
    except DamagedStoreError:
        return False
    return any(not name.startswith(("ledger_", "sqlite_")) for (name,) in tables)


def erase(ledger: Ledger, session: str = "") -> None:
    """One session's rows, or the project's. Both files are rewritten, so no freed page keeps the text."""
    if not ledger.exists and not aside.beside(ledger.database.path):
        return
    with ledger.deleting():
        _remove_drafts(ledger.database.path)
        aside.reduce(ledger.database, lambda records: _spared(records, ledger.project, session))
        remaining = without_session(session, [row for _, row in transfer.rows(ledger)]) if session else []
        transfer.replace(ledger, remaining)


def erase_entries(ledger: Ledger, ids: set[str]) -> None:
    erase_beside(ledger, ids)
    with ledger.deleting():
        transfer.replace(ledger, [row for _, row in transfer.rows(ledger) if ids.isdisjoint((row.id, row.target))])


def erase_beside(ledger: Ledger, names: set[str]) -> None:
    """Takes the sessions and rows of those ids out of the files that were set aside. The ledger stays as it is."""

    def marked(record: Record) -> Record:
        is_named = record["project"] == ledger.project and not names.isdisjoint((record["id"], record["session"]))
        return {**record, "session": ERASED} if is_named else record

    if aside.beside(ledger.database.path):
        with ledger.deleting():
            _remove_drafts(ledger.database.path)
            aside.reduce(ledger.database, lambda records: _spared(list(map(marked, records)), ledger.project, ERASED))


def _spared(records: list[Record], project: str, session: str) -> list[Record]:
    spared = [record for record in records if record["project"] != project]
    if session:
        rows = without_session(session, [replay.row_of(record) for record in records if record["project"] == project])
        spared += [replay.record_of(row, project, seq) for seq, row in enumerate(rows, 1)]
    return spared


def _remove_drafts(path: str) -> None:
    """What a killed repair left."""
    BareDatabase(path + seal.DRAFT, 0).delete()
    files.remove(path + seal.COPY + seal.DRAFT, *files.starting_with(path + seal.GUARDS + "."))
