"""Drives the real GitHub Copilot CLI against MockChat in a throwaway home (stdlib only)."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.kit.mock_chat import Json, MockChat

# A phrase from the client's summary prompt. Check it first after a client upgrade.
COMPACT_MARKER = "detailed summary of the conversation"
WINDOW = 200_000


class Copilot:
    """One isolated installation. Nothing but PATH comes from the caller's environment."""

    def __init__(self, binary: str | Path, root: str | Path, api: MockChat, cache: str | Path | None = None) -> None:
        """The client unpacks itself into `cache` on its first start; share one to do that once."""
        self.binary = os.path.abspath(shutil.which(str(binary)) or binary)
        self.root, self.api = Path(root).resolve(), api
        self.home = self.root / "home"
        self.config, self.project = self.home / ".copilot", self.home / "project"
        for folder in (self.config, self.project, self.root / "tmp"):
            folder.mkdir(parents=True, exist_ok=True)
        self.env = {
            "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),
            "HOME": str(self.home),
            "TMPDIR": str(self.root / "tmp"),
            "XDG_CACHE_HOME": str(cache or self.home / ".cache"),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": "/bin/bash",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_MODEL": "model",
            "COPILOT_PROVIDER_BASE_URL": f"{api.url}/v1",
            "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": str(WINDOW),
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
            raise RuntimeError(f"copilot {args} exited {done.returncode}\n{done.stdout}{done.stderr}")
        return done

    def ask(self, prompt: str, resume: str | None = None) -> Json:
        """One headless turn with every tool allowed. Returns the last event, which has the sessionId."""
        flags = [f"--resume={resume}"] if resume else []
        done = self.run("-p", prompt, "--allow-all-tools", "--output-format", "json", *flags)
        return dict(json.loads(done.stdout.splitlines()[-1]))

    def compact(self, session_id: str) -> Json:
        """Manual /compact."""
        return self.ask("/compact", session_id)

    def transcript(self, session_id: str) -> list[Json]:
        path = self.config / "session-state" / session_id / "events.jsonl"
        return [json.loads(line) for line in path.read_bytes().splitlines()]
