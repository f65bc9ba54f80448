"""A whole project at a glance, as plain values."""

from __future__ import annotations

import os

from cairn.history.event import TokenCount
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

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

MAX_SESSIONS = 100
MAX_POINTS = 600


def of_project(workspace: Workspace) -> Json:
    history_sync.catch_up(workspace)
    project, ledger, history = workspace.project, workspace.ledger, workspace.stored_history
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
    """`points` and `marks` are in time's order; a point is a moment and a number of tokens."""
    events = history.thread(transcript, ("user", "usage", "compaction"))
    host, counts = workspace.host_named(transcript.host), [event for event in events if isinstance(event, TokenCount)]
    peak = max((event.tokens for event in counts), default=0)
    told = next((int(event.window) for event in reversed(counts) if event.window.isdecimal()), None)
    window = told or (host.window(transcript.session, counts[-1].text, peak) if counts else None)
    requests = [event.text for event in events if event.kind == "user"]
    marks = [{"kind": "compaction", "at": clock.parse_iso_or(e.time, 0)} for e in events if e.kind == "compaction"]
    marks += [
        {"kind": "handoff", "at": b.ts} for b in briefs if b.session == transcript.session and "trigger" not in b.data
    ]
    thinned = counts[:: len(counts) // MAX_POINTS + 1][:-1] + counts[-1:]
    return {
        "id": transcript.session,
        "host": host.title,
        "branch": transcript.branch,
        "title": clip(next((text for text in requests if len(text) >= 20), "".join(requests[:1])), 140),
        "time": next((event.time for event in reversed(events) if event.time), clock.iso(transcript.active)),
        "requests": len(requests),
        "window": min(filter(None, (window, workspace.settings["window"])), default=None),
        "points": [[clock.parse_iso_or(event.time, 0), event.tokens] for event in thinned],
        "marks": marks,
        "compactions": audit.of_transcript(workspace, history, transcript, stated),
    }
