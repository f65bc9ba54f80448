"""Drives the real GitHub Copilot CLI against MockChat in a throwaway home (stdlib only)."""

from __future__ import annotations

import json
from pathlib import Path

from tests.kit.installation import Installation
from tests.kit.mock_chat import Json, MockChat

# A phrase from the client's summary prompt. Check it first after a client upgrade.
COMPACT_MARKER = "detailed summary of the conversation"
WINDOW = 200_000


class Copilot(Installation):
    def __init__(self, binary: str | Path, root: str | Path, api: MockChat, cache: str | Path | None = None) -> None:
        """The client unpacks itself into `cache` on its first start; share one to do that once."""
        super().__init__(binary, root, api, ".copilot")
        self.env |= {
            "XDG_CACHE_HOME": str(cache or self.home / ".cache"),
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_MODEL": "model",
            "COPILOT_PROVIDER_BASE_URL": f"{api.url}/v1",
            "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": str(WINDOW),
        }

    def ask(self, prompt: str, resume: str | None = None) -> Json:
        """One headless turn with every tool allowed. Returns the last event, which has the sessionId."""
        flags = [f"--resume={resume}"] if resume else []
        done = self.run("-p", prompt, "--allow-all-tools", "--output-format", "json", *flags)
        return dict(json.loads(done.stdout.splitlines()[-1]))

    def compact(self, session_id: str) -> Json:
        """Manual /compact."""
        return self.ask("/compact", session_id)
