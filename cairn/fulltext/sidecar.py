"""A store's search index, in a file of its own that is brought up to date when somebody searches.

Hooks therefore pay nothing for indexing, and erasing the file erases every trace of the text in it.
"""

from __future__ import annotations

from cairn.errors import DamagedStoreError, StoreError
from cairn.fulltext.table import TermTable
from cairn.support.database import IN_MEMORY, Database

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Protocol, TypeVar

    Result = TypeVar("Result")

    class Source(Protocol):
        def witness(self, row: int) -> str:
            """Something that differs if the store was replaced since it had this row."""

        def documents_after(self, row: int, limit: int) -> list[tuple[int, str, str]]: ...

        def first_row(self) -> int: ...


_MIGRATIONS = [["CREATE TABLE progress (first INTEGER, last INTEGER, witness TEXT, total INTEGER)"]]
_BATCH = 5000


class Sidecar:
    def __init__(self, path: str, source: Source, patience: float) -> None:
        self._path, self._source, self._patience = path, source, patience

    def consult(self, question: Callable[[TermTable, int], Result]) -> Result:
        """`question` gets the table and its number of rows. Where the file cannot be written, memory serves."""
        try:
            try:
                return self._ask(self._path, question)
            except DamagedStoreError:
                return self._ask(self._path, question)
        except StoreError:
            return self._ask(IN_MEMORY, question)

    def _ask(self, path: str, question: Callable[[TermTable, int], Result]) -> Result:
        database = Database(path, _MIGRATIONS, self._patience, derived=True)
        try:
            return question(TermTable(database), self._catch_up(database))
        finally:
            database.close()

    def _catch_up(self, database: Database) -> int:
        """Returns the number of rows. A batch is one transaction, so an interruption loses little."""
        table, source = TermTable(database), self._source
        while True:
            progress = database.rows("SELECT * FROM progress")
            first, last, witness, total = progress[0] if progress else (0, 0, "", 0)
            replaced, oldest = bool(last) and source.witness(last) != witness, source.first_row()
            new = source.documents_after(0 if replaced else last, _BATCH)
            if progress and not new and not replaced and oldest <= first:
                return int(total)
            with database:
                if database.rows("SELECT * FROM progress") != progress:
                    continue  # another process did this batch
                table.create()
                if last and (replaced or oldest > first):
                    table.remove(0, last if replaced else oldest - 1)
                    total = database.value("SELECT count(*) FROM terms")
                table.add(documents := [document for document in new if document[1] or document[2]])
                last = new[-1][0] if new else 0 if replaced else last
                database.run("DELETE FROM progress")
                database.run(
                    "INSERT INTO progress VALUES (?, ?, ?, ?)",
                    oldest,
                    last,
                    source.witness(last),
                    total + len(documents),
                )


def drop_before(path: str, row: int, *, hurried: bool) -> None:
    """Text that the store has pruned must leave the index too. If that is slow or fails, all of it goes."""
    database = Database(path, _MIGRATIONS, 0.1, derived=True)
    try:
        if not hurried or row - database.value("SELECT coalesce(max(first), 0) FROM progress") < 2000:
            database.run("PRAGMA secure_delete = ON")
            with database:
                TermTable(database).remove(0, row - 1)
                database.run("UPDATE progress SET first = ?, total = (SELECT count(*) FROM terms)", row)
            return database.close()
    except StoreError:
        pass
    database.delete()
