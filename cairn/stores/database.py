"""One way to open SQLite: private file, rollback journal, migrations, and errors that name their cause."""

from __future__ import annotations

import os
import sqlite3
import time

from cairn.base.errors import CairnError, DamagedStoreError, LockedStoreError, StoreError
from cairn.base.i18n import tr
from cairn.base.plumbing import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any

    Row = tuple[Any, ...]

IN_MEMORY = ":memory:"


class Database:
    """`with database:` is one write transaction; these nest.

    `migrations[n]` holds the statements that lead from `user_version` n to n + 1. A damaged file is renamed,
    or deleted if it is `derived`, and the next use starts a fresh one.
    """

    def __init__(
        self, path: str, migrations: Sequence[Sequence[str]], patience: float, *, derived: bool = False
    ) -> None:
        self.path = path
        self._migrations = migrations
        self._patience = patience
        self._derived = derived
        self._connection: sqlite3.Connection | None = None
        self._inode = self._depth = 0

    @property
    def exists(self) -> bool:
        return self.path == IN_MEMORY or os.path.exists(self.path)

    def rows(self, sql: str, *parameters: object) -> list[Row]:
        try:
            return self._connect().execute(sql, parameters).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error

    def stream(self, sql: str, *parameters: object) -> Iterator[Row]:
        try:
            yield from self._connect().execute(sql, parameters)
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error

    def value(self, sql: str, *parameters: object) -> Any:
        found = self.rows(sql, *parameters)
        return found[0][0] if found else None

    def run(self, sql: str, *parameters: object) -> int:
        """Returns the id of the row that was inserted last."""
        try:
            return self._connect().execute(sql, parameters).lastrowid or 0
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error

    def run_many(self, sql: str, parameters: Iterable[Sequence[object]]) -> int:
        """Returns how many rows changed."""
        try:
            return self._connect().executemany(sql, parameters).rowcount
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error

    def __enter__(self) -> Database:
        if not self._depth:
            self.run("BEGIN IMMEDIATE")
        self._depth += 1
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        self._depth -= 1
        if self._depth or not self._connection:
            return
        try:
            if failure is None:
                self.run("COMMIT")
        finally:
            if self._connection:
                self._connection.rollback()

    def copy_into(self, other: Database) -> None:
        try:
            self._connect().backup(other._connect())
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def delete(self) -> None:
        self.close()
        files.remove(self.path, self.path + "-journal", self.path + "-wal", self.path + "-shm")

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            if self.path != IN_MEMORY:
                self._create()
            self._connection = sqlite3.connect(self.path, timeout=self._patience, isolation_level=None)
            try:
                if self._derived:
                    self._connection.execute("PRAGMA synchronous = OFF")  # at worst it is rebuilt
                    self._connection.execute("PRAGMA cache_size = -100000")  # kB; only a rebuild fills it
                self._connection = self._migrated(self._connection)
            except BaseException:
                self.close()
                raise
        return self._connection

    def _create(self) -> None:
        try:
            if not os.path.exists(self.path):
                files.make_parent(self.path)
                os.close(os.open(self.path, os.O_WRONLY | os.O_CREAT, 0o600))
            self._inode = os.stat(self.path).st_ino
        except OSError as error:
            raise self._unusable(error) from error

    def _migrated(self, connection: sqlite3.Connection) -> sqlite3.Connection:
        """A file in an earlier format that may only be read, as in a host's sandbox, is read from memory."""
        try:
            self._migrate(connection)
            return connection
        except sqlite3.OperationalError as error:
            connection.rollback()
            if "readonly" not in str(error) or self._derived:
                raise
        copy = sqlite3.connect(IN_MEMORY, isolation_level=None)
        connection.backup(copy)
        connection.close()
        self._migrate(copy)
        copy.execute("PRAGMA query_only = ON")
        return copy

    def _migrate(self, connection: sqlite3.Connection) -> None:
        def version() -> int:
            found: int = connection.execute("PRAGMA user_version").fetchone()[0]
            if found > len(self._migrations):
                if self._derived:
                    raise sqlite3.DatabaseError("malformed: not in this version's format")
                raise CairnError(tr("{path} was written by a newer Cairn. Update this one.", path=self.path))
            return found

        if version() == len(self._migrations):
            return
        # An older tool may have left this file in WAL mode, which Codex's sandbox cannot read.
        if connection.execute("PRAGMA journal_mode").fetchone()[0] == "wal":
            connection.execute("PRAGMA journal_mode = DELETE")
        connection.execute("BEGIN IMMEDIATE")
        for step in self._migrations[version() :]:  # asked again: another process may have won the race
            for statement in step:
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(self._migrations)}")
        connection.execute("COMMIT")
        if connection is self._connection and self.path != IN_MEMORY:
            os.chmod(self.path, 0o600)

    def _explain(self, error: Exception) -> StoreError:
        said = str(error)
        if "locked" in said:
            return self._locked()
        foreign = self._derived and any(sign in said for sign in ("no such", "already exists", "no column", "vtable"))
        if "no such module" in said and self._depth:
            return self._unusable(error)  # we are creating the file, so it is this SQLite that lacks something
        if not (foreign or "malformed" in said or "not a database" in said):
            return self._unusable(error)
        try:
            aside = self._discard()
        except OSError:
            return self._unusable(error)
        if self._derived:
            return DamagedStoreError(tr("{path} was corrupt and will be rebuilt. Try again.", path=self.path))
        return DamagedStoreError(
            tr("{path} is corrupt ({error}). It was set aside as {aside}.", path=self.path, error=error, aside=aside)
        )

    def _locked(self) -> StoreError:
        return LockedStoreError(tr("{path} is locked by another process. Try again.", path=self.path))

    def _unusable(self, error: Exception) -> StoreError:
        return StoreError(
            tr("Cannot use {path}: {error}. Check its permissions and the free space.", path=self.path, error=error)
        )

    def _discard(self) -> str:
        self.close()
        aside = f"{self.path}.corrupt-{int(time.time())}-{self._inode}"
        with files.Lock(self.path + ".lock"):
            if not os.path.exists(self.path) or os.stat(self.path).st_ino != self._inode:
                return aside  # another process saw the damage first
            if self._derived:
                self.delete()
            else:
                for suffix in ("-journal", ""):
                    if os.path.exists(self.path + suffix):
                        os.rename(self.path + suffix, aside + suffix)
        return aside
