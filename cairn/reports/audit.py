"""What each compaction lost, and what Cairn gave back."""

from __future__ import annotations

import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import lru_cache

from cairn.capture import opaque_tokens
from cairn.errors import CairnError
from cairn.history import ingest, lines
from cairn.history.event import SEARCHED, Command, Compaction, Event
from cairn.history.store import History
from cairn.history.transcript import Transcript
from cairn.i18n import tr
from cairn.inject import commands, messages, trail
from cairn.ledger.entry import Entry
from cairn.manage import transcript_import
from cairn.reports import in_force
from cairn.session import history_sync
from cairn.session.host import Host
from cairn.session.workspace import Workspace
from cairn.support import clock
from cairn.support.database import IN_MEMORY
from cairn.support.text import digest, squeeze, stands_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

MAX_SESSIONS = 10
KINDS = ("message", "constraint", "file", "command", "value")
_VALUE = re.compile(
    r"`([^`\n]{4,100})`|(https?://[^\s)>\]\"'`]{4,200}\w)|(#[0-9a-fA-F]{6}\b|\b[A-Z][A-Z_]{2,40}=[^\s`,;]{0,80}\w)"
)


def kind_names() -> dict[str, str]:
    return dict(zip(KINDS, (tr("message"), tr("constraint"), tr("file"), tr("command"), tr("exact value"))))


def fate_names() -> dict[str, str]:
    return {"kept": tr("kept by host"), "restored": tr("restored by Cairn"), "searchable": tr("search only")}


def audit(workspace: Workspace, hosts: Iterable[Host], session: str = "") -> list[Json]:
    """One session's compactions, or those of the last sessions that had any. Oldest first."""
    may_record = workspace.settings["enabled"] and workspace.settings["history"]
    history = workspace.stored_history if may_record else History(IN_MEMORY, 0)
    history_sync.catch_up(workspace)
    wanted = 0
    for source in transcript_import.survey_hosts(workspace, hosts).sessions:
        marker = workspace.host_named(source.host).compaction_marker
        if source.session.startswith(session) and wanted < MAX_SESSIONS and (session or _holds(source.path, marker)):
            if may_record:  # what was said while history was off is stored only by an import
                source.skip = source.withheld
            ingest.read(history, source, None)
            wanted += 1
    latest = {t.session: t for t in reversed(history.with_files()) if _is_meant(t, session)}
    if session and not latest:
        raise CairnError(tr("This project has no session {id!r}.", id=session))
    reports: list[list[Json]] = []
    stated = in_force.by_session(workspace.ledger)
    for transcript in sorted([latest[session]] if session in latest else latest.values(), key=lambda t: -t.active):
        if len(reports) == MAX_SESSIONS:
            break
        if found := of_transcript(workspace, history, transcript, stated[transcript.session]):
            reports.append(found)
    return [report for found in reversed(reports) for report in found]


def _is_meant(transcript: Transcript, session: str) -> bool:
    """A subagent's is meant only where it has an id of its own, and that is named."""
    if transcript.parent:
        return transcript.session == session != transcript.parent
    return transcript.session.startswith(session)


def of_transcript(
    workspace: Workspace, history: History, transcript: Transcript, stated: in_force.InForce
) -> list[Json]:
    given = {(part.id, row[0]): row[1:] for part, _ in history.lineage(transcript) for row in history.injections(part)}
    if not given and not any(history.last(part, ("compaction",)) for part, _ in history.lineage(transcript)):
        return []
    events = history.thread(transcript, (*SEARCHED, "compaction", "summary"))
    places = sorted(given)
    reports: list[Json] = []
    before: list[Event] = []
    earlier: list[Event] = []
    for place, event in enumerate([*events, None]):
        if event and event.kind != "compaction":
            before += [event] if event.kind in SEARCHED else []
            continue
        # The host writes its boundary late, and perhaps after a last exchange.
        injections = [given.pop(key) for key in _following(places, before, event) if key in given]
        if event or injections:
            text, summary, moment = (
                injections[-1] if injections else ("", None, clock.parse_iso_or(event.time if event else "", 0))
            )
            summary = next((e.text for e in events[place + 1 : place + 2] if e.kind == "summary"), summary)
            report = _Report(workspace, transcript, event, summary, text)
            reports.append({"number": len(reports) + 1, **report.of(before, earlier, stated.at(moment), moment)})
        before, earlier = [], (earlier + [each for each in before if each.kind == "user"])[-300:]
    return reports


def _following(places: list[tuple[int, int]], events: list[Event], boundary: Event | None) -> list[tuple[int, int]]:
    """Of the sorted `places`, each a transcript and a position, those from the events up to the boundary.

    By range: the very event that an injection followed may be gone since the transcript was read again.
    """
    found = []
    for transcript in dict.fromkeys(event.transcript for event in events):
        first = min(event.position for event in events if event.transcript == transcript)
        last = boundary.position if boundary and boundary.transcript == transcript else float("inf")
        found += places[bisect_left(places, (transcript, first)) : bisect_right(places, (transcript, last))]
    return found


@lru_cache(maxsize=1024)
def _rules_and_digest(message: str) -> tuple[list[str], str]:
    """Each report asks again about the messages of earlier contexts."""
    return messages.rules_in(message)[:10], digest(messages.key(message))


class _Report:
    def __init__(
        self, workspace: Workspace, transcript: Transcript, boundary: Event | None, summary: str | None, injected: str
    ) -> None:
        self._transcript, self._boundary = transcript, boundary
        self._encrypted = summary is None and not workspace.host_named(transcript.host).has_readable_summary
        self._summary, self._injected = squeeze(summary or ""), squeeze(injected)
        self._facts: dict[tuple[str, str], Json] = {}

    def of(self, events: list[Event], earlier: list[Event], entries: list[Entry], moment: float) -> Json:
        retained = set(self._boundary.retained.split()) if isinstance(self._boundary, Compaction) else set()
        root = self._transcript.root
        paths = {event.text for event in events if event.kind == "edit"}
        for event in earlier:  # a rule still holds in later contexts
            rules, message = _rules_and_digest(event.text)
            for rule in rules:
                self._add("constraint", rule, event.id, retained=message in retained)
        for event in events:
            if event.kind == "user" and not messages.is_assent(event.text):
                self._message(event, digest(messages.key(event.text)) in retained)
            elif event.kind == "assistant":
                for token in opaque_tokens.opaque_in(event.text):
                    self._add("value", token, event.id)
            elif event.kind == "edit":
                path, name = trail.relative(event.text, self._transcript), os.path.basename(event.text)
                is_unique = all(other == event.text or os.path.basename(other) != name for other in paths)
                self._add("file", path, event.id, name if is_unique else path)
            elif isinstance(event, Command):
                for _, action in commands.steps(event.text, root):
                    self._add("command", action, event.id)
        for entry in entries:
            self._add("value" if entry.kind == "verbatim" else "constraint", entry.text, entry.id)
        facts = sorted(self._facts.values(), key=lambda fact: KINDS.index(fact["kind"]))
        return {
            "session": self._transcript.session,
            "host": self._transcript.host,
            "time": clock.iso(moment),
            "record": self._boundary.record if self._boundary else None,
            "summary": "encrypted" if self._encrypted else "readable",
            "counts": {fate: sum(f["fate"] == fate for f in facts) for fate in fate_names()},
            "facts": facts,
        }

    def _message(self, event: Event, retained: bool) -> None:
        self._add("message", event.text[:2000], event.id, messages.key(event.text), retained)
        for rule in messages.rules_in(event.text)[:10]:
            self._add("constraint", rule, event.id, retained=retained)
        values = ["".join(groups) for groups in _VALUE.findall(event.text[:8000])] + opaque_tokens.opaque_in(
            event.text[:8000]
        )
        for value in values[:20]:
            self._add("value", value, event.id, retained=retained)

    def _add(self, kind: str, text: str, name: str, sign: str = "", retained: bool = False) -> None:
        """A fact counts as present where its `sign`, or else its text, stands word for word."""
        sign = squeeze(sign or text).rstrip(".")
        whole = len(sign) < messages.LEAST  # a longer one was cut, perhaps in a word
        signs = [sign] if " " in sign or kind != "command" else [f"`{sign}`", f"- {sign} ", f"&& {sign} "]
        by_host, by_cairn = (
            any(stands_in(each, text) if whole else each in text for each in signs)
            for text in (self._summary, self._injected)
        )
        by_host = by_host or retained
        fact = {"kind": kind, "text": text, "id": name, "host": by_host or (None if self._encrypted else False)}
        fact.update(cairn=by_cairn, fate="kept" if by_host else "restored" if by_cairn else "searchable")
        self._facts.setdefault((kind, squeeze(text).rstrip(".")), fact)


def _holds(path: str, marker: bytes) -> bool:
    with lines.opened(path) as file:
        tail = b""
        while block := file.read(1 << 20):
            if marker in tail + block:
                return True
            tail = block[-len(marker) :]
    return False
