"""The part of an injection that comes from the history. A fault in there must not cost the session its brief."""

from __future__ import annotations

from cairn import errors
from cairn.inject.budget import Section
from cairn.session import history_sync
from cairn.session.workspace import Workspace
from cairn.support.records import record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from cairn.history.store import History
    from cairn.ledger.entry import Entry

FRESH_DAYS = 7


@record
class Part:
    sections: list[Section]
    overtakes_brief: bool = False  # work went on after the brief that the injection gives


def after_compaction(workspace: Workspace, brief: Entry | None, transcript: str, summary: str) -> Part:
    def read(history: History) -> Part:
        from cairn.inject.standing_work import StandingWork
        from cairn.work import sessions, state

        own = history.at_path(transcript) or history.of_session(workspace.session)
        if not own:
            return Part([])
        work = state.of_session(history, own, with_commands=True)
        since = sessions.since_brief(workspace, history, brief, with_other_sessions=False)
        return Part(StandingWork(workspace, history, work, summary, since.messages).sections(), since.work_went_on)

    errors.attempt("history", lambda: history_sync.own(workspace, transcript, history_sync.AT_COMPACTION))
    return _guarded(workspace, read)


def for_new_session(workspace: Workspace, brief: Entry | None, predecessor: str, transcript: str) -> Part:
    """`predecessor` is the session that was cleared, or else the calling one."""

    def read(history: History) -> Part:
        from cairn.inject.past_work import PastWork
        from cairn.work import sessions

        headless = workspace.host.is_headless(transcript)
        past = sessions.to_continue(workspace, history, predecessor, headless=headless, days=FRESH_DAYS)
        since = sessions.since_brief(workspace, history, brief, with_other_sessions=True)
        was_cleared = past is not None and past.session == predecessor
        return Part(PastWork(workspace, history, was_cleared).sections(past, since.messages), since.work_went_on)

    if workspace.project.is_home:
        return Part([])
    errors.attempt("history", lambda: history_sync.others(workspace, history_sync.AT_START))
    return _guarded(workspace, read)


def _guarded(workspace: Workspace, read: Callable[[History], Part]) -> Part:
    try:
        if history := workspace.readable_history:
            return read(history)
    except Exception as error:
        errors.log("history", error)
    return Part([])
