"""Which earlier session a new one is told of, and what has happened since a brief was written."""

from __future__ import annotations

from cairn.base.plumbing import clock
from cairn.base.plumbing.records import record
from cairn.core.session.workspace import Workspace
from cairn.core.work.requests import only_hands_over
from cairn.stores.history.event import STRIDE, Command, Edit, Event, Message, Via
from cairn.stores.history.source import name_digest
from cairn.stores.history.store import History
from cairn.stores.history.transcript import Transcript
from cairn.stores.ledger.entry import Entry

_MAX_LATER_SESSIONS = 5
_MAX_MESSAGES = 300  # of one session


@record
class SinceBrief:
    messages: list[Message]  # oldest first
    work_went_on: bool


def most_telling(history: History, transcripts: list[Transcript]) -> Transcript | None:
    """The last that did some work or was cut short, else the last quick question."""
    latest = sorted(transcripts, key=lambda each: -each.active)[:_MAX_LATER_SESSIONS]
    for transcript in latest:
        if transcript.has_edits or transcript.was_cut_off:
            return transcript
        if len(history.thread(transcript, (Message.kind, Command.kind), 2)) > 1:
            return transcript
    return latest[0] if latest else None


def since_brief(history: History, brief: Entry | None, transcripts: list[Transcript]) -> SinceBrief:
    """In the brief's own session, and in those of the `transcripts` that were active later."""
    if not brief:
        return SinceBrief([], work_went_on=False)
    later = [each for each in transcripts if each.session != brief.session and each.active > brief.stated]
    later = sorted(later, key=lambda each: each.active)[-_MAX_LATER_SESSIONS:]
    own = history.of_session(brief.session)
    events = [event for each in [*filter(None, [own]), *later] for event in _after(history, each, brief)]
    events = [event for event in events if not only_hands_over(event)]
    return SinceBrief([event for event in events if isinstance(event, Message)], bool(events))


def is_last_thing_done(workspace: Workspace, brief: Entry) -> bool:
    """Whether it is of this branch, and no other session here has had a request or made an edit since."""
    project, history = workspace.project, workspace.readable_history
    if not project.is_this_branch(brief.branch, brief.ts):
        return False
    later = history.with_requests(brief.stated, 20) if history else []
    for transcript in later:
        is_elsewhere = project.git_dir and transcript.branch and not project.is_this_branch(transcript.branch, 0)
        if transcript.session == workspace.session or (is_elsewhere and transcript.session != brief.session):
            continue
        for event in _after(workspace.stored_history, transcript, brief):
            is_request = isinstance(event, Message) and event.via != Via.COMPACT and not only_hands_over(event)
            is_watched = transcript.session == brief.session or not transcript.headless
            if isinstance(event, Edit) or (is_request and is_watched):
                return False
    return True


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
