"""What a session that has stayed open hears at its next prompt: new rules, and its task's progress elsewhere."""

from __future__ import annotations

import time

from cairn.base import parts, paths
from cairn.base.i18n import age_of, tr
from cairn.base.plumbing import files
from cairn.core.session.state import Session
from cairn.core.session.workspace import Workspace
from cairn.stores.ledger import seal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.core.inject.budget import Section

_OTHERS = 5  # of the task's sessions, the latest to join
_NEWEST = 20
_MAX_FILES = 5
_CLOCK_TICK = 0.02  # seconds by which a file's date may lag behind the clock


def may_become_due(workspace: Workspace) -> bool:
    """Whether a prompt can have news although no file that the idle marker watches has changed."""
    return bool(_others(workspace)) or _has_ledger_changed(workspace)


def is_due(workspace: Workspace) -> bool:
    """Only looks at the dates of files."""
    return bool(workspace.caller.caught_up) and (_has_ledger_changed(workspace) or bool(_active_since(workspace)))


def note_up_to_date(workspace: Workspace, moment: float = 0) -> None:
    history = workspace.readable_history if _others(workspace) else None
    newest = history.newest_seq() if history else workspace.caller.heard_until
    workspace.caller.update(caught_up=moment or time.time(), heard_until=newest)


def note_what_can_be_recalled(workspace: Workspace) -> None:
    """So that a project without such entries keeps its idle prompts."""
    session = workspace.caller
    newest = [] if workspace.project.is_home else workspace.ledger.settled(_NEWEST)
    session.update(may_recall=len(newest) >= _NEWEST or any(entry.id not in session.given for entry in newest))


def text(workspace: Workspace) -> str:
    from cairn.core.inject import budget
    from cairn.core.inject.selection import Selection

    session, now = workspace.caller, time.time()
    active = _active_since(workspace)
    sections = [_progress(workspace, active)] if active else []
    if _has_ledger_changed(workspace):
        known, after = set(session.given), workspace.ledger.seq_of(session.bookmark)
        pick = Selection(workspace, lambda entry: entry.id in known or entry.session == session.id, after)
        sections.insert(0, pick.constraints(session.id))
        note_what_can_be_recalled(workspace)
    said = ""
    if any(section.items for section in sections):
        said, ids = budget.pack(parts.MEANWHILE(), sections, parts.MEANWHILE.share, workspace.host)
        session.give(ids)
    note_up_to_date(workspace, now)
    return said


def _others(workspace: Workspace) -> list[str]:
    return [member.session for member in workspace.tasks.members(workspace.session)[1 : _OTHERS + 1]]


def _has_ledger_changed(workspace: Workspace) -> bool:
    return 0 < workspace.caller.caught_up <= files.modified(paths.ledger() + seal.SEAL) + _CLOCK_TICK


def _active_since(workspace: Workspace) -> list[str]:
    since = workspace.caller.caught_up - _CLOCK_TICK
    return [each for each in _others(workspace) if files.modified(Session(each).transcript) >= since]


def _progress(workspace: Workspace, active: list[str]) -> Section:
    from cairn.base.plumbing.text import clip, squeeze
    from cairn.core.inject.budget import Item, Section
    from cairn.core.session import history_sync
    from cairn.core.work.requests import only_hands_over
    from cairn.stores.history.event import Edit, Message, Prose

    history_sync.others(workspace, history_sync.AT_START)
    history, items = workspace.readable_history, []
    for transcript in filter(None, map(history.of_session, active)) if history else ():
        events = workspace.stored_history.thread(transcript, (Message.kind, Edit.kind, Prose.kind), 50)
        new = [event for event in events if event.first_seq > workspace.caller.heard_until]
        asked = [event.text for event in new if isinstance(event, Message) and not only_hands_over(event)]
        edited = list(dict.fromkeys(transcript.relative(event.text) for event in new if isinstance(event, Edit)))
        said = [event.text for event in new if isinstance(event, Prose)]
        if not (edited or ((asked or said) and not transcript.headless)):
            continue
        lines = [f"- {workspace.host_named(transcript.host).title}, {age_of(transcript.active)}"]
        lines += ["  - " + tr("The user's last words there: {text}", text=clip(each, 200)) for each in asked[-1:]]
        if edited:
            more = f" (+{len(edited) - _MAX_FILES})" if len(edited) > _MAX_FILES else ""
            lines.append("  - " + tr("Files edited: {names}", names=squeeze(", ".join(edited[-_MAX_FILES:])) + more))
        lines += ["  - " + tr("The agent's last words: {text}", text=clip(each, 200)) for each in said[-1:]]
        items.append(Item("", "\n".join(lines)))
    return Section(parts.MOVED_ON, items, hint=workspace.host.hint("resume"))
