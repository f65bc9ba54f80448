"""Drives the real Claude Code client against MockAnthropic in a throwaway home (stdlib only)."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.kit.installation import Installation
from tests.kit.mock_anthropic import PROMPT_TOO_LONG, Json, MockAnthropic, Reply

DUMMY_KEY = "dummy-key-for-the-local-mock"


class Claude(Installation):
    settings_file = "settings.json"

    def __init__(
        self, binary: str | Path, root: str | Path, api: MockAnthropic, extra_env: dict[str, str] | None = None
    ) -> None:
        super().__init__(binary, root, api, ".claude")
        self.env |= {
            "CLAUDE_CONFIG_DIR": str(self.config),
            "CLAUDE_CODE_TMPDIR": str(self.root / "tmp"),
            "ANTHROPIC_BASE_URL": api.url,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            **(extra_env or {}),
        }
        (self.config / ".claude.json").write_text(
            json.dumps(
                {  # skips the first-run dialogs
                    "hasCompletedOnboarding": True,
                    "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]], "rejected": []},
                    "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
                }
            )
        )

    def subscribe(self) -> None:
        """Only a subscription has a quota."""
        del self.env["ANTHROPIC_API_KEY"]
        self.env["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy-token-for-the-local-mock"

    def ask(self, prompt: str, resume: str | None = None, *, args: tuple[str, ...] = ()) -> Json:
        """One print-mode turn. Returns the result object (session_id, result, is_error...)."""
        flags = ["--resume", resume] if resume else []
        done = self.run("-p", prompt, "--output-format", "json", *flags, *args, check=False)
        try:
            return dict(json.loads(done.stdout))
        except ValueError:
            raise RuntimeError(f"no JSON result\n{done.stdout}{done.stderr}") from None

    def compact(self, session_id: str, instructions: str = "") -> Json:
        """Manual /compact."""
        return self.ask(f"/compact {instructions}".strip(), session_id)

    def auto_compact(self, session_id: str, prompt: str = "Continue.", reply: str = "OK.") -> Json:
        """One turn that overflows, auto-compacts and retries. The "main" queue must be empty.

        To cross the token threshold instead, script Usage(input_tokens=370_000) and ask again.
        """
        self.api.script(PROMPT_TOO_LONG, Reply(reply))
        return self.ask(prompt, session_id)

    def transcript(self, session_id: str) -> list[Json]:
        (path,) = self.config.glob(f"projects/*/{session_id}.jsonl")
        return [json.loads(line) for line in path.read_bytes().splitlines()]

    @contextmanager
    def interactive(self, *args: str) -> Iterator[Terminal]:
        """The full-screen client, in a tmux server of its own."""
        if "--permission-mode" not in args:  # the default, auto, needs a check the mock lacks
            args = ("--permission-mode", "manual", *args)
        with tempfile.TemporaryDirectory(prefix="tmux") as folder:  # socket paths must be short
            terminal = Terminal(os.path.join(folder, "s"), self.env)
            terminal.tmux(
                "new-session",
                "-d",
                "-x",
                "160",
                "-y",
                "50",
                "-c",
                str(self.project),
                "exec " + shlex.join([self.binary, *args]),
            )
            try:
                terminal.wait_for("❯")
                yield terminal
            finally:
                terminal.close()


class Terminal:
    def __init__(self, socket: str, env: dict[str, str]) -> None:
        self._command, self._env = ["tmux", "-u", "-f", os.devnull, "-S", socket], env

    def tmux(self, *args: str, check: bool = True) -> str:
        return subprocess.run(
            [*self._command, *args], env=self._env, check=check, capture_output=True, encoding="utf-8"
        ).stdout

    def keys(self, *keys: str) -> None:
        """Press keys by their tmux names, such as Enter, Escape or C-c."""
        self.tmux("send-keys", *keys)

    def send(self, line: str) -> None:
        """Type a line and submit it."""
        self.keys("-l", "--", line)
        time.sleep(0.4)  # an immediate Enter counts as part of a paste
        self.keys("Enter")

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p", "-J")

    def wait_for(self, text: str, timeout: float = 30) -> str:
        """Returns the screen once it shows `text`."""
        deadline = time.monotonic() + timeout
        while text not in (screen := self.screen()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"{text!r} did not appear:\n{screen}")
            time.sleep(0.1)
        return screen

    def wait_until_gone(self, text: str, timeout: float = 30) -> None:
        deadline = time.monotonic() + timeout
        while text in self.screen() and time.monotonic() < deadline:
            time.sleep(0.1)

    def close(self) -> None:
        """Hang up, then wait so that the client is not still writing to its home."""
        pid = self.tmux("display-message", "-p", "#{pane_pid}", check=False).strip()
        self.tmux("kill-server", check=False)
        deadline = time.monotonic() + 5
        while pid and time.monotonic() < deadline:
            try:
                os.kill(int(pid), 0)
            except ProcessLookupError:
                return
            time.sleep(0.1)
