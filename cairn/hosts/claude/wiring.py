"""Installs into Claude Code through its own plugin commands."""

from __future__ import annotations

import os
from functools import partial
from typing import Any

from cairn.base import paths
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing.jsondata import load_object, objects_at, strings_in, text_at
from cairn.hosts.claude import settings, window
from cairn.hosts.steps import Steps
from cairn.hosts.wiring import MARKETPLACE, PLUGIN, Wiring, hooks_are_disabled, is_our_copy, version_in

_PROJECT_SETTINGS = {"project": "settings.json", "local": "settings.local.json"}


class ClaudeWiring(Wiring):
    program = "claude"
    title = "Claude Code"

    def check_settings(self) -> None:
        settings.read()

    def install(self, steps: Steps) -> None:
        if not steps.dry_run:
            settings.remember()
        steps.do(tr("Install the plugin in {host}", host=self.title), self._add_plugin)
        steps.do(
            tr("Show how full the context is in the status line ({path})", path=settings.path()),
            settings.set_status_line,
        )

    def uninstall(self, steps: Steps) -> None:
        if self.can_uninstall(steps):
            self._remove_from_projects(steps)
            steps.do(tr("Remove the plugin from {host}", host=self.title), self._remove_plugin)
        if os.path.exists(settings.path()):
            steps.do(tr("Put the status line back ({path})", path=settings.path()), settings.restore)

    def is_wired(self) -> bool:
        return bool(self._plugin().get("enabled"))

    def version(self) -> str:
        """A plugin from a folder runs in place, whatever version was noted at its install."""
        return version_in(text_at(self._marketplace(), "path")) or text_at(self._plugin(), "version")

    def obstacle(self, folder: str) -> str:
        set_to = [layer["disableAllHooks"] for layer in window.settings_in(folder) if "disableAllHooks" in layer]
        return hooks_are_disabled() if set_to[:1] == [True] else "; ".join(strings_in(self._plugin().get("errors")))

    def how_to_update(self) -> str:
        update = "claude plugin marketplace update cairn && claude plugin update cairn@cairn"
        return (
            super().how_to_update()
            if is_our_copy(text_at(self._marketplace(), "path"))
            else tr("Run `{command}`.", command=update)
        )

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

    def _remove_from_projects(self, steps: Steps) -> None:
        """Claude Code uninstalls these only from inside their project. One whose folder is gone never runs."""
        for plugin in self._installs():
            scope, folder = text_at(plugin, "scope"), text_at(plugin, "projectPath")
            if scope in _PROJECT_SETTINGS and os.path.isdir(folder):
                file = os.path.join(folder, ".claude", _PROJECT_SETTINGS[scope])
                remove = partial(self.run, "plugin", "uninstall", PLUGIN, "--scope", scope, folder=folder)
                steps.do(tr("Remove the plugin from {path}", path=file), remove)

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
        return next((plugin for plugin in self._installs() if plugin.get("scope", "user") == "user"), {})

    def _installs(self) -> list[dict[str, Any]]:
        """The user's, and those of every project."""
        return [plugin for plugin in objects_at(self.ask("plugin", "list")) if plugin.get("id") == PLUGIN]


WIRING = ClaudeWiring()
