"""Drives the real OpenCode against MockChat in a throwaway home (stdlib only)."""

from __future__ import annotations

import json
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.kit.installation import Installation
from tests.kit.mock_chat import Json, MockChat

# A phrase from the client's summary prompt. Check it first after a client upgrade.
COMPACT_MARKER = "context summarization"
WINDOW, OUTPUT = 200_000, 8_000


class OpenCode(Installation):
    settings_file = "opencode.json"

    def __init__(self, binary: str | Path, root: str | Path, api: MockChat) -> None:
        super().__init__(binary, root, api, ".config/opencode")
        self.database = self.home / ".local/share/opencode/opencode.db"
        self.env |= {
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_CLAUDE_CODE": "1",
            "npm_config_registry": api.url,  # it asks npm for its plugin library; a 404 is harmless
        }
        self.update_settings(
            {
                "model": "mock/model",
                "enabled_providers": ["mock"],
                "share": "disabled",
                "autoupdate": False,
                "provider": {
                    "mock": {
                        "npm": "@ai-sdk/openai-compatible",
                        "options": {"baseURL": f"{api.url}/v1", "apiKey": "dummy"},
                        "models": {"model": {"limit": {"context": WINDOW, "output": OUTPUT}}},
                    }
                },
            }
        )

    def ask(self, prompt: str, resume: str | None = None) -> list[Json]:
        """One turn in a new process. Returns its events, each with a sessionID."""
        flags = ["--session", resume] if resume else []
        return [json.loads(line) for line in self.run("run", "--format", "json", *flags, prompt).stdout.splitlines()]

    @contextmanager
    def serve(self) -> Iterator[Server]:
        """One long-lived process on loopback: quicker than `ask`, and it can compact on request."""
        process = self.start_server()
        try:
            yield Server(self.address_of(process))
        finally:
            process.kill()
            process.wait()


class Server:
    def __init__(self, url: str) -> None:
        self.url = url

    def call(self, path: str, body: Json | None = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"Content-Type": "application/json"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=90) as response:
            return json.load(response)

    def new_session(self) -> str:
        return str(self.call("/session", {})["id"])

    def ask(self, session_id: str, prompt: str) -> Json:
        """One turn. A reply with input_tokens=WINDOW makes it compact by itself."""
        return dict(self.call(f"/session/{session_id}/message", {"parts": [{"type": "text", "text": prompt}]}))

    def compact(self, session_id: str) -> None:
        """Manual /compact."""
        self.call(f"/session/{session_id}/summarize", {"providerID": "mock", "modelID": "model"})
