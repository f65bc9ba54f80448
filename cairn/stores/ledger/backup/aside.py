"""The damaged files that were set aside beside a ledger. Nothing can be cut out of one, so erasing replaces it."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from cairn.base.plumbing import files
from cairn.stores.database import Database
from cairn.stores.ledger import seal
from cairn.stores.ledger.backup import copy, salvage

if TYPE_CHECKING:
    from cairn.stores.ledger.backup.copy import Record


def beside(path: str) -> list[str]:
    found = files.starting_with(path + seal.DAMAGED) + files.starting_with(path + seal.SALVAGED)
    return [file for file in found if os.path.isfile(file)]


def reduce(database: Database, revise: Callable[[list[Record]], list[Record]]) -> None:
    """Keeps, in a file that `import` reads, only the rows that the ledger lacks, as `revise` leaves them.

    A file that also holds an older tool's tables stays as it is.
    """
    paths = [path for path in beside(database.path) if not salvage.has_legacy_tables(path)]
    if not paths:
        return
    known = {key for record in copy.records_after(database, 0) for key in _keys(record)}
    for path in paths:
        kept = revise([record for record in salvage.records_in(path) if known.isdisjoint(_keys(record))])
        if kept:
            copy.replace(f"{database.path}{seal.SALVAGED}{os.urandom(4).hex()}.jsonl", kept)
        files.remove(path)


def _keys(record: Record) -> list[tuple[object, ...]]:
    """Two ways to know a row again, as damage may have changed either its id or its text."""
    return [(record["project"], record["id"]), (record["ts"], record["kind"], record["target"], record["text"])]
