"""Codex as a writer of briefs."""

from __future__ import annotations

import json
import os
import tempfile

from cairn.condense.writer import Answer, WriterError
from cairn.hosts import bridge
from cairn.hosts.codex import settings
from cairn.support import files
from cairn.support.fastjson import dig, load_any, load_object, objects_at, text_at
from cairn.support.text import clip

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


class Bridge(bridge.Bridge):
    program = "codex"

    def write(self, instructions: str, text: str, max_tokens: int) -> Answer:
        known = {row.split()[0] for row in self.run(["features", "list"]).stdout.splitlines() if row.strip()}
        flags = [flag for feature in _FEATURES if feature in known for flag in ("--disable", feature)]
        servers = load_any(self.run(["mcp", "list", "--json", *flags]).stdout)
        catalogue = objects_at(load_object(self.run(["debug", "models"]).stdout.encode()), "models")
        listed = sorted((m for m in catalogue if m.get("visibility") == "list"), key=lambda m: m.get("priority", 0))
        self.model = settings.model() or text_at(next(iter(listed), None), "slug") or self.model
        with tempfile.TemporaryDirectory(prefix="cairn-") as folder:
            files.write(
                path := os.path.join(folder, "models.json"),
                json.dumps({"models": [{**m, **_TOOLLESS} for m in catalogue]}),
            )
            overrides = [*_SETTINGS, *([f"model_catalog_json={json.dumps(path)}"] if catalogue else [])]
            overrides += [f"mcp_servers.{text_at(server, 'name')}.enabled=false" for server in objects_at(servers)]
            flags += [flag for override in overrides for flag in ("--config", override)]
            arguments = [
                "exec",
                "--json",
                "--ephemeral",
                "--skip-git-repo-check",
                "--sandbox",
                "read-only",
                *flags,
                "-",
            ]
            done = self.run(arguments, f"{instructions}\n\n<text>\n{text}\n</text>")
        events = [load_object(row.encode()) for row in done.stdout.split("\n")]
        answers = [text_at(event, "item", "text") for event in events if dig(event, "item", "type") == "agent_message"]
        if done.returncode or not answers:
            causes = [cause for event in events if (cause := text_at(event, "error", "message"))]
            raise WriterError(f"codex: {clip(causes[-1] if causes else done.stderr[-300:], 300)}")
        return Answer(answers[-1], truncated=False)  # Codex fails a turn whose answer is incomplete
