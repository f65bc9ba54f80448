"""A session starts, or starts again: joins it to its task, and works out what its context lacks."""

from __future__ import annotations

import os
import time

from cairn.base import errors, paths
from cairn.base.errors import CairnError, attempt
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.core.capture import pending
from cairn.core.hooks import origin
from cairn.core.inject import catching_up, compose
from cairn.core.session import earlier, history_sync, openings, retention
from cairn.core.session.host import Call, Reply
from cairn.core.session.state import Phase
from cairn.core.session.workspace import Workspace

_ENOUGH_SESSIONS = 10  # for something to have been said twice


def begin(workspace: Workspace, call: Call) -> Reply:
    """Joins the session to its task and returns its injection. A later hook calls it if the start was missed."""
    session = workspace.caller
    if session.due and (call.event != "session-start" or call.cause == "resume"):
        call.cause = session.due
    if call.event == "session-start" and call.cause != "compact":
        attempt(call.event, lambda: _read_earlier(workspace, call))
    now = time.time()
    try:
        if call.cause != "compact":
            origin.join_task(workspace, call)
        bookmark = _catch_up(workspace, call)
        injection = _compose(workspace, call)
    except (CairnError, OSError) as error:
        return _postpone(workspace, call, error)
    except BaseException as interruption:
        from cairn.core.hooks import ledger_repair

        return _postpone(workspace, call, ledger_repair.hand_over(workspace, interruption))

    def remember() -> None:
        session.note_injection(now, bookmark, injection.ids, is_new_context=injection.is_new_context)
        catching_up.note_what_can_be_recalled(workspace)
        if not session.caught_up:
            catching_up.note_up_to_date(workspace, now)

    attempt(call.event, remember)
    reply = Reply(injection.text, injection.gist)
    if injection.gist:
        attempt(call.event, lambda: openings.keep(workspace, injection.text))
    attempt(call.event, lambda: _tell_once(workspace, call, reply))
    if workspace.memory_wants_rebuild:
        reply.rebuild_in = workspace.project.worktree
    return reply


def _read_earlier(workspace: Workspace, call: Call) -> None:
    if earlier.is_due(workspace):
        earlier.have_read(workspace, is_watched=_is_watched(workspace, call))


def _is_watched(workspace: Workspace, call: Call) -> bool:
    return workspace.host.shows_notices and not workspace.host.is_headless(call.transcript)


def _tell_once(workspace: Workspace, call: Call, reply: Reply) -> None:
    """Adds the notices that the user gets only once. They wait if nobody would see them, as in a headless run."""
    if not _is_watched(workspace, call):
        return
    reply.tell(earlier.notice(workspace))
    if workspace.caller.outbox:
        from cairn.core.hooks import delivery

        reply.tell(delivery.to_user(workspace))
    reply.tell(retention.first_warning(workspace))
    if workspace.memory:
        from cairn.core.rules import proposals

        reply.tell(proposals.notice(workspace))
    if call.cause == "startup":
        reply.tell(_offer_to_learn(workspace))


def _offer_to_learn(workspace: Workspace) -> str:
    history = None if os.path.exists(paths.TOLD_OF_LEARNING()) else workspace.readable_history
    if not history or len(history.with_requests(0, _ENOUGH_SESSIONS)) < _ENOUGH_SESSIONS:
        return ""
    files.write(paths.TOLD_OF_LEARNING(), "")
    return tr(
        "Cairn: {skill} finds what you have had to say more than once, and offers to make rules of it.",
        skill=workspace.host.skill.format(name="learn"),
    )


def _catch_up(workspace: Workspace, call: Call) -> str:
    """Stores the briefs that wait, and returns the ledger's bookmark."""
    bookmark = workspace.ledger.bookmark()  # first, so that a lock is waited for only once
    if pending.waiting(workspace.project.id):
        attempt(call.event, lambda: pending.store_waiting(workspace))
        bookmark = workspace.ledger.bookmark()
    return bookmark


def _postpone(workspace: Workspace, call: Call, error: Exception) -> Reply:
    if workspace.caller.is_postponed and call.event != "session-start":  # the user has been told
        return Reply()
    errors.log(call.event, error)
    attempt(call.event, lambda: workspace.caller.update(due=call.cause or "startup", is_postponed=True))
    notice = tr(
        "Cairn cannot read its data, and will give the session its rules and tasks once it can. {cause}", cause=error
    )
    return Reply(notice=notice)


def _compose(workspace: Workspace, call: Call) -> compose.Injection:
    session = workspace.caller
    is_reported_late = call.cause == "compact" and session.phase == Phase.RESTARTED
    if is_reported_late or origin.may_hold_an_injection(workspace) or _is_left_to_prompt(workspace, call):
        return compose.Injection("", [], is_new_context=False)
    if call.cause == "compact":
        injection = compose.after_compaction(workspace, session.summary, call.transcript)
        attempt(call.event, lambda: history_sync.note_compaction(workspace, injection.text))
        injection.gist = ""  # the user hears of a compaction when its brief is stored
        return injection
    if call.cause in ("resume", "fork", "rewind") and session.told and not _has_begun_again(workspace, call):
        return news(workspace)
    return compose.for_new_session(workspace, call.transcript)


def _has_begun_again(workspace: Workspace, call: Call) -> bool:
    """Editing the first message in Codex resumes the session in a transcript that keeps nothing of the old one."""
    has_moved = workspace.caller.told_in not in ("", call.transcript)
    return has_moved and workspace.host.begins_empty(call.transcript)


def _is_left_to_prompt(workspace: Workspace, call: Call) -> bool:
    """A resumed session whose compaction has ended unreported. Its first prompt's hook may be running already."""
    session = workspace.caller
    if call.event != "session-start" or session.phase != Phase.COMPACTING:
        return False
    return bool(workspace.host.summary_after(call.transcript, session.phase_offset))


def news(workspace: Workspace) -> compose.Injection:
    if not _holds_injection(workspace):
        return compose.news(workspace, "", [])
    return compose.news(workspace, workspace.caller.bookmark, list(workspace.caller.given))


def _holds_injection(workspace: Workspace) -> bool:
    """Whether a resumed context still has Cairn's text. What followed a compaction stays until a rewind drops it."""
    host = workspace.host
    transcript = workspace.transcript
    if not (host.resumes_with_injection or host.summary_after(transcript, 0)):
        return False
    return not workspace.caller.was_last_told_before(host.dropped_injection_at(transcript))
