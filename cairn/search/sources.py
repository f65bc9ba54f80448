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
    from cairn.search.ranking import Hit

SNIPPET = 200
LEDGER_TITLE = 120


def snippet(text: str, words: list[Word]) -> str:
    """The part of the text that begins shortly before the first match."""
    if len(text) <= SNIPPET:
        return clip(text, SNIPPET)
    start = terms.first_match(text, words) - SNIPPET // 4
    if start <= 0:
        return clip(text, SNIPPET)
    space = text.find(" ", start, start + 20)
    if space >= 0:
        start = space + 1
    return "…" + clip(text[start:], SNIPPET)


class _MemoryCandidate(Candidate):
    weight = 1.2  # somebody chose to keep it

    def __init__(self, row: int, title: str, body: str, note: Note) -> None:
        super().__init__(row, title, body)
        self._note = note

    def hit(self, workspace: Workspace, words: list[Word]) -> Hit:
        from cairn.memory import anchors, page

        (note,) = anchors.examine(workspace.project.worktree, [self._note])
        return {
            "id": note.id,
            "kind": note.kind,
            "title": clip(note.title, SNIPPET),
            "snippet": snippet(note.body, words),
            "stale": bool(note.problem),
            "source": "memory",
            "remark": page.staleness(note),
        }


class _LedgerCandidate(Candidate):
    def __init__(self, entry: Entry, title: str, body: str) -> None:
        super().__init__(entry.seq, title, body)
        self._entry = entry
        self.is_outdated = not entry.is_current

    def hit(self, workspace: Workspace, words: list[Word]) -> Hit:
        from cairn.ledger.documents import details_of

        entry = self._entry
        text = details_of(entry.data)
        if len(entry.text) > LEDGER_TITLE or not text:  # otherwise the title says it already
            text = f"{entry.text}\n{text}"
        return {
            "id": entry.id,
            "kind": entry.kind,
            "title": clip(entry.text, LEDGER_TITLE),
            "snippet": snippet(text, words),
            "stale": False,
            "source": "ledger",
            "remark": "" if entry.status == "accepted" else entry.status,
        }


def memory(workspace: Workspace, words: list[Word], limit: int) -> Pool | None:
    if not workspace.memory:
        return None
    matches, notes = workspace.memory.read(lambda index: index.match(words, limit + 20))
    return Pool(matches, [_MemoryCandidate(row, *matches.rows[row], note) for row, note in notes.items()])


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
            return Pool(matches, [_LedgerCandidate(entry, *matches.rows[entry.seq]) for entry in entries])
        wanted *= 10
