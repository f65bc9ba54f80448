"""A whole project at a glance, as plain values."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, TypedDict

from cairn.history.event import Event, TokenCount
from cairn.history.store import History
from cairn.history.transcript import Transcript
from cairn.inject import bullets
from cairn.ledger import holders
from cairn.ledger.entry import Entry
from cairn.memory import anchors, page
from cairn.reports import audit, in_force
from cairn.session import history_sync
from cairn.session.workspace import Workspace
from cairn.support import clock
from cairn.support.text import clip

if TYPE_CHECKING:
    from cairn.support.fastjson import Json

MAX_SESSIONS = 100
MAX_POINTS = 600


class _Mark(TypedDict):
    """A compaction or a handoff on a session's chart."""

    kind: str
    at: float


def of_project(workspace: Workspace) -> Json:
    history_sync.catch_up(workspace)
    project = workspace.project
    ledger = workspace.ledger
    history = workspace.stored_history
    notes = workspace.memory.read(lambda index: index.current()) if workspace.memory else []
    latest = {transcript.session: transcript for transcript in reversed(history.with_requests(0, MAX_SESSIONS))}
    briefs = ledger.entries(kind="brief")
    stated = in_force.by_session(ledger)
    newest_first = sorted(latest.values(), key=lambda transcript: -transcript.active)
    return {
        "name": os.path.basename(project.main_worktree),
        "branch": project.branch,
        "brief": _brief(workspace),
        "decisions": [entry.as_json() for entry in reversed(ledger.entries(kind="decision"))],
        "evidence": {
            brief: [entry.as_json() for entry in found] for brief, found in ledger.by_brief("evidence").items()
        },
        "memories": [
            {**note.as_json(), "remark": page.staleness(note)} for note in anchors.examine(project.worktree, notes)
        ],
        "sessions": [_session(workspace, history, t, briefs, stated[t.session]) for t in newest_first],
    }


def _brief(workspace: Workspace) -> Json | None:
    ledger = workspace.ledger
    if not (brief := workspace.last_brief()):
        return None
    items = [entry for kind in bullets.BUCKET_OF for entry in ledger.held(holders.chain(brief.session), kind)]
    items += [
        entry
        for holder in (holders.heir(brief.session), holders.PROJECT)
        for entry in ledger.held(holder, "constraint")
    ]
    return {
        "id": brief.id,
        "origin": bullets.origin(workspace, brief),
        "prose": brief.data.get("notes", "") if brief.data.get("form") == "brief" else brief.text,
        "items": list({entry.id: entry.as_json() for entry in items}.values()),
    }


def _session(
    workspace: Workspace, history: History, transcript: Transcript, briefs: list[Entry], stated: in_force.InForce
) -> Json:
    events = history.thread(transcript, ("user", "usage", "compaction"))
    counts = [event for event in events if isinstance(event, TokenCount)]
    requests = [event.text for event in events if event.kind == "user"]
    return {
        "id": transcript.session,
        "host": workspace.host_named(transcript.host).title,
        "branch": transcript.branch,
        "title": _title(requests),
        "time": next((event.time for event in reversed(events) if event.time), clock.iso(transcript.active)),
        "requests": len(requests),
        "window": _window(workspace, transcript, counts),
        "points": _points(counts),
        "marks": _marks(transcript.session, events, briefs),
        "compactions": audit.of_transcript(workspace, history, transcript, stated),
    }


def _title(requests: list[str]) -> str:
    """The first request that is long enough to say something, or else the very first."""
    candidates = [text for text in requests if len(text) >= 20] or requests
    return clip(candidates[0], 140) if candidates else ""


def _window(workspace: Workspace, transcript: Transcript, counts: list[TokenCount]) -> int | None:
    """The size that the transcript states or else the host knows, capped by the user's setting."""
    window = next((int(event.window) for event in reversed(counts) if event.window.isdecimal()), None)
    if counts and not window:
        peak = max(event.tokens for event in counts)
        window = workspace.host_named(transcript.host).window(transcript.session, counts[-1].text, peak)
    return min(filter(None, (window, workspace.settings["window"])), default=None)


def _points(counts: list[TokenCount]) -> list[list[float]]:
    """Pairs of a moment and a number of tokens, thinned out evenly. The last count is always among them."""
    step = len(counts) // MAX_POINTS + 1
    thinned = counts[::step][:-1] + counts[-1:]
    return [[clock.parse_iso_or(event.time, 0), event.tokens] for event in thinned]


def _marks(session: str, events: list[Event], briefs: list[Entry]) -> list[_Mark]:
    marks = []
    for event in events:
        if event.kind == "compaction":
            marks.append(_Mark(kind="compaction", at=clock.parse_iso_or(event.time, 0)))
    for brief in briefs:
        if brief.session == session and "trigger" not in brief.data:
            marks.append(_Mark(kind="handoff", at=brief.ts))
    return marks
