"""Keeps a project's history up to date with its sessions' transcripts."""

from __future__ import annotations

import os
import time

from cairn import config
from cairn.continuity import sessions
from cairn.continuity.workspace import Workspace
from cairn.errors import attempt
from cairn.support import clock, fastjson, files
from cairn.support.text import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.history.source import Source
    from cairn.history.store import History
    from cairn.history.transcript import Transcript

# Seconds after which a hook begins no further batch.
AT_TURN_END, AT_START, AT_COMPACTION = 0.1, 0.1, 0.5
_MAX_UNRECORDED = 100  # transcripts whose mark is kept
_WHOLE_FILE = 1 << 49


def source(workspace: Workspace, path: str, session: str, host: str, worktree: str, *, asked: bool = True) -> Source:
    """What was said while history was off is read only when the user has `asked` for it."""
    from cairn.history.source import Source

    marks = files.read_object(_marks_path(workspace))
    erased = int(fastjson.number_at(marks, "erased", _name(path)) or 0)
    unrecorded = int(fastjson.number_at(marks, "unrecorded", _name(path)) or 0)
    found = Source(path, session, host, workspace.host_named(host).reader, worktree)
    found.skip = erased if asked else max(erased, unrecorded)
    found.withheld = max(erased, unrecorded)
    if not unrecorded and len(marks.get("unrecorded", ())) >= _MAX_UNRECORDED:
        found.withheld = _WHOLE_FILE  # its mark may have been dropped
    return found


def of_subagents(workspace: Workspace, parent: Source) -> list[Source]:
    paths = workspace.host_named(parent.host).subagent_transcripts(parent.path)
    found = [source(workspace, path, parent.session, parent.host, parent.worktree) for path in paths]
    for each in found:
        each.parent = parent.session
    return found


def mark_unreadable(workspace: Workspace, why: str, paths: list[str]) -> None:
    """As far as these transcripts go now, they are "erased" or "unrecorded"."""
    with files.Lock(config.home_path("config.lock")):
        marks = files.read_object(_marks_path(workspace))
        sizes = {**marks.get(why, {}), **{_name(path): _length(path) for path in paths if files.size_of(path)}}
        marks[why] = sizes if why == "erased" else dict(list(sizes.items())[-_MAX_UNRECORDED:])
        files.write(_marks_path(workspace), fastjson.dumps(marks), durable=why == "erased")


def _length(path: str) -> int:
    from cairn.history.source import COMPRESSED

    return _WHOLE_FILE if path.endswith(COMPRESSED) else files.size_of(path)


def _marks_path(workspace: Workspace) -> str:
    return config.home_path("projects", workspace.project.id + ".unread")


def _name(path: str) -> str:
    from cairn.history.source import plain_name

    return digest(plain_name(path))


def own(workspace: Workspace, path: str, seconds: float | None) -> None:
    """The calling session's transcript."""
    if not files.size_of(path):
        return
    if not (history := workspace.history):
        return mark_unreadable(workspace, "unrecorded", [path])
    found = source(workspace, path, workspace.session, workspace.host.name, workspace.project.worktree, asked=False)
    found.branch = workspace.project.branch
    _read(workspace, history, found, _deadline(seconds))
    prune(workspace, history, hurried=True)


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
    listed = sessions.recent(workspace.project)[: 5 if hurried else None]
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
    prune(workspace, history, hurried=hurried)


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


def prune(workspace: Workspace, history: History, *, hurried: bool) -> None:
    before, pruned = time.time() - workspace.settings["retention_days"] * clock.DAY, False
    while not (pruned and hurried) and history.prune(before, 20_000):
        pruned = True
    if pruned:
        files.remove(workspace.view_path)
    if pruned and os.path.exists(index := workspace.index_path("history")):
        from cairn.fulltext import sidecar

        sidecar.drop_before(index, history.database.value("SELECT min(seq) FROM events") or 1 << 62, hurried=hurried)


def _deadline(seconds: float | None) -> float | None:
    return None if seconds is None else time.monotonic() + seconds
