"""What memory and the ledger offer for a question, and how their hits read."""

from __future__ import annotations

from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.base.plumbing.text import clip
from cairn.core import host_memory
from cairn.core.session.workspace import Workspace
from cairn.lookup.search.hits import SNIPPET, dating, snippet
from cairn.lookup.search.question import Question
from cairn.lookup.search.ranking import Candidate, Pool
from cairn.stores.database import IN_MEMORY, Database
from cairn.stores.fulltext.query import Word
from cairn.stores.fulltext.sidecar import Sidecar
from cairn.stores.fulltext.table import TermTable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.lookup.search.hits import Hit
    from cairn.stores.ledger.entry import Entry
    from cairn.stores.memory.note import Note

LEDGER_TITLE = 120
_HOST_NOTE = "host_note"


class MemoryCandidate(Candidate):
    weight = 1.2  # somebody chose to keep it

    def __init__(self, row: int, title: str, body: str, note: Note) -> None:
        super().__init__(row, title, body, note.saved)
        self.note = note

    def hit(self, workspace: Workspace, words: list[Word]) -> Hit:
        from cairn.stores.memory import anchors, page

        (note,) = anchors.examine(workspace.project.worktree, [self.note])
        return {
            "id": note.id,
            "kind": note.kind,
            "title": clip(note.title, SNIPPET),
            "snippet": snippet(note.body, words),
            "stale": bool(note.problem),
            "source": "memory",
            "remark": page.staleness(note),
            **dating(self.moment),
        }


class LedgerCandidate(Candidate):
    def __init__(self, entry: Entry, title: str, body: str) -> None:
        super().__init__(entry.seq, title, body, entry.ts)
        self.entry = entry
        self.is_outdated = not entry.is_current

    def hit(self, workspace: Workspace, words: list[Word]) -> Hit:
        from cairn.stores.ledger.documents import details_of

        entry = self.entry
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
            **dating(self.moment),
        }


class HostNoteCandidate(Candidate):
    def __init__(self, row: int, title: str, body: str, note: host_memory.HostNote) -> None:
        super().__init__(row, title, body, files.modified(note.path))
        self.note = note

    def hit(self, workspace: Workspace, words: list[Word]) -> Hit:
        return {
            "id": self.note.id,
            "kind": _HOST_NOTE,
            "title": clip(self.note.title, SNIPPET),
            "snippet": snippet(self.note.text, words),
            "stale": False,
            "source": "memory",
            "remark": tr("{host}'s own memory", host=self.note.host),
            **dating(self.moment),
        }


def hosts_memory(workspace: Workspace, question: Question, limit: int) -> Pool | None:
    """It is small, and its host may change it at any time, so it is indexed anew for each question."""
    notes = [] if question.session else host_memory.notes(workspace)
    notes = [note for note in notes if question.admits(_HOST_NOTE, files.modified(note.path), "")]
    if not notes:
        return None
    database = Database(IN_MEMORY, [], 0)
    try:
        table = TermTable(database)
        table.create()
        table.add([(row, note.title, note.text) for row, note in enumerate(notes)])
        matches = table.match(question.words, len(notes), limit, None)
    finally:
        database.close()
    return Pool(matches, [HostNoteCandidate(row, *terms, notes[row]) for row, terms in matches.rows.items()])


def memory(workspace: Workspace, question: Question, limit: int) -> Pool | None:
    if not workspace.memory or question.session:  # a note belongs to no session
        return None

    def admits(note: Note) -> bool:
        return question.admits(note.kind, note.saved, "")

    matches, notes = workspace.memory.read(
        lambda index: index.match(question.words, limit + 20, admits if question.has_filter else None)
    )
    return Pool(matches, [MemoryCandidate(row, *matches.rows[row], note) for row, note in notes.items()])


def ledger(workspace: Workspace, question: Question, limit: int) -> Pool | None:
    from cairn.stores.ledger.documents import LedgerDocuments

    if not workspace.ledger.exists:
        return None
    documents = LedgerDocuments(workspace.ledger)

    def admits(row: int) -> bool:
        entry = documents.entry_at(row)
        return entry is not None and question.admits(entry.kind, entry.ts, entry.session)

    def gather(table: TermTable, total: int) -> Pool:
        wanted = limit + 30
        while True:  # until enough of the best matches are current ones
            matches = table.match(question.words, total, wanted, admits if question.has_filter else None)
            by_id: dict[str, Candidate] = {}
            for row in sorted(matches.rows):  # of an entry's rows, the last says most
                if entry := documents.entry_at(row):
                    by_id[entry.id] = LedgerCandidate(entry, *matches.rows[row])
            current = sum(not candidate.is_outdated for candidate in by_id.values())
            if len(matches.rows) < wanted or wanted > 2000 or current >= limit:
                return Pool(matches, list(by_id.values()))
            wanted *= 10

    return Sidecar(workspace.index_path("ledger"), documents, workspace.patience).consult(gather)
