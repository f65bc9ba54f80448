"""Keeps a project's history up to date with its sessions' transcripts."""

from __future__ import annotations

import time

from cairn.base.errors import attempt
from cairn.base.plumbing import files
from cairn.core.session import recent, retention
from cairn.core.session.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.core.session.recent import RecentSession
    from cairn.stores.history.source import Source
    from cairn.stores.history.store import History
    from cairn.stores.history.transcript import Transcript

# Seconds after which a hook begins no further batch.
AT_TURN_END = 0.1
AT_START = 0.1
AT_COMPACTION = 0.5

_SESSIONS_PER_HOOK = 5


def source(workspace: Workspace, path: str, session: str, host: str, worktree: str, *, asked: bool = True) -> Source:
    """What was said while history was off is read only when the user has `asked` for it."""
    from cairn.core.session import withheld
    from cairn.core.session.withheld_records import WithheldRecords
    from cairn.stores.history.source import Source

    marks = withheld.of_transcript(workspace.project, path)
    found = Source(path, session, host, workspace.host_named(host).reader, worktree)
    found.skip = max(marks.erased, marks.off)
    if not asked:
        found.skip = max(found.skip, marks.unrecorded)
    found.withheld = max(found.skip, marks.unrecorded)
    reasons = ("erased", "off") if asked else ("erased", "off", "unrecorded")
    found.withheld_among = WithheldRecords(workspace.project, workspace.host_named(host), path, reasons).among
    if not workspace.is_history_a_copy:
        found.not_before = retention.trusted_time()
    return found


def of_subagents(workspace: Workspace, parent: Source) -> list[Source]:
    transcripts = workspace.host_named(parent.host).subagent_transcripts(parent.path)
    found = [source(workspace, path, parent.session, parent.host, parent.worktree) for path in transcripts]
    for each in found:
        each.parent = parent.session
    return found


def own(workspace: Workspace, path: str, seconds: float | None) -> None:
    """Reads what is new in the calling session's transcript."""
    workspace.host.refresh(path)
    if not files.size_of(path):
        return
    if not (history := workspace.history):
        from cairn.core.session import withheld

        withheld.note_unrecorded(workspace.project, path)
        return
    found = source(workspace, path, workspace.session, workspace.host.name, workspace.project.worktree, asked=False)
    found.branch = workspace.project.branch
    _read(workspace, history, found, _deadline(seconds))
    retention.prune(workspace, history, hurried=True)


def up_to_date(workspace: Workspace, path: str) -> History:
    """A history that has all of the caller's transcript, even where nothing may be recorded."""
    if workspace.settings["enabled"] and (history := workspace.history):
        own(workspace, path, None)
        return history
    return in_memory(workspace, path)


def in_memory(workspace: Workspace, path: str, *, of_subagent: bool = False) -> History:
    from cairn.stores.database import IN_MEMORY
    from cairn.stores.history import ingest
    from cairn.stores.history.store import History

    history = History(IN_MEMORY, 0)
    found = source(workspace, path, workspace.session, workspace.host.name, workspace.project.worktree)
    found.reader = lambda state: workspace.host.reader({**state, "as_session": of_subagent})
    ingest.read(history, found, None)
    return history


def subagents_edits(workspace: Workspace, agent: str, paths: list[str]) -> None:
    own(workspace, workspace.transcript, AT_TURN_END)
    if (history := workspace.readable_history) and (transcript := history.of_session(workspace.session)):
        from cairn.base import secrets
        from cairn.stores.history import writer
        from cairn.stores.history.event import Edit

        writer.add_reported_edits(history, transcript, [Edit(secrets.redact(path), agent=agent) for path in paths])


def others(workspace: Workspace, seconds: float | None) -> None:
    """Reads sessions that ended without a last hook or still run. Without a time limit, every backlog too."""
    hurried = seconds is not None
    sessions = _recent_with_files(workspace, hurried)
    if not sessions and (hurried or not workspace.has_history):
        return
    if not (history := workspace.history):
        return
    unfinished = []
    if not hurried:
        unfinished = [transcript for transcript in history.unfinished() if files.size_of(transcript.path)]
    _read_each(workspace, history, sessions, unfinished, _deadline(seconds))
    retention.prune(workspace, history, hurried=hurried)


def _recent_with_files(workspace: Workspace, hurried: bool) -> list[RecentSession]:
    sessions = recent.of_project(workspace.project)
    if hurried:
        sessions = sessions[:_SESSIONS_PER_HOOK]
    for session in sessions:
        workspace.host_named(session.host).refresh(session.transcript)
    return [session for session in sessions if files.size_of(session.transcript)]


def _read_each(
    workspace: Workspace,
    history: History,
    sessions: list[RecentSession],
    unfinished: list[Transcript],
    deadline: float | None,
) -> None:
    places = [(each.transcript, each.id, each.host, each.worktree) for each in sessions]
    places += [(each.path, each.session, each.host, each.worktree) for each in unfinished]
    for path, session, host, worktree in places:
        known = history.at_path(path)
        if not (known and _is_read(known, hurried=deadline is not None)):
            _read(workspace, history, source(workspace, path, session, host, worktree, asked=False), deadline)
        if _has_passed(deadline):
            break


def _is_read(transcript: Transcript, hurried: bool) -> bool:
    progress = transcript.progress
    path = transcript.path
    if progress.offset != files.size_of(path) or transcript.active < files.modified(path):
        return False
    if hurried:
        return not progress.is_outdated
    return not progress.has_backlog


def _read(workspace: Workspace, history: History, found: Source, deadline: float | None) -> None:
    """Subagents' files are read only when their session's is read anew; otherwise hooks report their edits."""
    from cairn.stores.history import ingest

    if ingest.read(history, found, deadline).began_again:
        for subagent in of_subagents(workspace, found):
            ingest.read(history, subagent, deadline)
            if _has_passed(deadline):
                break


def note_compaction(workspace: Workspace, text: str | None = None, summary: str | None = None) -> None:
    """Keeps what Cairn gave back, and the host's summary, for the audit."""
    if (history := workspace.history) and (transcript := history.of_session(workspace.session)):
        history.note_injection(transcript, text, summary)


def catch_up(workspace: Workspace) -> None:
    """Reads all that is new, before a command. A failure, as in Codex's read-only sandbox, is only logged."""
    if workspace.settings["enabled"]:
        attempt("history", lambda: others(workspace, None))


def _deadline(seconds: float | None) -> float | None:
    return None if seconds is None else time.monotonic() + seconds


def _has_passed(deadline: float | None) -> bool:
    return deadline is not None and time.monotonic() > deadline
