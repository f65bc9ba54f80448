"""The page's sessions: each one's conversation, its chart, and what its compactions lost."""

from __future__ import annotations

import os
from collections import defaultdict
from typing import TYPE_CHECKING

from cairn.base import paths
from cairn.base.plumbing import clock
from cairn.base.plumbing.text import clip
from cairn.core.session import openings
from cairn.core.session.state import Session, path_of
from cairn.core.session.workspace import Workspace
from cairn.extras.viewer import chart
from cairn.lookup import audit, in_force
from cairn.stores.history.event import (
    Command,
    Compaction,
    Edit,
    Event,
    Goal,
    Message,
    Plan,
    Prose,
    Report,
    Summary,
    TokenCount,
)
from cairn.stores.history.transcript import Transcript

if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

MAX_CHARACTERS = 30_000_000  # of all conversations; a larger page would be slow to open
_SHOWN = tuple(kind.kind for kind in (Message, Prose, Command, Edit, Plan, Report, Goal, Compaction, Summary))


def of_project(workspace: Workspace) -> tuple[list[Json], int]:
    """The newest first, and how many older ones are left out."""
    latest: dict[str, Transcript] = {}
    for transcript in workspace.stored_history.with_requests(0, -1):
        latest.setdefault(transcript.session, transcript)
    reader = _Sessions(workspace)
    found = []
    room = MAX_CHARACTERS
    for transcript in latest.values():
        if room <= 0:
            break
        found.append(reader.described(transcript))
        room -= sum(len(event["text"]) for event in found[-1]["events"])
    return sorted(found, key=lambda session: -session["time"]), len(latest) - len(found)


class _Sessions:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._history = workspace.stored_history
        self._stated = in_force.by_session(workspace.ledger)
        self._handoffs: defaultdict[str, list[float]] = defaultdict(list)
        for brief in workspace.ledger.entries(kind="brief"):
            if brief.is_handoff:
                self._handoffs[brief.session].append(brief.ts)
        self._openings: defaultdict[str, list[Json]] = defaultdict(list)
        for opening in openings.of_project(workspace):
            self._openings[opening.session].append({"time": opening.time, "text": opening.text})

    def described(self, transcript: Transcript) -> Json:
        events = self._history.thread(transcript, (*_SHOWN, TokenCount.kind))
        counts = [event for event in events if isinstance(event, TokenCount)]
        reports = audit.of_transcript(self._workspace, self._history, transcript, self._stated[transcript.session])
        texts = {event.id: event.text for event in events} if reports else {}
        return {
            "id": transcript.session,
            "host": self._workspace.host_named(transcript.host).title,
            "branch": transcript.branch,
            "title": _title(events),
            "time": max((clock.parse_iso_or(event.time, 0) for event in events[-5:]), default=0) or transcript.active,
            "task": self._workspace.tasks.member(transcript.session).task,
            **self._window(transcript, counts),
            "peak": max((each.tokens for each in events if isinstance(each, (TokenCount, Compaction))), default=0),
            "steps": chart.steps(events, self._handoffs[transcript.session]),
            "events": [_event(event, transcript) for event in events if not isinstance(event, TokenCount)],
            "openings": self._openings[transcript.session],
            "compactions": [_compaction(report, texts) for report in reports],
        }

    def _window(self, transcript: Transcript, counts: list[TokenCount]) -> Json:
        """The size that the host has stated, or else one guessed from the model, capped by the user's setting."""
        stated = next((int(event.window) for event in reversed(counts) if event.window.isdecimal()), None)
        session, cap = transcript.session, self._workspace.settings["window"]
        window = stated
        if counts and not stated:
            window = self._workspace.host_named(transcript.host).window(session, counts[-1].text, 0)
        was_told = stated or Session(session).model_size or os.path.exists(path_of(session, paths.SESSION_WINDOW))
        if window and not stated and max(count.tokens for count in counts) > window:
            return {"window": cap, "isGuessed": False, "outgrown": window}
        if cap and cap <= (window or cap):
            return {"window": cap, "isGuessed": False}
        return {"window": window, "isGuessed": not was_told}


def _title(events: list[Event]) -> str:
    """The first request that is long enough to say something, or else the very first."""
    requests = [
        each.title if isinstance(each, Plan) else each.text for each in events if isinstance(each, (Message, Plan))
    ]
    long_enough = [text for text in requests if len(text) >= 20]
    return clip(next(iter(long_enough or requests), ""), 140)


def _event(event: Event, transcript: Transcript) -> Json:
    found = {"id": event.id, "kind": event.kind, "text": event.text, "time": event.time}
    if isinstance(event, Edit):
        found["text"] = transcript.relative(event.text)
    elif isinstance(event, Compaction):
        found["text"] = ""
    elif isinstance(event, Command) and (event.failure or event.exit_code):
        found["failure"] = event.failure or f"exit {event.exit_code}"
    return found


def _compaction(report: audit.Report, texts: dict[str, str]) -> Json:
    """A report cuts a long message, and the page has all of it."""
    facts = []
    for fact in report["facts"]:
        text = texts.get(fact["id"], fact["text"]) if fact["kind"] == "message" else fact["text"]
        facts.append({"kind": fact["kind"], "fate": fact["fate"], "partial": fact["partial"], "text": text})
    is_encrypted = report["summary"] == "encrypted"
    return {"time": report["time"], "encrypted": is_encrypted, "given": report["injection"], "facts": facts}
