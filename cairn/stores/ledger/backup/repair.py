"""Brings a ledger and its second copy back into agreement. The caller holds the ledger's lock."""

from __future__ import annotations

import os
import time
from contextlib import closing

from cairn.base.errors import leave_notice
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.stores.database import IN_MEMORY
from cairn.stores.ledger import seal
from cairn.stores.ledger.backup import copy, replay
from cairn.stores.ledger.backup.comparison import Comparison
from cairn.stores.ledger.rules import guards
from cairn.stores.ledger.schema import BareDatabase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.stores.ledger.backup.copy import Record


def reconcile(path: str, patience: float) -> bool:
    """Returns whether the ledger had to be rebuilt."""
    if not os.path.exists(path + seal.COPY) and not files.size_of(path) and not seal.last_seq(path):
        if os.path.exists(path):
            leave_notice(
                path, tr("{path} was empty and had no second copy, so Cairn has started a new ledger.", path=path)
            )
        copy.replace(path + seal.COPY, [])  # first, so that a start that is cut short is not taken for the above
    comparison = Comparison(path, patience)
    if comparison.ledger_is_damaged:
        _rebuild(path)
        return True
    with closing(BareDatabase(path, patience)) as database:
        if comparison.copy_is_damaged or comparison.rows_differ or not seal.holds(path):
            copy.replace(path + seal.COPY, copy.records_after(database, 0))
        if comparison.copy_is_damaged:
            leave_notice(path, tr("{path} was damaged, and was written again from the ledger.", path=path + seal.COPY))
        guards.refresh(database)
        seal.renew(path, database.last_seq())
    return False


def stand_in(path: str, patience: float) -> BareDatabase | None:
    """The rebuilt ledger in memory, or None if the file is sound."""
    if not Comparison(path, patience).ledger_is_damaged:
        return None
    database = BareDatabase(IN_MEMORY, 0)
    replay.into(database, _Remains(path).records)
    leave_notice(
        path, tr("{path} is corrupt and cannot be rebuilt on this disk. Cairn reads its second copy.", path=path)
    )
    return database


class _Remains:
    """Every row that can be read from either file, in the order of writing."""

    def __init__(self, path: str) -> None:
        from cairn.stores.ledger.backup import salvage

        lines = list(copy.read(path + seal.COPY))
        copied = {record["seq"]: record for record in lines if record}
        is_complete = bool(copied) and max(copied) >= seal.last_seq(path)
        self.copy_is_whole = is_complete and None not in lines
        self.records = _merged(copied, salvage.from_pages(path))


def _merged(copied: dict[int, Record], salvaged: list[Record]) -> list[Record]:
    """Adds the salvaged rows that the copy lacks."""
    ids = {(record["project"], record["id"]) for record in copied.values()}
    by_number = {record["seq"]: record for record in salvaged if (record["project"], record["id"]) not in ids} | copied
    return list({(record["project"], record["id"]): record for _, record in sorted(by_number.items())}.values())


def _rebuild(path: str) -> None:
    """Wherever this is cut short, the next attempt finds every row again."""
    remains = _Remains(path)
    aside = f"{path}{seal.DAMAGED}{int(time.time())}-{os.urandom(3).hex()}"
    draft = BareDatabase(path + seal.DRAFT, 0)
    draft.delete()
    try:
        replay.into(draft, remains.records)
        last_seq = draft.last_seq()
        draft.close()
        if not remains.copy_is_whole and files.size_of(path + seal.COPY) > len(copy.HEADER):
            import shutil

            shutil.copy(path + seal.COPY, aside + seal.COPY)
        copy.replace(path + seal.COPY, remains.records)
        leave_notice(path, _notice(path, aside, remains))
        if files.size_of(path):
            os.rename(path, aside)
        for suffix in ("-journal", "-wal", "-shm"):
            if os.path.exists(path + suffix):
                os.rename(path + suffix, aside + suffix)
        os.replace(draft.path, path)
    finally:
        draft.delete()
    with closing(BareDatabase(path, 0)) as rebuilt:
        guards.refresh(rebuilt)
    seal.renew(path, last_seq)


def _notice(path: str, aside: str, remains: _Remains) -> str:
    if remains.copy_is_whole:
        notice = tr("{path} was corrupt or missing, and was rebuilt from its second copy.", path=path)
    else:
        notice = tr(
            "{path} was corrupt or missing, and had no whole second copy. Entries may be lost. Rows saved: {n}.",
            path=path,
            n=len(remains.records),
        )
    if files.size_of(path):
        notice += " " + tr("The damaged file was set aside as {aside}.", aside=aside)
    return notice
