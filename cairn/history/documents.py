"""The history as documents to search."""

from __future__ import annotations

from cairn.history.event import SEARCHED, Command
from cairn.history.store import History


class Documents:
    def __init__(self, history: History) -> None:
        self._database = history.database

    def witness(self, row: int) -> str:
        return str(self._database.value("SELECT read FROM events WHERE seq = ?", row))

    def first_row(self) -> int:
        return self._database.value("SELECT min(seq) FROM events") or 0

    def documents_after(self, row: int, limit: int) -> list[tuple[int, str, str]]:
        sql = "SELECT seq, kind, text, detail FROM events WHERE seq > ? ORDER BY seq LIMIT ?"
        rows = self._database.rows(sql, row, limit)
        return [(seq, "", _body(kind, text, detail)) for seq, kind, text, detail in rows]


def _body(kind: str, text: str, detail: str) -> str:
    if kind == Command.kind:
        return f"{text}\n{detail}"
    return text if kind in SEARCHED else ""
