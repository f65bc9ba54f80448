"""What the history offers for a query. A turn is ranked together with the turns around it."""

from __future__ import annotations

from cairn.fulltext.sidecar import Sidecar
from cairn.fulltext.terms import Word
from cairn.history.event import Command, Edit, Event, Task
from cairn.i18n import tr
from cairn.search.ranking import Candidate, Pool
from cairn.search.sources import snippet
from cairn.session import history_sync
from cairn.session.workspace import Workspace
from cairn.support.text import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.fulltext.table import TermTable
    from cairn.history.store import History
    from cairn.search.ranking import HistoryHit

CANDIDATES = 300
# What a word counts for when it stands in a neighbouring turn, the nearest first; in the hit itself it counts 1.
BEFORE, AFTER = (0.3, 0.15), (0.2, 0.1)
IN_QUESTION = 0.3  # more, if the turn before asks something: the hit is its answer
IN_PASSAGE, PASSAGE = 0.15, 8  # anywhere within so many turns


class _HistoryCandidate(Candidate):
    def __init__(self, event: Event, body: str) -> None:
        super().__init__(event.seq, "", body)
        self._event = event
        self.weight = _weight(event)

    def weigh_context(self, history: History, holding: dict[Word, set[int]]) -> None:
        before, after = (history.turn_ids(self._event, way, PASSAGE) for way in (-1, 1))
        weights = {
            seq: weight for turns, by in ((before, BEFORE), (after, AFTER)) for (seq, _), weight in zip(turns, by)
        }
        if before and before[0][1]:
            weights[before[0][0]] += IN_QUESTION
        passage = {self.row, *(seq for seq, _ in before + after)}
        for word, rows in holding.items():
            present = passage & rows
            self.context[word] = IN_PASSAGE * bool(present) + sum(weights.get(seq, 0) for seq in present)

    def hit(self, workspace: Workspace, words: list[Word]) -> HistoryHit:
        event = self._event
        text = event.text
        if isinstance(event, Command) and event.failure:
            text += f" → {event.failure}"
        return {
            "id": event.id,
            "kind": event.kind,
            "title": clip(event.text, 80),
            "snippet": snippet(text, words),
            "stale": False,
            "source": "history",
            "session": workspace.stored_history.by_id(event.transcript).session,
            "record": event.record,
            "remark": _remark(event),
        }


def history(workspace: Workspace, words: list[Word], limit: int) -> Pool | None:
    history_sync.catch_up(workspace)
    if not (store := workspace.readable_history):
        return None
    from cairn.history.documents import Documents

    def gather(table: TermTable, total: int) -> Pool:
        matches = table.match(words, total, limit + CANDIDATES)
        holding = {word: table.rows_with(word) for word in words}
        events = [event for event in map(store.event, sorted(matches.rows)) if event]
        candidates: list[Candidate] = []
        for event in _without_repeats(events):
            _, body = matches.rows[event.seq]
            candidate = _HistoryCandidate(event, body)
            candidate.weigh_context(store, holding)
            candidates.append(candidate)
        return Pool(matches, candidates)

    return Sidecar(workspace.index_path("history"), Documents(store), workspace.patience).consult(gather)


def _weight(event: Event) -> float:
    if event.kind in ("edit", "command"):
        return 0.7
    if event.text.endswith("?"):
        return 0.8
    return 0.9


def _without_repeats(events: list[Event]) -> list[Event]:
    """Keeps the first of each repeated event, but the latest state of a task."""
    kept: dict[tuple[str, str], Event] = {}
    for event in events:
        key = _sameness(event)
        if key not in kept or isinstance(event, Task):
            kept[key] = event
    return list(kept.values())


def _sameness(event: Event) -> tuple[str, str]:
    """Equal for events that count as repeats: a fork repeats its parent's records, and a session its commands."""
    if isinstance(event, Command):
        return event.text, event.failure
    if isinstance(event, (Edit, Task)) or len(event.text) > 60:
        return event.text, ""
    return event.text, event.record


def _remark(event: Event) -> str:
    remarks = [event.time[:10]]
    if event.agent:
        remarks.append(tr("subagent"))
    if isinstance(event, Command) and event.is_running:
        remarks.append(tr("last seen running as {job}", job=event.job))
    if isinstance(event, Task):
        remarks.append(event.status)
    return ", ".join(filter(None, remarks))
