"""What the installer needs of a host. Each folder under `hosts/` has one subclass, in its `wiring.py`."""

from __future__ import annotations

import importlib
import json
import os
import shlex
import shutil
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from cairn import hosts, paths
from cairn.errors import CairnError
from cairn.hosts.steps import Steps
from cairn.i18n import tr
from cairn.support.text import clip

PLUGIN = "cairn@cairn"
MARKETPLACE = "cairn"


class Wiring(ABC):
    program: str
    title: str

    @property
    def path(self) -> str | None:
        return shutil.which(self.program)

    @abstractmethod
    def check_settings(self) -> None:
        """Raises if the host's settings cannot be changed safely."""

    @abstractmethod
    def install(self, steps: Steps) -> None: ...

    @abstractmethod
    def uninstall(self, steps: Steps) -> None: ...

    @abstractmethod
    def is_wired(self) -> bool: ...

    @abstractmethod
    def login(self) -> str:
        """`yes`, `no` or `unknown`, as the host's own status command tells it."""

    def advice(self) -> str:
        """What would make a working installation better."""
        return ""

    def first_run_advice(self) -> str:
        return tr("Start a new session in {host}.", host=self.title)

    def call(self, *arguments: str, timeout: float = 120) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                [self.path or self.program, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=timeout,
                cwd=paths.user_home(),  # a project's own settings must not take part
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise self._failure(arguments, str(error)) from None

    def run(self, *arguments: str) -> str:
        done = self.call(*arguments)
        if done.returncode:
            raise self._failure(arguments, done.stderr.strip() or done.stdout)
        return done.stdout

    def ask(self, *arguments: str) -> Any:
        try:
            return json.loads(self.run(*arguments, "--json"))
        except ValueError as error:
            raise self._failure(arguments, str(error)) from None

    def _failure(self, arguments: tuple[str, ...], cause: str) -> CairnError:
        command = " ".join([self.program, *arguments])
        return CairnError(tr("`{command}` failed: {cause}", command=command, cause=clip(cause, 600)))


def wirings() -> dict[str, Wiring]:
    return {name: importlib.import_module(f"cairn.hosts.{name}.wiring").WIRING for name in hosts.NAMES}


def for_shell(file: str) -> str:
    """Forward slashes, because hosts run commands through a POSIX shell on Windows too."""
    return shlex.quote(Path(file).as_posix())


def is_our_copy(path: str) -> bool:
    return bool(path) and os.path.realpath(path) == os.path.realpath(paths.plugin_copy())
