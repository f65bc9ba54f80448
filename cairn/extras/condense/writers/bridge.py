"""Another host's program, run headless on the user's own login."""

from __future__ import annotations

import importlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from concurrent import futures

from cairn import hosts
from cairn.base import models
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.core.session.workspace import Workspace
from cairn.extras.condense.writer import Writer, WriterError

# With these, the program could call back into a mode.
_MODE_VARIABLES = ("CAIRN_ENABLE_MODES", "CAIRN_API_KEY")
_TICK = 0.2


class Bridge(Writer):
    """Each host's subclass is `BRIDGE` in the file of its name. It is made with `red` in the red zone."""

    program = ""

    def __init__(self, seconds: int, *, red: bool) -> None:
        # The program chooses the model, and the smallest that any of them offers has this window.
        super().__init__(self.program, models.Profile({"window": 200_000}))
        self._seconds = seconds
        self.red = red

    def run(self, arguments: list[str], text: str = "") -> subprocess.CompletedProcess[str]:
        """In an empty folder, so that no project's instructions or settings take part."""
        self.stop_if_cancelled()
        try:
            with (
                tempfile.TemporaryDirectory(prefix="cairn-") as folder,
                futures.ThreadPoolExecutor(1) as pool,
                subprocess.Popen(
                    [shutil.which(self.program) or self.program, *arguments],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    cwd=folder,
                    env=_environment(),
                    start_new_session=sys.platform != "win32",
                ) as process,
            ):
                self.sent = self.sent or bool(text)
                try:
                    exchange = pool.submit(process.communicate, text.encode(), self._seconds)
                    while not exchange.done():
                        self.stop_if_cancelled()
                        futures.wait([exchange], _TICK)
                    output, complaint = exchange.result()
                except BaseException:
                    _end(process)
                    raise
        except subprocess.TimeoutExpired:
            raise WriterError(tr("{name} gave no answer in {n} seconds.", name=self.program, n=self._seconds)) from None
        except OSError as error:
            raise WriterError(f"{self.program}: {error}") from None
        return subprocess.CompletedProcess(
            arguments, process.returncode, output.decode(errors="replace"), complaint.decode(errors="replace")
        )


def find(workspace: Workspace, *, red: bool) -> Bridge:
    able = [host.name for host in hosts.every() if host.writes_briefs]
    others = [name for name in able if name != workspace.host.name and shutil.which(name)]
    name = workspace.settings["bridge"]
    if not name and len(others) == 1:
        name = others[0]
    if name not in able:
        raise CairnError(tr("Set CAIRN_BRIDGE, or the setting bridge, to one of: {names}.", names=", ".join(able)))
    if not shutil.which(name):
        raise CairnError(tr("`{program}` is not on PATH. Install it first.", program=name))
    bridge: Bridge = importlib.import_module(f"cairn.extras.condense.writers.{name}").BRIDGE(
        workspace.settings["timeout"], red=red
    )
    return bridge


def _environment() -> dict[str, str]:
    """Without anything that would tie the program to the calling session."""
    dropped = set(_MODE_VARIABLES)
    for host in hosts.every():
        dropped.add(host.session_variable)
        dropped.update(host.other_session_variables)
    kept = {name: value for name, value in os.environ.items() if name not in dropped}
    return {**kept, "CAIRN_OFF": "1"}


def _end(process: subprocess.Popen[bytes]) -> None:
    """With its children: npm's launchers start the real program as one."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        os.killpg(process.pid, signal.SIGKILL)
