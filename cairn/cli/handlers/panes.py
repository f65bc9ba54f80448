"""`window`: a session's zone as a live bar, in a second pane of the terminal in use."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
import time
from argparse import Namespace

from cairn import hosts
from cairn.base import zone
from cairn.base.plumbing.text import printable
from cairn.base.process import relaunch, streams
from cairn.cli.handlers import zones
from cairn.extras.gauge import TICK

_PASSED_ON = ("CAIRN_HOME", "CAIRN_WINDOW", "CAIRN_LANG", "CAIRN_CODEX_SESSIONS", "HOME")
_ITERM = """on run arguments
    tell application "iTerm2" to tell current session of current window
        split horizontally with default profile command (item 1 of arguments)
    end tell
end run"""


def window(options: Namespace) -> None:
    gauge = zones.gauge_for(options, is_live=True)
    homes = tuple(host.home_variable for host in hosts.every())
    if not options.here and open_beside(["window", "--here", *zones.passed_on(options)], homes):
        return
    while True:
        usage = gauge.usage()
        filled = round(min(usage.fraction or 0, 1) * 20)
        bar = f"{'█' * filled}{'░' * (20 - filled)} {printable(zone.line(usage.fraction, usage.model))}"
        # Wrapping is off for the line, so that a narrow pane does not scroll.
        streams.write(f"\r\x1b[?7l{bar}\x1b[K\x1b[?7h" if sys.stdout.isatty() else bar + "\n")
        time.sleep(TICK)


def open_beside(arguments: list[str], variables: tuple[str, ...]) -> bool:
    """False where the terminal has no panes, or refuses. `variables` are passed on, besides Cairn's own."""
    command = _splitter(relaunch.command(*arguments), _PASSED_ON + variables)
    if not command or not shutil.which(command[0]):
        return False
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60).returncode == 0
    except subprocess.TimeoutExpired:
        return False


def _splitter(cairn: list[str], variables: tuple[str, ...]) -> list[str]:
    # A new pane gets the multiplexer's environment, not this shell's.
    command = ["env", *(f"{name}={os.environ[name]}" for name in variables if name in os.environ), *cairn]
    script = f"cd {shlex.quote(os.getcwd())} && exec {shlex.join(command)}"
    if os.environ.get("TMUX"):
        return ["tmux", "split-window", "-d", "-v", "-l", "1", "sh", "-c", script]
    if "ZELLIJ" in os.environ:
        return ["zellij", "run", "--close-on-exit", "--direction", "down", "--name", "cairn", "--", "sh", "-c", script]
    if os.environ.get("TERM_PROGRAM") == "iTerm.app":
        return ["osascript", "-e", _ITERM, shlex.join(["/bin/sh", "-c", script])]
    if os.environ.get("WT_SESSION") and sys.platform == "win32":
        split = ["split-pane", "--horizontal", "--size", "0.1", "--startingDirectory", os.getcwd(), *cairn]
        return ["wt", "--window", "0", *(word.replace(";", "\\;") for word in split)]
    return []
