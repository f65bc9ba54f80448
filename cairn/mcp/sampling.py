"""The client's own model, through `sampling/createMessage`."""

from __future__ import annotations

import os

from cairn.base import models
from cairn.base.i18n import tr
from cairn.base.plumbing.jsondata import dig, objects_at, text_at
from cairn.base.plumbing.text import clip
from cairn.extras.condense.writer import Answer, FinalError, Writer
from cairn.mcp.client import Client


class Sampling(Writer):
    def __init__(self, client: Client) -> None:
        super().__init__("unknown", models.Profile({}))
        self._client = client

    def write(self, instructions: str, text: str, max_tokens: int) -> Answer:
        """There is no time limit of ours, because the client may be asking its user; it can cancel the call."""
        request = {
            "messages": [{"role": "user", "content": {"type": "text", "text": text}}],
            "systemPrompt": instructions,
            "maxTokens": max_tokens,
            "modelPreferences": {"intelligencePriority": 1, "costPriority": 0},
        }
        self.sent = True
        reply = self._client.ask("cairn-" + os.urandom(4).hex(), "sampling/createMessage", request)
        if "result" not in reply:
            # Not every client gives a user's rejection the protocol's code -1, so any error may be one.
            raise FinalError(clip(text_at(reply, "error", "message"), 300) or tr("The client gave no answer."))
        result = reply["result"]
        self.model = text_at(result, "model") or self.model
        if dig(result, "stopReason") == "refusal":
            raise FinalError(tr("The model declined to answer ({reason}).", reason="refusal"))
        blocks = objects_at(result, "content") or [dig(result, "content")]
        return Answer("".join(text_at(block, "text") for block in blocks), dig(result, "stopReason") == "maxTokens")
