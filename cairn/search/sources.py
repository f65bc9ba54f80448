"""What memory and the ledger offer for a query, and how its hits read."""

from __future__ import annotations

from cairn.fulltext import terms
from cairn.fulltext.sidecar import Sidecar
from cairn.fulltext.terms import Word
from cairn.search.ranking import Candidate, Pool
from cairn.session.workspace import Workspace
from cairn.support.text import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.ledger.entry import Entry
    from cairn.memory.note import Note
    from cairn.support.fastjson import Json

SNIPPET = 200


def snippet(text: str, words: list[Word]) -> str:
    start = max(0, terms.first_match(text, words) - SNIPPET // 4) if len(text) > SNIPPET else 0
    start = text.find(" ", start, start + 20) + 1 or start if start else 0
    return ("…" if start else "") + clip(text[start:], SNIPPET)


class _MemoryHit(Candidate):
    weight = 1.2  # somebody chose to keep it

    def __init__(self, row: int, title: str, body: str, note: Note) -> None:
        super().__init__(row, title, body)
        self._note = note

    def hit(self, workspace: Workspace, words: list[Word]) -> Json:
        from cairn.memory import anchors, page

        (note,) = anchors.examine(workspace.project.worktree, [self._note])
        found = {
            "id": note.id,
            "kind": note.kind,
            "title": clip(note.title, SNIPPET),
            "snippet": snippet(note.body, words),
        }
        return {**found, "stale": bool(note.problem), "source": "memory", "remark": page.staleness(note)}


class _LedgerHit(Candidate):
    def __init__(self, entry: Entry, title: str, body: str) -> None:
        super().__init__(entry.seq, title, body)
        self._entry, self.is_outdated = entry, not entry.is_current

    def hit(self, workspace: Workspace, words: list[Word]) -> Json:
        from cairn.ledger.documents import details_of

        entry, details = self._entry, details_of(self._entry.data)
        text = f"{entry.text}\n{details}" if len(entry.text) > 120 or not details else details
        found = {"id": entry.id, "kind": entry.kind, "title": clip(entry.text, 120), "snippet": snippet(text, words)}
        return {
            **found,
            "stale": False,
            "source": "ledger",
            "remark": "" if entry.status == "accepted" else entry.status,
        }


def memory(workspace: Workspace, words: list[Word], limit: int) -> Pool | None:
    if not workspace.memory:
        return None
    matches, notes = workspace.memory.read(lambda index: index.match(words, limit + 20))
    return Pool(matches, [_MemoryHit(row, *matches.rows[row], note) for row, note in notes.items()])


def ledger(workspace: Workspace, words: list[Word], limit: int) -> Pool | None:
    from cairn.ledger.documents import Documents

    if not workspace.ledger.exists:
        return None
    index = Sidecar(workspace.index_path("ledger"), Documents(workspace.ledger), workspace.patience)
    wanted = limit + 30
    while True:  # until enough of the best matches are current ones
        matches = index.consult(lambda table, total, wanted=wanted: table.match(words, total, wanted))  # type: ignore[misc]
        entries = [entry for entry in map(workspace.ledger.at, matches.rows) if entry]
        if len(entries) < wanted or wanted > 2000 or sum(entry.is_current for entry in entries) >= limit:
            return Pool(matches, [_LedgerHit(entry, *matches.rows[entry.seq]) for entry in entries])
        wanted *= 10
