"""Which earlier session a new one continues, and what the user has said since a brief was written."""

from __future__ import annotations

import time

from cairn.history.event import STRIDE, Command, Edit, Event, Message
from cairn.history.source import name_digest
from cairn.history.store import History
from cairn.history.transcript import Transcript
from cairn.ledger import holders
from cairn.ledger.entry import Entry
from cairn.session.workspace import Workspace
from cairn.support import clock
from cairn.support.records import record

_MAX_LATER_SESSIONS = 5
_MAX_MESSAGES = 300  # of one session


@record
class SinceBrief:
    messages: list[Message]  # oldest first
    work_went_on: bool


def to_continue(
    workspace: Workspace, history: History, preferred: str, *, headless: bool, days: float
) -> Transcript | None:
    """The `preferred` session, else the last of this branch that did some work, else the last quick question."""
    others = _others(workspace, history, time.time() - days * clock.DAY, preferred, headless)
    others.sort(key=lambda each: (each.session != preferred, each.worktree != workspace.project.worktree))
    for transcript in others:
        has_brief = workspace.ledger.brief_of(holders.chain(transcript.session))
        if transcript.session == preferred or transcript.has_edits or has_brief:
            return transcript
    for transcript in others:
        if len(history.thread(transcript, ("user", "command"), 2)) > 1:
            return transcript
    return others[0] if others else None


def since_brief(
    workspace: Workspace, history: History, brief: Entry | None, *, with_other_sessions: bool
) -> SinceBrief:
    if not brief:
        return SinceBrief([], work_went_on=False)
    events: list[Event] = []
    if own := history.of_session(brief.session):
        events = _after(history, own, brief)
    if with_other_sessions:
        later = [each for each in _others(workspace, history, brief.stated, "", False) if each.session != brief.session]
        for transcript in reversed(later[:_MAX_LATER_SESSIONS]):
            events += _after(history, transcript, brief)
    return SinceBrief([event for event in events if isinstance(event, Message)], bool(events))


def _others(workspace: Workspace, history: History, since: float, preferred: str, headless: bool) -> list[Transcript]:
    """The most recently active first. A rewind may give a session several transcripts, of which the last counts."""
    latest: dict[str, Transcript] = {}
    for transcript in history.with_requests(since, 100):
        latest.setdefault(transcript.session, transcript).has_edits |= transcript.has_edits
    latest.pop(workspace.session, None)
    watched = [each for each in latest.values() if headless or not each.headless or each.session == preferred]
    return [each for each in watched if each.session == preferred or _is_on_this_branch(workspace, each)]


def _is_on_this_branch(workspace: Workspace, transcript: Transcript) -> bool:
    project = workspace.project
    return not (project.git_dir and transcript.branch) or project.is_this_branch(transcript.branch, transcript.active)


def _after(history: History, transcript: Transcript, brief: Entry) -> list[Event]:
    """What came later: by the brief's place in the file where that is known, else by the clock."""
    events = history.thread(transcript, (Message.kind, Edit.kind, Command.kind), _MAX_MESSAGES)
    name, _, size = brief.data.get("written_at", "").partition(":")
    parts = [part for part, _ in history.lineage(transcript)]
    for newer, part in enumerate(parts):
        if size.isdecimal() and name_digest(part.path) == name:
            starts = {part.id: int(size) * STRIDE, **{later.id: 0 for later in parts[:newer]}}
            return [event for event in events if event.position >= starts.get(event.transcript, float("inf"))]
    written = clock.iso(brief.stated)
    return [event for event in events if event.time > written]
