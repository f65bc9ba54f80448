"""`status`, `list`, `tab` and `stop`: a session's zone, from outside its host."""

from __future__ import annotations

import os
import sys
import time
from argparse import Namespace

from cairn import hosts
from cairn.base import paths
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.base.plumbing.text import digest, printable
from cairn.base.process import relaunch, streams
from cairn.extras.gauge import TICK, Gauge


def gauge_for(options: Namespace, *, is_live: bool) -> Gauge:
    """Unless told otherwise, a live display is for the hosts that have no status line, and an agent means its own."""
    workspace = hosts.workspace()
    pin = _pin(options)
    meant = sorted(hosts.every(), key=lambda host: host.has_status_line)
    if options.host:
        meant = [hosts.adapter(options.host)]
    elif is_live and not pin:
        meant = [host for host in meant if not host.has_status_line]
    elif workspace.host in meant and not pin:
        meant = [hosts.adapter(workspace.host.name)]
    return Gauge(workspace, meant, pin)


def status(options: Namespace) -> None:
    streams.show(gauge_for(options, is_live=False).line())


def list_sessions(options: Namespace) -> None:
    streams.show(Gauge(hosts.workspace(), [hosts.adapter(options.host)] if options.host else hosts.every()).listing())


def tab(options: Namespace) -> None:
    """The watcher runs while its marker file holds its token, so nothing is ever ended by a stale process id."""
    gauge = gauge_for(options, is_live=True)
    if not sys.stdout.isatty():
        raise CairnError(tr("`cairn tab` sets a terminal's title, so run it in a terminal."))
    if not options.token:
        token = os.urandom(8).hex()
        files.write(_marker(), token)
        relaunch.start_detached("tab", f"--token={token}", *passed_on(options))
        return streams.show(tr("The title shows the zone until `cairn stop`."))
    marker = _marker()
    while files.read_bytes(marker).decode() == options.token:
        if not sys.stdout.isatty():  # the terminal was closed
            return files.remove(marker)
        streams.write(f"\x1b]0;{printable(gauge.line())}\x07")
        time.sleep(TICK)
    streams.write("\x1b]0;\x07")


def passed_on(options: Namespace) -> list[str]:
    """The flags for another process that is to follow the same session."""
    return [f"--session={_pin(options)}", *([f"--host={options.host}"] if options.host else [])]


def stop(options: Namespace) -> None:
    """This terminal's watcher if it has one, or else all."""
    markers = paths.TAB.existing()
    if sys.stdout.isatty() and _marker() in markers:
        markers = [_marker()]
    files.remove(*markers)
    streams.show(tr("Stopped.") if markers else tr("No `cairn tab` is running."))


def _pin(options: Namespace) -> str:
    return str(options.session or os.environ.get("CAIRN_CODEX_SESSION", ""))


def _marker() -> str:
    terminal = os.environ.get("WT_SESSION", "") if sys.platform == "win32" else os.ttyname(sys.stdout.fileno())
    return paths.TAB(key=digest(terminal))
