"""The ledger as documents to search."""

from __future__ import annotations

from cairn.base.plumbing import jsondata
from cairn.stores.ledger.entry import Entry
from cairn.stores.ledger.store import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

_DETAILS = ("why", "source", "quote", "label", "notes")


class LedgerDocuments:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._database = ledger.database
        self._project = ledger.project

    def witness(self, row: int) -> str:
        return self._database.value("SELECT id FROM ledger_rows WHERE seq = ?", row) or ""

    def documents_after(self, row: int, limit: int) -> list[tuple[int, str, str]]:
        sql = "SELECT seq, project, kind, target, text, data FROM ledger_rows WHERE seq > ? ORDER BY seq LIMIT ?"
        documents = []
        for seq, project, kind, target, text, data in self._database.rows(sql, row, limit):
            document = ("", "")
            if project == self._project and not target:
                document = _document(kind, text, jsondata.loads(data))
            elif project == self._project and details_of(jsondata.loads(data)) and (entry := self.entry_at(seq)):
                document = _document(entry.kind, entry.text, entry.data)  # a mark has added a reason or the like
            documents.append((seq, *document))
        return documents

    def entry_at(self, row: int) -> Entry | None:
        """The entry in that row, or the one that the row marks."""
        sql = """SELECT entry.seq FROM ledger_rows mark JOIN ledger_rows entry
            ON entry.project = mark.project AND entry.id = mark.target WHERE mark.seq = ?"""
        return self._ledger.at(row) or self._ledger.at(self._database.value(sql, row) or 0)


def details_of(data: Json) -> str:
    return "\n".join(filter(None, [*map(data.get, _DETAILS), *data.get("alternatives", ())]))


def _document(kind: str, text: str, data: Json) -> tuple[str, str]:
    """A brief is found through its items, unless it has none."""
    details = details_of(data)
    if kind == "brief":
        return "", details if data.get("form") == "brief" else text
    return text, details
