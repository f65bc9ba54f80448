"""The ledger's SQLite file, kept in step with its second copy.

A write is committed first and copied afterwards, so the copy never holds a row that was rolled back. If the writer
dies in between, the seal is broken, and the next process to open the ledger completes the copy.
"""

from __future__ import annotations

import os

from cairn.base import errors
from cairn.base.errors import DamagedStoreError, LockedStoreError, StoreError
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.stores.database import Database
from cairn.stores.ledger import seal
from cairn.stores.ledger.rules import guards
from cairn.stores.ledger.schema import BareDatabase

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

    from cairn.stores.database import Row


class LedgerDatabase(BareDatabase):
    """A lock file is held from a transaction's start until its rows are copied, and during a repair."""

    def __init__(self, path: str, patience: float) -> None:
        super().__init__(path, patience)
        self._lock: files.Lock | None = None
        self._was_sealed = False
        self._copied_seq = 0
        self._deletes = False
        self._stand_in: Database | None = None  # the repaired ledger, in memory, where the disk takes no repair

    @property
    def exists(self) -> bool:
        return os.path.exists(self.path) or os.path.exists(self.path + seal.COPY)

    def rows(self, sql: str, *parameters: object) -> list[Row]:
        try:
            return super().rows(sql, *parameters)
        except DamagedStoreError:
            if self._depth:
                raise
            return super().rows(sql, *parameters)

    def deleting(self) -> LedgerDatabase:
        """`with database.deleting():` is a transaction after which both files are rewritten."""
        self.verify()  # the copy will be made from the ledger, so unnoticed damage would spread
        self._deletes = True
        return self

    def verify(self) -> bool:
        """Compares both copies whatever the seal says. Returns whether the ledger had to be rebuilt."""
        return self._reconcile(even_if_sealed=True)

    def close(self) -> None:
        super().close()
        self._stand_in = None

    def __enter__(self) -> LedgerDatabase:
        if self._depth:
            super().__enter__()
            return self
        try:
            self._acquire()
        except OSError as error:
            raise self._unusable(error) from error
        try:
            self._begin()
        except BaseException:
            self._release()
            raise
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        try:
            super().__exit__(failure, *details)
            if failure is None and not self._depth:
                self._copy_changes()
        finally:
            if not self._depth:
                self._deletes = False
                self._release()

    def _begin(self) -> None:
        self.close()  # another process may have replaced the file
        self.run("BEGIN IMMEDIATE")
        self._depth = 1
        try:
            if self._stand_in:
                raise self._unusable(OSError(tr("it is corrupt, and cannot be rebuilt on this disk")))
            self._copied_seq = self.last_seq()
        except BaseException:
            self._depth = 0
            self.close()
            raise
        self._was_sealed = seal.holds(self.path)

    def _copy_changes(self) -> None:
        from cairn.stores.ledger.backup import copy

        guards.refresh(self)
        if self._deletes:
            self.run("VACUUM")
        try:
            if self._deletes:
                copy.replace(self.path + seal.COPY, copy.records_after(self, 0))
                seal.renew(self.path, self.last_seq())
            elif not self._was_sealed:
                self._copy_everything()
            elif not seal.holds(self.path):
                copy.append(self.path + seal.COPY, copy.records_after(self, self._copied_seq))
                seal.renew(self.path, self.last_seq())
        except (OSError, StoreError) as error:
            if self._deletes:
                raise
            complaint = tr(
                "The ledger is stored, but its second copy could not be written ({error}). Cairn will try again.",
                error=error,
            )
            errors.leave_notice(self.path, complaint)

    def _copy_everything(self) -> None:
        from cairn.stores.ledger.backup import repair

        self.close()
        repair.reconcile(self.path, self._patience)

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None and not seal.holds(self.path):
            self._reconcile(even_if_sealed=False)
        return super()._connect()

    def _reconcile(self, *, even_if_sealed: bool) -> bool:
        from cairn.stores.ledger.backup import repair

        self.close()
        is_ours = self._lock is None
        try:
            if is_ours:
                self._acquire()
            if seal.holds(self.path) and not even_if_sealed:
                return False  # we had come upon a writer at work
            return repair.reconcile(self.path, self._patience)
        except LockedStoreError:
            raise
        except (OSError, StoreError):
            return self._do_without_writing(even_if_sealed)
        finally:
            if is_ours:
                self._release()

    def _do_without_writing(self, suspect_damage: bool) -> bool:
        """In a read-only home or on a full disk, a sound ledger is used as it is, and a damaged one from memory."""
        from cairn.stores.ledger.backup import repair

        if suspect_damage or os.path.exists(self.path + seal.COPY):
            self._stand_in = repair.stand_in(self.path, self._patience)
        if self._stand_in:
            self._connection = self._stand_in._connect()
        return self._stand_in is not None

    def _explain(self, error: Exception) -> StoreError:
        explained = super()._explain(error)
        if not isinstance(explained, DamagedStoreError):
            return explained
        if not self.verify():
            return self._unusable(error)
        return DamagedStoreError(tr("{path} was corrupt and has been rebuilt. Try again.", path=self.path))

    def _acquire(self) -> None:
        lock = files.Lock(self.path + seal.LOCK, self._patience)
        try:
            lock.__enter__()
        except TimeoutError as error:
            raise self._locked() from error
        self._lock = lock

    def _release(self) -> None:
        if self._lock:
            self._lock.__exit__()
            self._lock = None
