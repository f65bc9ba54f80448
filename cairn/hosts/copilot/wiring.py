"""Installs into Copilot CLI through its own plugin commands."""

from __future__ import annotations

import os
import re
from typing import Any

from cairn import paths
from cairn.hosts.copilot import transcript
from cairn.hosts.steps import Steps
from cairn.hosts.wiring import MARKETPLACE, PLUGIN, Wiring, is_our_copy
from cairn.i18n import tr
from cairn.support import files
from cairn.support.fastjson import objects_at, text_at

# The entry, with the comma before it or else the one after it.
_DISABLED = re.compile(rf',\s*"{PLUGIN}":\s*false|"{PLUGIN}":\s*false\s*,?\s*')


class CopilotWiring(Wiring):
    program = "copilot"
    title = "Copilot CLI"

    def check_settings(self) -> None:
        """Copilot's own commands make every change, and refuse what they cannot read."""

    def install(self, steps: Steps) -> None:
        steps.do(tr("Install the plugin in {host}", host=self.title), self._add_plugin)

    def uninstall(self, steps: Steps) -> None:
        if self.path:
            steps.do(tr("Remove the plugin from {host}", host=self.title), self._remove_plugin)

    def is_wired(self) -> bool:
        return bool(self._plugin().get("enabled"))

    def login(self) -> str:
        return "unknown"  # it has no command that tells

    def _add_plugin(self) -> None:
        if not self._marketplace():
            self.run("plugin", "marketplace", "add", paths.plugin_copy())
        if not self.is_wired():
            self.run("plugin", "install", PLUGIN)

    def _remove_plugin(self) -> None:
        if self.is_wired():
            self.run("plugin", "uninstall", PLUGIN)
        if is_our_copy(text_at(self._marketplace(), "source").removeprefix("Local: ")):
            self.run("plugin", "marketplace", "remove", MARKETPLACE)
        # Copilot makes this folder, and Cairn never uses it.
        data = os.path.join(transcript.folder(), "plugin-data", MARKETPLACE)
        files.remove_empty_folders(os.path.join(data, "cairn"), up_to=data)
        # Copilot only disables a plugin that runs in place.
        files.rewrite(os.path.join(transcript.folder(), "settings.json"), lambda text: _DISABLED.sub("", text))

    def _marketplace(self) -> dict[str, Any]:
        listed = objects_at(self.ask("plugin", "marketplace", "list"))
        return next((entry for entry in listed if entry.get("name") == MARKETPLACE), {})

    def _plugin(self) -> dict[str, Any]:
        return next((entry for entry in objects_at(self.ask("plugin", "list")) if entry.get("name") == "cairn"), {})


WIRING = CopilotWiring()
