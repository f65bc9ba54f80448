"""A table of terms: FTS5 where SQLite has it, and otherwise a plain table that is scanned."""

from __future__ import annotations

from cairn.base.errors import DamagedStoreError, StoreError
from cairn.stores.database import Database
from cairn.stores.fulltext import stemmer, terms
from cairn.stores.fulltext.query import Spelling, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

FEW = 10  # a word that fewer rows have is also looked for by its beginning


class Matches:
    """What one table knows of a query: its best rows' title and body terms, and how many rows have each form."""

    def __init__(self, rows: dict[int, tuple[str, str]], frequencies: dict[Spelling, int], total: int) -> None:
        self.rows = rows
        self.frequencies = frequencies
        self.total = total


class TermTable:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._is_virtual = False  # known to be

    def create(self) -> None:
        if self._definition():
            return
        try:
            self._database.run(f"CREATE VIRTUAL TABLE terms USING {stemmer.MODULE}(title, body, tokenize = ascii)")
        except StoreError as error:
            if "no such module" not in str(error):
                raise
            self._database.run("CREATE TABLE terms (title, body)")

    def add(self, documents: list[tuple[int, str, str]]) -> None:
        spelled = terms.of_texts(text for _, title, body in documents for text in (title, body))
        rows = zip([row for row, _, _ in documents], spelled[::2], spelled[1::2])
        self._database.run_many("INSERT INTO terms (rowid, title, body) VALUES (?, ?, ?)", rows)

    def remove(self, first: int, last: int) -> None:
        self._database.run("DELETE FROM terms WHERE rowid BETWEEN ? AND ?", first, last)

    def rows_with(self, form: Spelling) -> set[int]:
        if self._is_scanned():
            rows = self._database.stream("SELECT rowid, ' ' || title || ' ' || body || ' ' FROM terms")
            return {row for row, spaced in rows if form.count_in(spaced)}
        return {row for (row,) in self._database.rows("SELECT rowid FROM terms WHERE terms MATCH ?", form.expression)}

    def match(self, words: list[Word], total: int, limit: int, accepts: Callable[[int], bool] | None) -> Matches:
        """Up to `limit` accepted rows with all of the words and, if those are few, as many with some."""
        frequencies = self._frequencies(words)
        present = [[form for form in word.forms if frequencies.get(form)] for word in words]
        if self._is_scanned():
            best = _first(self._scan(present, frequencies), 4 * limit, accepts)
        else:
            best = self._ranked(present, limit, accepts)
        sql = f"SELECT rowid, title, body FROM terms WHERE rowid IN ({', '.join(map(str, best))})"
        return Matches({row: (title, body) for row, title, body in self._database.rows(sql)}, frequencies, total)

    def _frequencies(self, words: list[Word]) -> dict[Spelling, int]:
        found: dict[Spelling, int] = {}
        for word in words:
            for form in word.forms:
                if not form.is_beginning or found[word.forms[0]] < FEW:
                    found[form] = self._count(form)
        return found

    def _count(self, form: Spelling) -> int:
        if self._is_scanned():
            return len(self.rows_with(form))
        return int(self._database.value("SELECT count(*) FROM terms WHERE terms MATCH ?", form.expression))

    def _ranked(self, present: list[list[Spelling]], limit: int, accepts: Callable[[int], bool] | None) -> list[int]:
        def best(expression: str) -> list[int]:
            sql = "SELECT rowid FROM terms WHERE terms MATCH ? ORDER BY bm25(terms, 2, 1), rowid DESC LIMIT ?"
            rows = self._database.rows(sql, expression, -1 if accepts else limit)
            return _first([row for (row,) in rows], limit, accepts)

        choices = ["(" + " OR ".join(form.expression for form in forms) + ")" for forms in present if forms]
        found = best(" AND ".join(choices)) if choices else []
        if len(found) < limit and len(choices) > 1:
            found += best(" OR ".join(choices))
        return found

    def _scan(self, present: list[list[Spelling]], frequencies: dict[Spelling, int]) -> list[int]:
        scores: dict[int, float] = {}
        for form in (form for forms in present for form in forms):
            for row in self.rows_with(form):
                scores[row] = scores.get(row, 0) + form.weight / frequencies[form] ** 0.2
        return sorted(scores, key=lambda row: (scores[row], row), reverse=True)

    def _is_scanned(self) -> bool:
        self._is_virtual = self._is_virtual or "VIRTUAL" in self._definition()
        if self._is_virtual:
            return False
        if stemmer.is_available():  # another Python made the table, and its terms are not stems
            self._database.delete()
            raise DamagedStoreError(self._database.path)
        return True

    def _definition(self) -> str:
        return self._database.value("SELECT sql FROM sqlite_master WHERE name = 'terms'") or ""


def _first(rows: Iterable[int], limit: int, accepts: Callable[[int], bool] | None) -> list[int]:
    found = []
    for row in filter(accepts, rows) if accepts else rows:
        found.append(row)
        if len(found) == limit:
            break
    return found
