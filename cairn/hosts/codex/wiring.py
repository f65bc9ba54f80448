"""Installs into Codex through its own plugin commands. Approving the hooks is the user's step alone."""

from __future__ import annotations

import re
from typing import Any

from cairn.base import paths
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.base.plumbing.jsondata import objects_at, text_at
from cairn.hosts.codex import settings
from cairn.hosts.steps import Steps
from cairn.hosts.wiring import MARKETPLACE, PLUGIN, Wiring, is_our_copy

_APPROVALS = re.compile(
    rf'(?:^\r?\n)?^\[hooks\.state\."{PLUGIN}:[^"\n]*"\]\r?\n(?:(?:trusted_\w+|enabled) = [^\n]*(?:\n|\Z))*',
    re.MULTILINE,
)
_EMPTY_TABLE = re.compile(r"(?:^\r?\n)?^\[hooks\.state\]\r?\n(?=\s*(?:[\[#]|\Z))", re.MULTILINE)


class CodexWiring(Wiring):
    program = "codex"
    title = "Codex"

    def check_settings(self) -> None:
        if not self.path:
            return
        try:
            self._marketplace()  # Codex itself refuses a config.toml that does not parse
        except CairnError as error:
            # Cairn 1.4's marketplace fails to load once its checkout is deleted. Replacing it cures that.
            if f"`{MARKETPLACE}` at " not in str(error):
                raise

    def install(self, steps: Steps) -> None:
        steps.do(tr("Install the plugin in {host}", host=self.title), self._add_plugin)
        steps.say("→ " + self.first_run_advice())

    def uninstall(self, steps: Steps) -> None:
        if self.can_uninstall(steps):
            steps.do(tr("Remove the plugin from {host}", host=self.title), self._remove_plugin)

    def is_wired(self) -> bool:
        return bool(self._plugin().get("enabled"))

    def version(self) -> str:
        return text_at(self._plugin(), "version")

    def obstacle(self, folder: str) -> str:
        features = [row.split() for row in self.call("features", "list").stdout.splitlines()]
        is_off = any(row[:1] == ["hooks"] and row[-1] == "false" for row in features)
        return tr("the feature `hooks` is off in its config.toml") if is_off else ""

    def how_to_update(self) -> str:
        update = "codex plugin marketplace upgrade cairn && codex plugin add cairn@cairn"
        return (
            super().how_to_update()
            if is_our_copy(text_at(self._marketplace(), "root"))
            else tr("Run `{command}`.", command=update)
        )

    def first_run_advice(self) -> str:
        return tr("Start Codex and approve Cairn's hooks (/hooks), again after each update. It skips them until then.")

    def login(self) -> str:
        try:
            done = self.call("login", "status", timeout=10)
        except CairnError:
            return "unknown"
        said = (done.stdout + done.stderr).lower()
        if "not logged in" in said:
            return "no"
        if "logged in" in said and not done.returncode:
            return "yes"
        return "unknown"

    def _add_plugin(self) -> None:
        if not self._marketplace():
            self.run("plugin", "marketplace", "add", paths.plugin_copy())
        self.run("plugin", "add", PLUGIN)

    def _remove_plugin(self) -> None:
        if self._plugin():
            self.run("plugin", "remove", PLUGIN)
        if is_our_copy(text_at(self._marketplace(), "root")):
            self.run("plugin", "marketplace", "remove", MARKETPLACE)
        files.rewrite(settings.path(), _without_approvals)

    def _marketplace(self) -> dict[str, Any]:
        listed = objects_at(self.ask("plugin", "marketplace", "list"), "marketplaces")
        return next((entry for entry in listed if entry.get("name") == MARKETPLACE), {})

    def _plugin(self) -> dict[str, Any]:
        return next((p for p in objects_at(self.ask("plugin", "list"), "installed") if p.get("pluginId") == PLUGIN), {})


def _without_approvals(text: str) -> str:
    """Codex leaves them behind when the plugin is removed."""
    rest, removed = _APPROVALS.subn("", text)
    return _EMPTY_TABLE.sub("", rest) if removed else text


WIRING = CodexWiring()
