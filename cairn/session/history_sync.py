"""Keeps a project's history up to date with its sessions' transcripts."""

from __future__ import annotations

import time

from cairn.errors import attempt
from cairn.session import recent, retention
from cairn.session.workspace import Workspace
from cairn.support import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.history.source import Source
    from cairn.history.store import History
    from cairn.history.transcript import Transcript

# Seconds after which a hook begins no further batch.
AT_TURN_END, AT_START, AT_COMPACTION = 0.1, 0.1, 0.5


def source(workspace: Workspace, path: str, session: str, host: str, worktree: str, *, asked: bool = True) -> Source:
    """What was said while history was off is read only when the user has `asked` for it."""
    from cairn.history.source import Source
    from cairn.session import withheld

    marks = withheld.of_transcript(workspace.project, path)
    found = Source(path, session, host, workspace.host_named(host).reader, worktree)
    found.skip = max(marks.erased, marks.off, 0 if asked else marks.unrecorded)
    found.withheld = max(found.skip, marks.unrecorded, marks.unknown)
    found.not_before = retention.trusted_time()
    return found


def of_subagents(workspace: Workspace, parent: Source) -> list[Source]:
    transcripts = workspace.host_named(parent.host).subagent_transcripts(parent.path)
    found = [source(workspace, path, parent.session, parent.host, parent.worktree) for path in transcripts]
    for each in found:
        each.parent = parent.session
    return found


def own(workspace: Workspace, path: str, seconds: float | None) -> None:
    """The calling session's transcript."""
    if not files.size_of(path):
        return
    if not (history := workspace.history):
        from cairn.session import withheld

        return withheld.note_unrecorded(workspace.project, path)
    found = source(workspace, path, workspace.session, workspace.host.name, workspace.project.worktree, asked=False)
    found.branch = workspace.project.branch
    _read(workspace, history, found, _deadline(seconds))
    retention.prune(workspace, history, hurried=True)


def subagents_edits(workspace: Workspace, agent: str, paths: list[str]) -> None:
    own(workspace, workspace.transcript, AT_TURN_END)
    if (history := workspace.readable_history) and (transcript := history.of_session(workspace.session)):
        from cairn import secrets
        from cairn.history import writer
        from cairn.history.event import Edit

        writer.add_reported_edits(history, transcript, [Edit(secrets.redact(path), agent=agent) for path in paths])


def others(workspace: Workspace, seconds: float | None) -> None:
    """Sessions that ended without a last hook or are still running and, given time, every backlog."""
    hurried = seconds is not None
    listed = recent.of_project(workspace.project)[: 5 if hurried else None]
    behind = [(s["transcript"], s["id"], s["host"], s["worktree"]) for s in listed if files.size_of(s["transcript"])]
    if not behind and (hurried or not workspace.has_history):
        return
    if not (history := workspace.history):
        return
    if not hurried:
        behind += [(t.path, t.session, t.host, t.worktree) for t in history.unfinished() if files.size_of(t.path)]
    deadline = _deadline(seconds)
    for path, session, host, worktree in behind:
        known = history.at_path(path)
        if not (known and _is_read(known, hurried)):
            _read(workspace, history, source(workspace, path, session, host, worktree, asked=False), deadline)
        if deadline and time.monotonic() > deadline:
            break
    retention.prune(workspace, history, hurried=hurried)


def _is_read(transcript: Transcript, hurried: bool) -> bool:
    progress, path = transcript.progress, transcript.path
    if progress.offset != files.size_of(path) or transcript.active < files.modified(path):
        return False
    return not (progress.is_outdated if hurried else progress.has_backlog)


def _read(workspace: Workspace, history: History, found: Source, deadline: float | None) -> None:
    """Hooks report a running session's subagents. Of a session that an earlier version read, their files are read."""
    from cairn.history import ingest

    if ingest.read(history, found, deadline).began_again:
        for subagent in of_subagents(workspace, found):
            ingest.read(history, subagent, deadline)
            if deadline and time.monotonic() > deadline:
                break


def note_compaction(workspace: Workspace, text: str | None = None, summary: str | None = None) -> None:
    """Keeps what Cairn gave back, and the host's summary, for the audit."""
    if (history := workspace.history) and (transcript := history.of_session(workspace.session)):
        history.note_injection(transcript, text, summary)


def catch_up(workspace: Workspace) -> None:
    """For a command. One that may not write, as in Codex's sandbox, works with what is there."""
    if workspace.settings["enabled"]:
        attempt("history", lambda: others(workspace, None))


def _deadline(seconds: float | None) -> float | None:
    return None if seconds is None else time.monotonic() + seconds
