"""Drives the real OpenCode 2 against MockChat in a throwaway home (stdlib only)."""

from __future__ import annotations

import base64
import json
import os
import signal
import sqlite3
import subprocess
import urllib.request
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from tests.kit.installation import Installation
from tests.kit.mock_chat import Json, MockChat

# A phrase from the client's summary prompt. Check it first after a client upgrade.
COMPACT_MARKER = "<template>"
# The client refuses a summary that has none of its own headings.
SUMMARY = "## Objective\n- Default mock summary."
WINDOW, OUTPUT = 200_000, 8_000
PASSWORD = "dummy-password-for-the-local-server"


class OpenCode2(Installation):
    settings_file = "opencode.json"

    def __init__(self, binary: str | Path, root: str | Path, api: MockChat) -> None:
        super().__init__(binary, root, api, ".config/opencode")
        api.default_summary = SUMMARY
        self.database = self.home / ".local/share/opencode/opencode.db"
        self.env |= {
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_FREE_MODELS": "1",
            "OPENCODE_DISABLE_CLAUDE_CODE": "1",
            "OPENCODE_PASSWORD": PASSWORD,
            "npm_config_registry": api.url,
        }
        self.settings = {
            "model": "mock/model",
            "enabled_providers": ["mock"],
            "share": "disabled",
            "autoupdate": False,
            # These built-in plugins look for model servers on fixed local ports.
            "plugins": [f"-opencode.provider.{name}" for name in ("ollama", "lmstudio", "vllm")],
            "provider": {
                "mock": {
                    "npm": "@ai-sdk/openai-compatible",
                    "options": {"baseURL": f"{api.url}/v1", "apiKey": "dummy"},
                    "models": {"model": {"limit": {"context": WINDOW, "output": OUTPUT}}},
                }
            },
        }
        self.update_settings(self.settings)

    def ask(self, prompt: str, resume: str | None = None) -> list[Json]:
        """One turn in a new process. Without --standalone it would leave a shared service running."""
        flags = ["--session", resume] if resume else []
        done = self.run("run", "--standalone", "--format", "json", *flags, prompt)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def messages(self, session_id: str) -> list[Json]:
        """The session's rows in order: each one's data, with its id and type."""
        sql = "SELECT id, type, data FROM session_message WHERE session_id = ? ORDER BY seq"
        with closing(sqlite3.connect(f"{self.database.as_uri()}?mode=ro", uri=True)) as database:
            rows = database.execute(sql, (session_id,)).fetchall()
        return [{"id": name, "type": kind, **json.loads(data)} for name, kind, data in rows]

    @contextmanager
    def serve(self) -> Iterator[Server]:
        """One long-lived process on loopback: quicker than `ask`, and it can compact on request."""
        process = self.start_server(start_new_session=True)
        try:
            yield Server(self.address_of(process), self.project)
        finally:
            process.terminate()  # lets it end its MCP servers
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


class Server:
    def __init__(self, url: str, project: Path) -> None:
        self.url, self._project = url, project

    def call(self, path: str, body: Json | None = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        login = base64.b64encode(f"opencode:{PASSWORD}".encode()).decode()
        headers = {"Content-Type": "application/json", "Authorization": f"Basic {login}"}
        request = urllib.request.Request(f"{self.url}/api{path}", data, headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=90) as response:
            return json.loads(response.read() or "{}").get("data")

    def new_session(self) -> str:
        return str(self.call("/session", {"location": {"directory": str(self._project)}})["id"])

    def ask(self, session_id: str, prompt: str) -> None:
        """One turn. A reply with input_tokens=WINDOW makes it compact before the next request."""
        self.call(f"/session/{session_id}/prompt", {"text": prompt})
        self.wait(session_id)

    def compact(self, session_id: str) -> None:
        """Manual /compact."""
        self.call(f"/session/{session_id}/compact", {})
        self.wait(session_id)

    def wait(self, session_id: str) -> None:
        self.call(f"/experimental/session/{session_id}/wait", {})
