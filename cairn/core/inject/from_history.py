"""The part of an injection that comes from the history. A fault in there must not cost the session its brief."""

from __future__ import annotations

from cairn.base import errors
from cairn.base.plumbing.records import record
from cairn.core.inject.budget import Section
from cairn.core.session import history_sync
from cairn.core.session.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from cairn.stores.history.store import History
    from cairn.stores.history.transcript import Transcript
    from cairn.stores.ledger.entry import Entry


@record
class PartItems:
    sections: list[Section]
    overtakes_brief: bool = False  # work went on after the brief that the injection gives


def after_compaction(workspace: Workspace, brief: Entry | None, transcript: str, summary: str) -> PartItems:
    def read(history: History) -> PartItems:
        from cairn.core.inject.standing_work import StandingWork
        from cairn.core.work import sessions, state

        own = history.at_path(transcript) or history.of_session(workspace.session)
        if not own:
            return PartItems([])
        work = state.of_session(history, own, with_commands=True)
        since = sessions.since_brief(history, brief, [])
        return PartItems(StandingWork(workspace, history, work, summary, since.messages).sections(), since.work_went_on)

    errors.attempt("history", lambda: history_sync.own(workspace, transcript, history_sync.AT_COMPACTION))
    return _guarded(workspace, read)


def of_task(workspace: Workspace, brief: Entry | None, transcripts: list[Transcript], cleared: str) -> PartItems:
    """For a new session of the task that has these transcripts, the first first. `cleared` is the one it replaces."""

    def read(history: History) -> PartItems:
        from cairn.core.inject.past_work import PastWork
        from cairn.core.work import sessions

        its_own = [each for each in transcripts if each.session == cleared]
        last = its_own[0] if its_own else sessions.most_telling(history, transcripts)
        since = sessions.since_brief(history, brief, transcripts)
        past = PastWork(workspace, history, was_cleared=bool(cleared))
        first = [] if cleared or not last else [past.first_request(transcripts[: transcripts.index(last)])]
        return PartItems(first + past.sections(last, since.messages), since.work_went_on)

    return _guarded(workspace, read)


def is_last_thing_done(workspace: Workspace, brief: Entry) -> bool:
    if not workspace.readable_history:
        return workspace.project.is_this_branch(brief.branch, brief.ts)
    from cairn.core.work import sessions

    return sessions.is_last_thing_done(workspace, brief)


def _guarded(workspace: Workspace, read: Callable[[History], PartItems]) -> PartItems:
    try:
        if history := workspace.readable_history:
            return read(history)
    except Exception as error:
        errors.log("history", error)
    return PartItems([])
