"""`status`, `list`, `tab` and `stop`: a Codex session's zone, from outside Codex."""

from __future__ import annotations

import os
import sys
import time
from argparse import Namespace

from cairn import hosts, paths
from cairn.errors import CairnError
from cairn.hosts.codex.gauge import TICK, Gauge
from cairn.i18n import tr
from cairn.support import files
from cairn.support.text import digest, printable
from cairn.system import relaunch, streams


def status(options: Namespace) -> None:
    streams.show(Gauge(hosts.workspace(), options.session).line())


def list_sessions(options: Namespace) -> None:
    streams.show(Gauge(hosts.workspace()).listing())


def tab(options: Namespace) -> None:
    """The watcher runs while its marker file holds its token, so nothing is ever ended by a stale process id."""
    gauge = Gauge(hosts.workspace(), options.session)
    if not sys.stdout.isatty():
        raise CairnError(tr("`cairn tab` sets a terminal's title, so run it in a terminal."))
    if not options.token:
        token = os.urandom(8).hex()
        files.write(_marker(), token)
        relaunch.start_detached("tab", f"--token={token}", f"--session={gauge.pin}")
        return streams.show(tr("The title shows the zone until `cairn stop`."))
    marker = _marker()
    while files.read_bytes(marker).decode() == options.token:
        if not sys.stdout.isatty():  # the terminal was closed
            return files.remove(marker)
        streams.write(f"\x1b]0;{printable(gauge.line())}\x07")
        time.sleep(TICK)
    streams.write("\x1b]0;\x07")


def stop(options: Namespace) -> None:
    """This terminal's watcher if it has one, or else all."""
    markers = paths.TAB.existing()
    if sys.stdout.isatty() and _marker() in markers:
        markers = [_marker()]
    files.remove(*markers)
    streams.show(tr("Stopped.") if markers else tr("No `cairn tab` is running."))


def _marker() -> str:
    terminal = os.environ.get("WT_SESSION", "") if sys.platform == "win32" else os.ttyname(sys.stdout.fileno())
    return paths.TAB(key=digest(terminal))
