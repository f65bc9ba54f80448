"""Installs into Claude Code through its own plugin commands."""

from __future__ import annotations

import os
from typing import Any

from cairn import paths
from cairn.errors import CairnError
from cairn.hosts.claude import settings
from cairn.hosts.steps import Steps
from cairn.hosts.wiring import MARKETPLACE, PLUGIN, Wiring, is_our_copy
from cairn.i18n import tr
from cairn.support.fastjson import load_object, objects_at, text_at


class ClaudeWiring(Wiring):
    program = "claude"
    title = "Claude Code"

    def check_settings(self) -> None:
        settings.read()

    def install(self, steps: Steps) -> None:
        if not steps.dry_run:
            settings.remember()
        steps.do(tr("Install the plugin in {host}", host=self.title), self._add_plugin)
        steps.do(tr("Show the zone in the status line ({path})", path=settings.path()), settings.set_status_line)

    def uninstall(self, steps: Steps) -> None:
        if self.path:
            steps.do(tr("Remove the plugin from {host}", host=self.title), self._remove_plugin)
        if os.path.exists(settings.path()):
            steps.do(tr("Put the status line back ({path})", path=settings.path()), settings.restore)

    def is_wired(self) -> bool:
        return bool(self._plugin().get("enabled"))

    def advice(self) -> str:
        return "" if settings.has_status_line() else tr("Run `cairn install` to add the status line.")

    def login(self) -> str:
        try:
            answer = load_object(self.call("auth", "status", timeout=10).stdout.encode()).get("loggedIn")
        except CairnError:
            return "unknown"
        if not isinstance(answer, bool):
            return "unknown"
        return "yes" if answer else "no"

    def _add_plugin(self) -> None:
        """A marketplace that the user added stays theirs, so that its updates keep coming."""
        marketplace = self._marketplace()
        if not marketplace:
            self.run("plugin", "marketplace", "add", paths.plugin_copy())
        if not (plugin := self._plugin()):
            self.run("plugin", "install", PLUGIN)
        elif is_our_copy(text_at(marketplace, "path")):
            self.run("plugin", "update", PLUGIN)
        if plugin and not plugin.get("enabled"):
            self.run("plugin", "enable", PLUGIN)

    def _remove_plugin(self) -> None:
        if self._plugin():
            self.run("plugin", "uninstall", PLUGIN)
        if is_our_copy(text_at(self._marketplace(), "path")):
            self.run("plugin", "marketplace", "remove", MARKETPLACE)

    def _marketplace(self) -> dict[str, Any]:
        return next(
            (m for m in objects_at(self.ask("plugin", "marketplace", "list")) if m.get("name") == MARKETPLACE), {}
        )

    def _plugin(self) -> dict[str, Any]:
        plugins = objects_at(self.ask("plugin", "list"))
        return next((p for p in plugins if p.get("id") == PLUGIN and p.get("scope", "user") == "user"), {})


WIRING = ClaudeWiring()
