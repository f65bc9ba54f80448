"""A table of terms: FTS5 where SQLite has it, and otherwise a plain table that is scanned."""

from __future__ import annotations

from cairn.errors import StoreError
from cairn.fulltext import terms
from cairn.fulltext.terms import Word
from cairn.system.database import Database

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

MODULE = "fts5"


class Matches:
    """What one table knows of a query: its best rows' title and body terms, and how common each word is."""

    def __init__(self, rows: dict[int, tuple[str, str]], frequencies: list[int], total: int) -> None:
        self.rows = rows
        self.frequencies = frequencies
        self.total = total


class TermTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self) -> None:
        if self._definition():
            return
        try:
            self._database.run(f"CREATE VIRTUAL TABLE terms USING {MODULE}(title, body, tokenize = ascii)")
        except StoreError as error:
            if "no such module" not in str(error):
                raise
            self._database.run("CREATE TABLE terms (title, body)")

    def add(self, documents: Iterable[tuple[int, str, str]]) -> None:
        rows = ((row, terms.of_text(title), terms.of_text(body)) for row, title, body in documents)
        self._database.run_many("INSERT INTO terms (rowid, title, body) VALUES (?, ?, ?)", rows)

    def remove(self, first: int, last: int) -> None:
        self._database.run("DELETE FROM terms WHERE rowid BETWEEN ? AND ?", first, last)

    def rows_with(self, word: Word) -> set[int]:
        if "VIRTUAL" in self._definition():
            return {
                row for (row,) in self._database.stream("SELECT rowid FROM terms WHERE terms MATCH ?", _phrase(word))
            }
        rows = self._database.stream("SELECT rowid, ' ' || title || ' ' || body || ' ' FROM terms")
        return {row for row, text in rows if _has(text, word)}

    def match(self, words: list[Word], total: int, limit: int) -> Matches:
        """Up to `limit` rows with all of the words and, if those are few, as many with some."""
        if "VIRTUAL" not in self._definition():
            return self._scan(words, total, limit)
        phrases = [_phrase(word) for word in words]
        counts = [self._database.value("SELECT count(*) FROM terms WHERE terms MATCH ?", phrase) for phrase in phrases]
        sql = """SELECT rowid, title, body FROM terms WHERE rowid IN
            (SELECT rowid FROM terms WHERE terms MATCH ? ORDER BY bm25(terms, 2, 1), rowid DESC LIMIT ?)"""
        found = self._database.rows(sql, " AND ".join(phrases), limit) if all(counts) else []
        if len(found) < limit and len(words) > 1 and any(counts):
            found += self._database.rows(sql, " OR ".join(phrases), limit)
        return Matches({row: (title, body) for row, title, body in found}, counts, total)

    def _scan(self, words: list[Word], total: int, limit: int) -> Matches:
        holding: list[tuple[list[bool], int, str, str]] = []
        for row, title, body in self._database.stream("SELECT rowid, title, body FROM terms"):
            text = f" {title} {body} "
            has = [_has(text, word) for word in words]
            if any(has):
                holding.append((has, row, title, body))
        counts = [sum(has[number] for has, *_ in holding) for number in range(len(words))]
        holding.sort(key=lambda row: (sum(1 / count**0.2 for has, count in zip(row[0], counts) if has), row[1]))
        return Matches({row: (title, body) for _, row, title, body in holding[-4 * limit :]}, counts, total)

    def _definition(self) -> str:
        return self._database.value("SELECT sql FROM sqlite_master WHERE name = 'terms'") or ""


def _phrase(word: Word) -> str:
    parts = " ".join(f'"{part}"' for part in word.parts)
    return f'("{word.whole}" OR ({parts}))' if parts else f'"{word.whole}"'


def _has(spaced: str, word: Word) -> bool:
    return f" {word.whole} " in spaced or (bool(word.parts) and all(f" {part} " in spaced for part in word.parts))
