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

from cairn import hosts
from cairn.base import paths
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.base.plumbing.jsondata import text_at
from cairn.base.plumbing.text import clip
from cairn.hosts.steps import Steps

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

    @abstractmethod
    def version(self) -> str:
        """Of the copy of Cairn that the host runs. Nothing if that is not known."""

    def obstacle(self, folder: str) -> str:
        """What keeps the installed plugin's hooks from running in that folder."""
        return ""

    def how_to_update(self) -> str:
        return tr("Run `cairn install`.")

    def advice(self) -> str:
        """What would make a working installation better."""
        return ""

    def first_run_advice(self) -> str:
        return tr("Start a new session in {host}.", host=self.title)

    def can_uninstall(self, steps: Steps) -> bool:
        """Only the host's own program can. If that is missing though Cairn has run in the host, tells the user."""
        if not self.path and os.path.exists(paths.LAST_HOOK(name=self.program)):
            left = tr(
                "`{program}` is not on PATH, so the plugin stays in {host}. Remove {plugin} there.",
                program=self.program,
                host=self.title,
                plugin=PLUGIN,
            )
            steps.say(f"! {left}")
        return bool(self.path)

    def call(self, *arguments: str, timeout: float = 120, folder: str = "") -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                [self.path or self.program, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=timeout,
                cwd=folder or paths.user_home(),  # a project's own settings must not take part unasked
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise self._failure(arguments, str(error)) from None

    def run(self, *arguments: str, folder: str = "") -> str:
        done = self.call(*arguments, folder=folder)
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


def version_in(folder: str) -> str:
    """Of a copy of the plugin."""
    manifest = files.read_object(os.path.join(folder, ".claude-plugin", "plugin.json")) if folder else {}
    return text_at(manifest, "version")


def hooks_are_disabled() -> str:
    return tr("disableAllHooks is set in its settings")


def for_shell(file: str) -> str:
    """Forward slashes, because hosts run commands through a POSIX shell on Windows too."""
    return shlex.quote(Path(file).as_posix())


def is_our_copy(path: str) -> bool:
    return bool(path) and os.path.realpath(path) == os.path.realpath(paths.plugin_copy())
