"""A real client in a throwaway home, with one git project. Nothing but PATH comes from the caller's environment."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.kit.scripted_api import ScriptedApi


class Installation:
    def __init__(self, binary: str | Path, root: str | Path, api: ScriptedApi, config: str) -> None:
        """`config` is the client's own folder, below the home."""
        self.binary = os.path.abspath(shutil.which(str(binary)) or binary)
        self.root = Path(root).resolve()
        self.api = api
        self.home = self.root / "home"
        self.config = self.home / config
        self.project = self.home / "project"
        for folder in (self.config, self.project, self.root / "tmp"):
            folder.mkdir(parents=True, exist_ok=True)
        self.env = {
            "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),
            "HOME": str(self.home),
            "TMPDIR": str(self.root / "tmp"),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": "/bin/bash",
        }
        subprocess.run(["git", "init", "-q", "-b", "main"], cwd=self.project, env=self.env, check=True)

    def run(self, *args: str, check: bool = True, timeout: float = 90) -> subprocess.CompletedProcess[str]:
        """Any CLI call, from the project folder."""
        done = subprocess.run(
            [self.binary, *args],
            cwd=self.project,
            env=self.env,
            timeout=timeout,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        if check and done.returncode:
            raise RuntimeError(f"{self.binary} {args} exited {done.returncode}\n{done.stdout}{done.stderr}")
        return done
