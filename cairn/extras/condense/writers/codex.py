"""Codex as a writer of briefs."""

from __future__ import annotations

import json
import os
import tempfile
from subprocess import CompletedProcess
from typing import Any

from cairn.base.plumbing import files
from cairn.base.plumbing.jsondata import dig, load_any, load_object, objects_at, text_at
from cairn.base.plumbing.text import clip
from cairn.extras.condense.writer import Answer, WriterError
from cairn.extras.condense.writers import bridge
from cairn.hosts.codex import settings

_EXEC = ("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only")
# Codex has no switch for "no tools". Some come from features, some from each model's entry in its catalogue.
_FEATURES = (
    *("shell_tool", "unified_exec", "view_image", "multi_agent", "plugins", "hooks", "apps", "goals"),
    *("image_generation", "browser_use", "computer_use", "model_catalog_lookup", "sleep_tool"),
)
_SETTINGS = ('web_search="disabled"', "tools.experimental_request_user_input.enabled=false")
_TOOLLESS: dict[str, object] = {
    **dict.fromkeys(("apply_patch_tool_type", "tool_mode", "multi_agent_version")),
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


class CodexBridge(bridge.Bridge):
    program = "codex"

    def write(self, instructions: str, text: str, max_tokens: int) -> Answer:
        flags = self._features_off()
        overrides = [*_SETTINGS, *self._servers_off(flags)]
        catalogue = objects_at(load_object(self.run(["debug", "models"]).stdout.encode()), "models")
        self.model = settings.model() or _default_model(catalogue) or self.model
        with tempfile.TemporaryDirectory(prefix="cairn-") as folder:
            if catalogue:
                path = os.path.join(folder, "models.json")
                files.write(path, json.dumps({"models": [{**model, **_TOOLLESS} for model in catalogue]}))
                overrides.append(f"model_catalog_json={json.dumps(path)}")
            for override in overrides:
                flags += ["--config", override]
            done = self.run([*_EXEC, *flags, "-"], f"{instructions}\n\n<text>\n{text}\n</text>")
        return _answer(done)

    def _features_off(self) -> list[str]:
        """Flags for only those features that this version of Codex knows."""
        rows = self.run(["features", "list"]).stdout.splitlines()
        known = {row.split()[0] for row in rows if row.strip()}
        flags = []
        for feature in _FEATURES:
            if feature in known:
                flags += ["--disable", feature]
        return flags

    def _servers_off(self, flags: list[str]) -> list[str]:
        servers = load_any(self.run(["mcp", "list", "--json", *flags]).stdout)
        return [f"mcp_servers.{text_at(server, 'name')}.enabled=false" for server in objects_at(servers)]


def _default_model(catalogue: list[dict[str, Any]]) -> str:
    listed = [model for model in catalogue if model.get("visibility") == "list"]
    first = min(listed, key=lambda model: model.get("priority", 0), default=None)
    return text_at(first, "slug")


def _answer(done: CompletedProcess[str]) -> Answer:
    answers = []
    cause = done.stderr[-300:]
    for row in done.stdout.split("\n"):
        event = load_object(row.encode())
        if dig(event, "item", "type") == "agent_message":
            answers.append(text_at(event, "item", "text"))
        cause = text_at(event, "error", "message") or cause
    if done.returncode or not answers:
        raise WriterError(f"codex: {clip(cause, 300)}")
    return Answer(answers[-1], truncated=False)  # Codex fails a turn whose answer is incomplete


BRIDGE = CodexBridge
