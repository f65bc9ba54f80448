"""A real client in a throwaway home, with one git project. Nothing but PATH comes from the caller's environment."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

from tests.kit.scripted_api import ScriptedApi


class Installation:
    settings_file: str  # its name in the client's own folder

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

    def update_settings(self, settings: dict[str, object]) -> None:
        """Sets top-level keys in the user's settings, keeping the others."""
        path = self.config / self.settings_file
        current = json.loads(path.read_text()) if path.exists() else {}
        path.write_text(json.dumps({**current, **settings}, indent=2))

    def start_server(self, *, start_new_session: bool = False) -> subprocess.Popen[bytes]:
        """For a client that has `serve`. The caller ends it."""
        with (self.root / "serve.log").open("w") as log:
            return subprocess.Popen(
                [self.binary, "serve", "--hostname", "127.0.0.1", "--port", "0"],
                cwd=self.project,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=start_new_session,
            )

    def address_of(self, server: subprocess.Popen[bytes]) -> str:
        """Waits until it has printed one."""
        log, deadline = self.root / "serve.log", time.monotonic() + 60
        while not (found := re.search(r"(http://127\.0\.0\.1:\d+)\s", log.read_text())):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"the server did not start\n{log.read_text()}")
            time.sleep(0.1)
        return found[1]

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
