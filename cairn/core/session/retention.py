"""Drops the oldest history: past `retention_days` if the user has set that, and past the size limit once they know.

A jump of the system clock is distrusted for a day, so that a wrong date deletes nothing.
"""

from __future__ import annotations

import os
import time

from cairn.base import paths
from cairn.base.i18n import tr
from cairn.base.plumbing import clock, files, jsondata
from cairn.core.session.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.stores.history.store import History

MAX_BYTES = 500 << 20
_NEARLY = 0.9
_NOTICE_DAYS = 7
_LEAP = 2 * clock.DAY  # a longer step may be a wrong clock
_PROBATION = clock.DAY  # for so long the clock must go on from there before it is believed
_WORTH_NOTING = 3600
_BATCH = 20_000


def prune(workspace: Workspace, history: History, *, hurried: bool) -> None:
    if workspace.is_history_a_copy:
        return
    told = files.modified(paths.TOLD_HISTORY_FULL(project=workspace.project.id))
    max_bytes = MAX_BYTES if told and _now() - told > _NOTICE_DAYS * clock.DAY else float("inf")
    before = cutoff(workspace)
    if not history.prune(before, _BATCH, max_bytes=max_bytes):
        return
    while not hurried and history.prune(before, _BATCH, max_bytes=max_bytes):
        pass
    # SQLite's index keeps the words of deleted rows, so all of it goes. The next search makes it again.
    files.remove(workspace.view_path, *files.starting_with(workspace.index_path("history")))


def cutoff(workspace: Workspace) -> float:
    """What is older than this goes."""
    days = workspace.settings["retention_days"]
    return float(_now() - days * clock.DAY) if days else float("-inf")


def warning(workspace: Workspace) -> str:
    """For the user, if the history is nearly full. The caller must show it: the days of notice count from now."""
    told = paths.TOLD_HISTORY_FULL(project=workspace.project.id)
    path = paths.HISTORY(project=workspace.project.id)
    if files.size_of(path) < _NEARLY * MAX_BYTES:
        files.remove(told)
        return ""
    if not os.path.exists(told):
        files.write(told, "")
    return tr(
        "This project's history is near its limit of {mb} MB. Past that the oldest is dropped, but not within {days} "
        "days of the first such notice. To keep it all, copy {path}.",
        mb=MAX_BYTES >> 20,
        days=_NOTICE_DAYS,
        path=path,
    )


def first_warning(workspace: Workspace) -> str:
    was_told = os.path.exists(paths.TOLD_HISTORY_FULL(project=workspace.project.id))
    text = warning(workspace)
    return f"Cairn: {text}" if text and not was_told else ""


def _now() -> float:
    return min(time.time(), trusted_time())


def trusted_time() -> float:
    """The clock's time, or after a leap in either direction the last time before it."""
    now = time.time()
    noted = files.read_object(paths.CLOCK())
    trusted = jsondata.number_at(noted, "trusted") or files.modified(paths.LAST_SWEEP()) or now
    leap = jsondata.number_at(noted, "leap")  # the first reading after it
    if leap and abs(now - trusted) > _LEAP and now - leap >= _PROBATION:
        trusted = leap
        leap = None
    if abs(now - trusted) > _LEAP:
        if not leap or now < leap:
            _note(trusted, now)
        return trusted
    if not noted or noted.get("leap") or abs(now - trusted) > _WORTH_NOTING:
        _note(now, None)
    return now


def _note(trusted: float, leap: float | None) -> None:
    try:
        files.write(paths.CLOCK(), jsondata.dumps({"trusted": trusted, "leap": leap}))
    except OSError:
        pass  # a home that cannot be written is not pruned either
