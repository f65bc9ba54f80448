"""Compares a ledger with its second copy, and changes neither."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import zip_longest

from cairn.base.errors import DamagedStoreError
from cairn.base.plumbing import files
from cairn.stores.database import IN_MEMORY
from cairn.stores.ledger import schema, seal
from cairn.stores.ledger.backup import copy, replay
from cairn.stores.ledger.schema import BareDatabase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.stores.ledger.backup.copy import Record


class Comparison:
    """Where the ledger is damaged, the other findings are incomplete."""

    def __init__(self, path: str, patience: float) -> None:
        self.ledger_is_damaged = False
        self.copy_is_damaged = False
        self.rows_differ = False
        self._path = path
        self._sealed_seq = seal.last_seq(path)
        if not files.size_of(path):  # opening it would make it a sound, empty ledger
            self.ledger_is_damaged = bool(self._sealed_seq) or any(copy.read(path + seal.COPY))
            return
        with closing(BareDatabase(path, patience)) as database:
            try:
                database.run("BEGIN")
                self.ledger_is_damaged = not self._is_sound(database)
            except (DamagedStoreError, ValueError, MemoryError):
                self.ledger_is_damaged = True

    def _is_sound(self, database: BareDatabase) -> bool:
        if database.rows("PRAGMA integrity_check(1)") != [("ok",)]:
            return False
        deletable_seq = _last_deletable_seq(database)
        for stored, copied in _pairs(copy.records_after(database, 0), self._copied()):
            if stored == copied:
                continue
            self.rows_differ = True
            if copied and (stored or copied["seq"] > deletable_seq):
                return False  # a copied line has a checksum, so it is the one to believe
            if stored and stored["seq"] <= self._sealed_seq:
                self.copy_is_damaged = True
        # The slowest check is spared where a killed writer's rows explain why the seal broke.
        return self.rows_differ or _derived_tables_fit(database)

    def _copied(self) -> Iterator[Record]:
        previous = 0
        for record in copy.read(self._path + seal.COPY):
            if record is None or record["seq"] <= previous:
                self.copy_is_damaged = True
            else:
                previous = record["seq"]
                yield record


def _last_deletable_seq(database: BareDatabase) -> int:
    """Rows up to this number were in this very file, so if it is sound and lacks one, `forget` deleted it."""
    return database.value("SELECT CAST(seq AS INTEGER) FROM sqlite_sequence WHERE name = 'ledger_rows'") or 0


def _pairs(left: Iterable[Record], right: Iterable[Record]) -> Iterator[tuple[Record | None, Record | None]]:
    """Matches two ascending series of records by their numbers."""
    others = iter(right)
    other = next(others, None)
    for record in left:
        while other and other["seq"] < record["seq"]:
            yield None, other
            other = next(others, None)
        if other and other["seq"] == record["seq"]:
            yield record, other
            other = next(others, None)
        else:
            yield record, None
    while other:
        yield None, other
        other = next(others, None)


def _derived_tables_fit(database: BareDatabase) -> bool:
    with closing(BareDatabase(IN_MEMORY, 0)) as expected:
        replay.into(expected, copy.records_after(database, 0))
        for table in schema.DERIVED_TABLES:
            sql = f"SELECT * FROM {table} ORDER BY 1, 2"
            if any(found != wanted for found, wanted in zip_longest(database.stream(sql), expected.stream(sql))):
                return False
    return True
