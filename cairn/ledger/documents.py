"""The ledger as documents to search."""

from __future__ import annotations

from cairn.ledger.store import Ledger
from cairn.support import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

_DETAILS = ("why", "source", "quote", "label", "notes")


class Documents:
    def __init__(self, ledger: Ledger) -> None:
        self._database = ledger.database
        self._project = ledger.project

    def witness(self, row: int) -> str:
        return self._database.value("SELECT id FROM ledger_rows WHERE seq = ?", row) or ""

    def first_row(self) -> int:
        return 0

    def documents_after(self, row: int, limit: int) -> list[tuple[int, str, str]]:
        sql = "SELECT seq, project, kind, target, text, data FROM ledger_rows WHERE seq > ? ORDER BY seq LIMIT ?"
        documents = []
        for seq, project, kind, target, text, data in self._database.rows(sql, row, limit):
            if project == self._project and not target:
                documents.append((seq, *_document(kind, text, data)))
            else:
                documents.append((seq, "", ""))
        return documents


def details_of(data: Json) -> str:
    return "\n".join(filter(None, [*map(data.get, _DETAILS), *data.get("alternatives", ())]))


def _document(kind: str, text: str, stored: str) -> tuple[str, str]:
    """A brief is found through its items, unless it has none."""
    data = fastjson.loads(stored)
    details = details_of(data)
    if kind == "brief":
        return "", details if data.get("form") == "brief" else text
    return text, details
