"""`status`, `list`, `window`, `tab` and `stop`: a Codex session's zone, from outside Codex."""

from __future__ import annotations

import os
import sys
import time
from argparse import Namespace

from cairn import hosts, paths, zone
from cairn.errors import CairnError
from cairn.hosts.codex import discovery, rollout
from cairn.i18n import tr
from cairn.support import clock, files, relaunch, streams
from cairn.support.fastjson import text_at
from cairn.support.text import digest, printable

TICK = 1.0
LISTED = 20


class _Gauge:
    def __init__(self, options: Namespace) -> None:
        workspace = hosts.workspace()
        self.pin: str = getattr(options, "session", "") or os.environ.get("CAIRN_CODEX_SESSION", "")
        self.finder, self._override = discovery.Finder(workspace.project), workspace.settings["window"]
        if self.pin and not discovery.matching(self.pin):
            raise CairnError(
                tr(
                    "No session in {folder} matches {pin!r}. `cairn list` shows them.",
                    folder=discovery.folder(),
                    pin=self.pin,
                )
            )

    def usage(self, path: str = "") -> zone.Usage:
        path = path or next(iter(discovery.matching(self.pin) if self.pin else self.finder.of_project()), "")
        if not path:
            return zone.Usage(model=tr("no Codex session in this project"))
        session = text_at(rollout.header(path), "id")
        return hosts.named("codex").usage(session, path).capped(self._override)

    def line(self, path: str = "") -> str:
        usage = self.usage(path)
        return zone.line(usage.fraction, usage.model)


def status(options: Namespace) -> None:
    streams.show(_Gauge(options).line())


def list_sessions(options: Namespace) -> None:
    gauge, rows = _Gauge(options), []
    for path in discovery.newest_first():
        meta = rollout.header(path)
        if not rollout.is_subagent(meta):
            name, usage = text_at(meta, "id") or os.path.basename(path), gauge.usage(path)
            fill = zone.line(usage.fraction, usage.model, advise=False)
            rows.append(f"{name}  {clock.age(files.modified(path)):<15}  {fill}  {text_at(meta, 'cwd')}")
        if len(rows) == LISTED:
            break
    streams.show("\n".join(rows) or tr("There is no Codex session in {folder}.", folder=discovery.folder()))


def window(options: Namespace) -> None:
    from cairn.cli import panes

    gauge = _Gauge(options)
    if not options.here and panes.open_beside(["window", "--here", f"--session={gauge.pin}"]):
        return
    while True:
        usage = gauge.usage()
        filled = round(min(usage.fraction or 0, 1) * 20)
        bar = f"{'█' * filled}{'░' * (20 - filled)} {printable(zone.line(usage.fraction, usage.model))}"
        # Wrapping is off for the line, so that a narrow pane does not scroll.
        streams.write(f"\r\x1b[?7l{bar}\x1b[K\x1b[?7h" if sys.stdout.isatty() else bar + "\n")
        time.sleep(TICK)


def tab(options: Namespace) -> None:
    """The watcher runs while its marker file holds its token, so nothing is ever ended by a stale process id."""
    gauge = _Gauge(options)
    if not sys.stdout.isatty():
        raise CairnError(tr("`cairn tab` sets a terminal's title, so run it in a terminal."))
    if not options.token:
        files.write(_marker(), token := os.urandom(8).hex())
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
    files.remove(*([_marker()] if sys.stdout.isatty() and _marker() in markers else markers))
    streams.show(tr("Stopped.") if markers else tr("No `cairn tab` is running."))


def _marker() -> str:
    terminal = os.environ.get("WT_SESSION", "") if sys.platform == "win32" else os.ttyname(sys.stdout.fileno())
    return paths.TAB(key=digest(terminal))
