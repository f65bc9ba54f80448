"""Prunes old history. A jump of the system clock is distrusted for a day, so that a wrong date deletes nothing."""

from __future__ import annotations

import os
import time

from cairn import paths
from cairn.session.workspace import Workspace
from cairn.support import clock, fastjson, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.history.store import History

_LEAP = 2 * clock.DAY  # a longer step may be a wrong clock
_PROBATION = clock.DAY  # for so long the clock must go on from there before it is believed
_WORTH_NOTING = 3600
_BATCH = 20_000


def prune(workspace: Workspace, history: History, *, hurried: bool) -> None:
    if workspace.is_history_a_copy:
        return
    before = cutoff(workspace)
    if not history.prune(before, _BATCH):
        return
    while not hurried and history.prune(before, _BATCH):
        pass
    files.remove(workspace.view_path)
    if os.path.exists(index := workspace.index_path("history")):
        from cairn.fulltext import sidecar

        sidecar.drop_before(index, history.first_seq() or 1 << 62, hurried=hurried)


def cutoff(workspace: Workspace) -> float:
    """What is older than this goes."""
    days: float = workspace.settings["retention_days"]
    return min(time.time(), trusted_time()) - days * clock.DAY


def trusted_time() -> float:
    """The clock's time, or after a leap in either direction the last time before it."""
    now = time.time()
    noted = files.read_object(paths.CLOCK())
    trusted = fastjson.number_at(noted, "trusted") or files.modified(paths.LAST_SWEEP()) or now
    leap = fastjson.number_at(noted, "leap")  # the first reading after it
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
        files.write(paths.CLOCK(), fastjson.dumps({"trusted": trusted, "leap": leap}))
    except OSError:
        pass  # a home that cannot be written is not pruned either
