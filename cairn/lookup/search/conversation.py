"""What the history offers for a question. A turn is ranked with those around it, a failure with its explanation."""

from __future__ import annotations

from cairn.base.i18n import tr
from cairn.base.plumbing import clock
from cairn.base.plumbing.text import clip
from cairn.core.session import history_sync
from cairn.core.session.workspace import Workspace
from cairn.lookup.search.hits import dating, snippet
from cairn.lookup.search.question import Question
from cairn.lookup.search.ranking import Candidate, Pool, Scorer
from cairn.stores.fulltext.query import Word
from cairn.stores.fulltext.sidecar import Sidecar
from cairn.stores.history.documents import HistoryDocuments, Surroundings
from cairn.stores.history.event import Command, Edit, Event, Message, Prose, ToDo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.lookup.search.hits import HistoryHit
    from cairn.stores.fulltext.table import Matches, TermTable
    from cairn.stores.history.store import History

CANDIDATES = 300
_PRECISE = 7  # a question of more words than this needs fewer candidates, and each takes longer
# What a word counts for when it stands in a neighbouring turn, the nearest first; in the hit itself it counts 1.
BEFORE, AFTER = (0.3, 0.15), (0.2, 0.1)
IN_QUESTION = 0.3  # more, if the turn before asks something: the hit is its answer
IN_PASSAGE, PASSAGE = 0.15, 8  # anywhere within so many turns
WEIGHTS = {"edit": 0.7, "command": 0.7, "summary": 0.7}
TURN_WEIGHT, QUESTION_WEIGHT = 0.9, 0.8
ASKED_FOR = {"user": 2.0, "edit": 1.2, "command": 1.3}  # times as much, where the wording points to that kind
EXPLANATIONS = (0.95, 0.85)  # of a failure's score, for what the agent said next
_EXPLAINED_WITHIN = 6  # events
_EXPLAINED_FAILURES = 10


class HistoryCandidate(Candidate):
    def __init__(self, event: Event, body: str) -> None:
        super().__init__(event.seq, "", body, clock.parse_iso_or(event.time, 0))
        self.event = event
        self.explains: Event | None = None

    def hit(self, workspace: Workspace, words: list[Word]) -> HistoryHit:
        event = self.event
        shown = snippet(event.text, words)
        if isinstance(event, Command) and event.failure:
            shown = snippet(f"{event.text} → {event.failure_in_one_line}", words)
        return {
            "id": event.id,
            "kind": event.kind,
            "title": clip(event.text, 80),
            "snippet": shown,
            "stale": False,
            "source": "history",
            "session": workspace.stored_history.by_id(event.transcript).session,
            "record": event.record,
            "remark": self._remark(),
            **dating(self.moment),
        }

    def _remark(self) -> str:
        event = self.event
        remarks = []
        if self.explains:
            remarks.append(tr("after the failure {id}", id=self.explains.id))
        if event.agent:
            remarks.append(tr("subagent"))
        if isinstance(event, Command) and event.is_running:
            remarks.append(tr("last seen running as {job}", job=event.job))
        if isinstance(event, ToDo):
            remarks.append(event.status)
        return ", ".join(filter(None, remarks))


class _HistoryPool(Pool):
    def __init__(self, store: History, question: Question, matches: Matches, holding: dict[Word, set[int]]) -> None:
        super().__init__(matches, [])
        self._store, self._question, self._holding = store, question, holding

    def ranked(self, scorer: Scorer) -> list[Candidate]:
        documents = HistoryDocuments(self._store)
        events = _without_repeats(documents.events(list(self.matches.rows)))
        around = documents.surroundings([event.seq for event in events], PASSAGE)
        by_row = {event.seq: self._candidate(event, around[event.seq]) for event in events if event.seq in around}
        for candidate in by_row.values():
            scorer.score(candidate)
        failures = [candidate for candidate in by_row.values() if self._is_quoted_failure(candidate.event)]
        if self._question.kind in ("", Prose.kind):
            for candidate in sorted(failures, key=lambda each: -each.score)[:_EXPLAINED_FAILURES]:
                self._add_explanation(candidate, by_row)
        return list(by_row.values())

    def _candidate(self, event: Event, around: Surroundings) -> HistoryCandidate:
        _, body = self.matches.rows[event.seq]
        candidate = HistoryCandidate(event, body)
        candidate.context = _context(event, around, self._holding)
        candidate.weight = WEIGHTS.get(event.kind, QUESTION_WEIGHT if event.text.endswith("?") else TURN_WEIGHT)
        if self._is_quoted_failure(event):
            candidate.weight = 1.0
        if event.kind == self._question.answered_by:
            candidate.weight *= ASKED_FOR[event.kind]
        return candidate

    def _is_quoted_failure(self, event: Event) -> bool:
        """Whether most of the question's words are in this command's error."""
        if not (isinstance(event, Command) and event.failure) or self._question.answered_by:
            return False
        failure = event.failure.lower()
        words = self._question.words
        return 2 * sum(word.written.lower() in failure for word in words) > len(words)

    def _add_explanation(self, failed: HistoryCandidate, by_row: dict[int, HistoryCandidate]) -> None:
        shares = list(EXPLANATIONS)
        for event in self._store.after(failed.event, (Prose.kind, Command.kind, Message.kind), _EXPLAINED_WITHIN):
            if isinstance(event, Message) or not shares:
                break
            if isinstance(event, Prose):
                explanation = by_row.setdefault(event.seq, HistoryCandidate(event, ""))
                explanation.explains = explanation.explains or failed.event
                explanation.score = max(explanation.score, failed.score * shares.pop(0))
                explanation.has_every_word |= failed.has_every_word


def _context(event: Event, around: Surroundings, holding: dict[Word, set[int]]) -> dict[Word, float]:
    weights = dict([*zip(around.before, BEFORE), *zip(around.after, AFTER)])
    if around.follows_question:
        weights[around.before[0]] += IN_QUESTION
    passage = {event.seq, *around.before, *around.after}
    context = {}
    for word, rows in holding.items():
        if present := passage & rows:
            context[word] = IN_PASSAGE + sum([weight for seq, weight in weights.items() if seq in present])
    return context


def history(workspace: Workspace, question: Question, limit: int) -> Pool | None:
    history_sync.catch_up(workspace)
    if not (store := workspace.readable_history):
        return None
    documents = HistoryDocuments(store)
    admitted = None
    if question.has_filter:
        admitted = documents.admitted(
            question.kind, clock.iso(question.since) if question.since else "", question.session
        )

    wanted = CANDIDATES * min(len(question.words), _PRECISE) // len(question.words)

    def gather(table: TermTable, total: int) -> Pool:
        accepts = None if admitted is None else admitted.__contains__
        matches = table.match(question.words, total, limit + wanted, accepts)
        holding = {word: table.rows_with(word.forms[0]) for word in question.words}
        return _HistoryPool(store, question, matches, holding)

    return Sidecar(workspace.index_path("history"), documents, workspace.patience).consult(gather)


def _without_repeats(events: list[Event]) -> list[Event]:
    """Keeps the first of each repeated event, but the latest state of a task."""
    kept: dict[tuple[str, str], Event] = {}
    for event in events:
        key = _sameness(event)
        if key not in kept or isinstance(event, ToDo):
            kept[key] = event
    return list(kept.values())


def _sameness(event: Event) -> tuple[str, str]:
    """Equal for events that count as repeats: a session runs the same commands, and says some things twice."""
    if isinstance(event, Command):
        return event.text, event.failure
    if isinstance(event, Edit):
        return event.text, str(event.transcript)
    if isinstance(event, ToDo) or len(event.text) > 60:
        return event.text, ""
    return event.text, str(event.first_seq)
