"""A store's search index, in a file of its own that is brought up to date when somebody searches.

Hooks therefore pay nothing for indexing, and erasing the file erases every trace of the text in it.
"""

from __future__ import annotations

from cairn.base.errors import DamagedStoreError, StoreError
from cairn.base.plumbing.records import record
from cairn.stores.database import IN_MEMORY, Database
from cairn.stores.fulltext.table import TermTable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Protocol, TypeVar

    Result = TypeVar("Result")

    class Source(Protocol):
        def witness(self, row: int) -> str:
            """Something that differs if the store was replaced since it had this row."""

        def documents_after(self, row: int, limit: int) -> list[tuple[int, str, str]]: ...


_REBUILD = ["DROP TABLE IF EXISTS terms", "DELETE FROM progress"]  # append it when terms or documents change
_MIGRATIONS = [["CREATE TABLE progress (first INTEGER, last INTEGER, witness TEXT, total INTEGER)"], _REBUILD]
_BATCH = 5000


@record
class _Progress:
    """The store's rows from `first` to `last` are indexed, and `total` of them have text."""

    first: int = 0
    last: int = 0
    witness: str = ""  # the source's witness for `last`
    total: int = 0


class Sidecar:
    def __init__(self, path: str, source: Source, patience: float) -> None:
        self._path = path
        self._source = source
        self._patience = patience

    def consult(self, question: Callable[[TermTable, int], Result]) -> Result:
        """`question` gets the table and its number of rows. An unwritable index is built in memory."""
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
        while True:
            stored = database.rows("SELECT * FROM progress")
            progress = _Progress(*stored[0]) if stored else _Progress()
            replaced = bool(progress.last) and self._source.witness(progress.last) != progress.witness
            new = self._source.documents_after(0 if replaced else progress.last, _BATCH)
            if stored and not new and not replaced:
                return progress.total
            with database:
                if database.rows("SELECT * FROM progress") != stored:
                    continue  # another process did this batch
                TermTable(database).create()
                if replaced:
                    TermTable(database).remove(0, progress.last)
                    progress = _Progress()
                self._add(database, progress, new)

    def _add(self, database: Database, progress: _Progress, new: list[tuple[int, str, str]]) -> None:
        """Indexes a batch and stores the progress."""
        with_text = [(row, title, body) for row, title, body in new if title or body]
        TermTable(database).add(with_text)
        last = new[-1][0] if new else progress.last
        total = progress.total + len(with_text)
        database.run("DELETE FROM progress")
        database.run(
            "INSERT INTO progress VALUES (?, ?, ?, ?)", progress.first, last, self._source.witness(last), total
        )
