"""What each compaction lost, and what Cairn gave back."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from cairn.base.brief import summary as summaries
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import clock
from cairn.core.inject import settled
from cairn.core.session import history_sync
from cairn.core.session.host import Host
from cairn.core.session.workspace import Workspace
from cairn.lookup import facts, in_force
from cairn.stores.database import IN_MEMORY
from cairn.stores.history import ingest, lines
from cairn.stores.history.event import SEARCHED, Compaction, Event, Summary
from cairn.stores.history.store import History, PastInjection
from cairn.stores.history.transcript import Transcript
from cairn.upkeep import transcript_import

MAX_SESSIONS = 10
Report = dict[str, Any]  # as docs/formats.md describes it


@dataclass
class _Cut:
    """One compaction. The host writes its boundary late, so there may be an injection and no boundary yet."""

    before: list[Event]  # since the previous one
    boundary: Compaction | None
    summary: str | None
    injection: str
    moment: float
    is_own: bool = True  # false for one that a fork has from its parent


def kind_names() -> dict[str, str]:
    return dict(zip(facts.KINDS, (tr("message"), tr("rule"), tr("file"), tr("command"), tr("exact value"))))


def fate_names() -> dict[str, str]:
    return {"kept": tr("kept by host"), "restored": tr("restored by Cairn"), "searchable": tr("search only")}


def audit(workspace: Workspace, hosts: Iterable[Host], session: str = "") -> list[Report]:
    """One session's compactions, or those of the last sessions that had any. Oldest first."""
    history = _history_with_compactions(workspace, hosts, session)
    stated = in_force.by_session(workspace.ledger)
    by_session: list[list[tuple[_Cut, Report]]] = []
    for transcript in _meant(history, session):
        if found := list(_reports(workspace, history, transcript, stated[transcript.session])):
            by_session.append(found)
        if len(by_session) == MAX_SESSIONS:
            break
    return _once_each([each for found in reversed(by_session) for each in found])


def _once_each(found: list[tuple[_Cut, Report]]) -> list[Report]:
    """A fork has its parent's compactions too, though perhaps not what led to them. The fullest report stays."""
    best: dict[int, Report] = {}
    for cut, report in sorted(found, key=lambda each: (len(each[0].before), each[0].is_own)):
        if cut.boundary:
            best[cut.boundary.first_seq] = report
    return [report for cut, report in found if not cut.boundary or best[cut.boundary.first_seq] is report]


def of_transcript(
    workspace: Workspace, history: History, transcript: Transcript, stated: in_force.InForce
) -> list[Report]:
    return [report for _, report in _reports(workspace, history, transcript, stated)]


def _reports(
    workspace: Workspace, history: History, transcript: Transcript, stated: in_force.InForce
) -> Iterator[tuple[_Cut, Report]]:
    is_readable = workspace.host_named(transcript.host).has_readable_summary
    for number, cut in enumerate(_cuts(history, transcript), 1):
        retained = set(cut.boundary.retained.split()) if cut.boundary else set()
        context = facts.Context(cut.summary or "", cut.injection, retained, cut.summary is None and not is_readable)
        entries = stated.at(cut.moment)
        lifted = settled.closed_by(summaries.extract(cut.summary)) if entries and cut.summary else set()
        verdicts = facts.verdicts(transcript, cut.before, [e for e in entries if e.id not in lifted], context)
        report = {
            "number": number,
            "session": transcript.session,
            "host": transcript.host,
            "time": clock.iso(cut.moment),
            "record": cut.boundary.record if cut.boundary else None,
            "summary": "encrypted" if context.is_encrypted else "readable",
            "counts": {fate: sum(each["fate"] == fate for each in verdicts) for fate in fate_names()},
            "facts": verdicts,
            "injection": cut.injection,
        }
        yield cut, report


def _history_with_compactions(workspace: Workspace, hosts: Iterable[Host], session: str) -> History:
    """Reads the sessions that hooks have not seen; into memory, where nothing may be recorded."""
    may_record = workspace.settings["enabled"] and workspace.settings["history"]
    history = workspace.stored_history if may_record else History(IN_MEMORY, 0)
    history_sync.catch_up(workspace)
    read = 0
    for source in transcript_import.survey_hosts(workspace, hosts).sessions:
        if read == MAX_SESSIONS:
            break
        marker = workspace.host_named(source.host).compaction_marker
        if source.session.startswith(session) and (session or _holds(source.path, marker)):
            if may_record:  # what was said while history was off is stored only by an import
                source = history_sync.source(
                    workspace, source.path, source.session, source.host, source.worktree, asked=False
                )
                source.skip = source.withheld
            ingest.read(history, source, None)
            read += 1
    return history


def _meant(history: History, session: str) -> list[Transcript]:
    """The last transcript of each session that fits. A subagent's fits only by an id of its own, given whole."""
    latest: dict[str, Transcript] = {}
    for transcript in history.with_files():
        is_named = transcript.session == session != transcript.parent
        if is_named or (not transcript.parent and transcript.session.startswith(session)):
            latest.setdefault(transcript.session, transcript)
    if session and not latest:
        raise CairnError(tr("This project has no session {id!r}.", id=session))
    return [latest[session]] if session in latest else list(latest.values())


def _cuts(history: History, transcript: Transcript) -> Iterator[_Cut]:
    parts = [part for part, _ in history.lineage(transcript)]
    given = _Injections([injection for part in parts for injection in history.injections(part)])
    if not given.waiting and not any(history.last(part, (Compaction.kind,)) for part in parts):
        return
    events = history.thread(transcript, (*SEARCHED, Compaction.kind, Summary.kind))
    before: list[Event] = []
    for event, following in zip(events, [*events[1:], None]):
        if isinstance(event, Compaction):
            cut = _cut(before, event, following, given.take(before, event))
            cut.is_own = not event.original and event.transcript == transcript.id
            yield cut
            before = []
        elif not isinstance(event, Summary):
            before.append(event)
    if last := given.take(before, None):
        yield _Cut(before, None, last.summary, last.text, last.time)


def _cut(before: list[Event], boundary: Compaction, following: Event | None, injection: PastInjection | None) -> _Cut:
    cut = _Cut(before, boundary, None, "", clock.parse_iso_or(boundary.time, 0))
    if injection:
        cut = _Cut(before, boundary, injection.summary, injection.text, injection.time)
    if isinstance(following, Summary):
        cut.summary = following.text
    return cut


class _Injections:
    """Found by range: the very event that an injection followed may be gone since the transcript was read again."""

    def __init__(self, injections: list[PastInjection]) -> None:
        self.waiting = {(each.transcript, each.position): each for each in injections}
        self._places = sorted(self.waiting)

    def take(self, events: list[Event], boundary: Event | None) -> PastInjection | None:
        """The last of those that came between the first of the events and the boundary."""
        taken = None
        for transcript in dict.fromkeys(event.transcript for event in events):
            first = min(event.position for event in events if event.transcript == transcript)
            last = boundary.position if boundary and boundary.transcript == transcript else float("inf")
            start = bisect_left(self._places, (transcript, first))
            for place in self._places[start : bisect_right(self._places, (transcript, last))]:
                taken = self.waiting.pop(place, taken)
        return taken


def _holds(path: str, marker: bytes) -> bool:
    with lines.opened(path) as file:
        tail = b""
        while block := file.read(1 << 20):
            if marker in tail + block:
                return True
            tail = block[-len(marker) :]
    return False
