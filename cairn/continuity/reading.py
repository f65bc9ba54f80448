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
    from cairn.history.ingest import Source
    from cairn.history.store import History

# Seconds after which a hook begins no further batch.
AT_TURN_END, AT_START, AT_COMPACTION = 0.1, 0.1, 0.5


def source(workspace: Workspace, path: str, session: str, host: str, worktree: str, *, asked: bool = True) -> Source:
    """What was said while history was off is read only when the user has `asked` for it."""
    from cairn.history.ingest import Source

    found, marks = (
        Source(path, session, host, workspace.host_named(host).reader),
        files.read_object(_marks_path(workspace)),
    )
    skips = [fastjson.number_at(marks, why, _name(path)) or 0 for why in ("erased", "unrecorded")[: 1 if asked else 2]]
    found.worktree, found.skip = worktree, int(max(skips))
    return found


def mark_unreadable(workspace: Workspace, why: str, paths: list[str]) -> None:
    """As far as these transcripts go now, they are "erased" or "unrecorded"."""
    with files.Lock(config.home_path("config.lock")):
        marks = files.read_object(_marks_path(workspace))
        sizes = {**marks.get(why, {}), **{_name(path): files.size_of(path) for path in paths if files.size_of(path)}}
        marks[why] = sizes if why == "erased" else dict(list(sizes.items())[-100:])
        files.write(_marks_path(workspace), fastjson.dumps(marks), durable=why == "erased")


def _marks_path(workspace: Workspace) -> str:
    return config.home_path("projects", workspace.project.id + ".unread")


def _name(path: str) -> str:
    return digest(os.path.basename(path))  # a host may move the file to its archive


def own(workspace: Workspace, path: str, seconds: float | None) -> None:
    """The calling session's transcript."""
    if not files.size_of(path):
        return
    if not (history := workspace.history):
        return mark_unreadable(workspace, "unrecorded", [path])
    from cairn.history import ingest

    found = source(workspace, path, workspace.session, workspace.host.name, workspace.project.worktree, asked=False)
    found.branch = workspace.project.branch
    ingest.read(history, found, _deadline(seconds))
    prune(workspace, history, hurried=True)


def subagents_edits(workspace: Workspace, paths: list[str]) -> None:
    own(workspace, workspace.transcript, AT_TURN_END)
    if (history := workspace.readable_history) and (transcript := history.of_session(workspace.session)):
        from cairn import secrets

        history.note_edits(transcript, [secrets.redact(path) for path in paths])


def others(workspace: Workspace, seconds: float | None) -> None:
    """Sessions that ended without a last hook or are still running and, given time, every backlog."""
    listed = sessions.recent(workspace.project)[: None if seconds is None else 5]
    behind = [(s["transcript"], s["id"], s["host"], s["worktree"]) for s in listed if files.size_of(s["transcript"])]
    if not (behind or (seconds is None and workspace.has_history)) or not (history := workspace.history):
        return
    behind += [(t.path, t.session, t.host, t.worktree) for t in history.unfinished()] if seconds is None else []
    deadline = _deadline(seconds)
    for path, *whose in behind:
        known = history.at_path(path)
        unchanged = known and known.progress["offset"] == files.size_of(path) and known.active >= files.modified(path)
        if not (unchanged and known and (deadline or not known.progress["gaps"])):
            from cairn.history import ingest

            ingest.read(history, source(workspace, path, whose[0], whose[1], whose[2], asked=False), deadline)
        if deadline and time.monotonic() > deadline:
            break
    prune(workspace, history, hurried=seconds is not None)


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
