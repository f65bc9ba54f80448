"""Installs into Copilot CLI through its own plugin commands."""

from __future__ import annotations

import json
import os
import re
from typing import Any

from cairn.base import paths
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.base.plumbing.jsondata import load_object, objects_at, text_at
from cairn.base.plumbing.text import decode
from cairn.hosts.copilot import transcript
from cairn.hosts.steps import Steps
from cairn.hosts.wiring import MARKETPLACE, PLUGIN, Wiring, for_shell, hooks_are_disabled, is_our_copy

# The entry, with the comma before it or else the one after it.
_DISABLED = re.compile(rf',\s*"{PLUGIN}":\s*false|"{PLUGIN}":\s*false\s*,?\s*')
_STATUS_LINE = re.compile(r",\s*{0}|\s*{0},?".format(r'"statusLine":\s*\{(?:[^}"]|"(?:[^"\\]|\\.)*")*\}'))
_COMMENT = re.compile(r"^\s*//.*$", re.MULTILINE)
_OPENING = re.compile(r"^\ufeff?\s*\{", re.MULTILINE)


class CopilotWiring(Wiring):
    program = "copilot"
    title = "Copilot CLI"

    def check_settings(self) -> None:
        """Copilot's own commands make every change, and refuse what they cannot read."""

    def install(self, steps: Steps) -> None:
        steps.do(tr("Install the plugin in {host}", host=self.title), self._add_plugin)
        if "statusLine" in _settings():
            if text_at(_settings(), "statusLine", "command") != _status_line():
                steps.say(
                    tr(
                        "Your status line in {host} stays. To show the zone there, pipe its input to "
                        "`cairn statusline`.",
                        host=self.title,
                    )
                )
        else:
            steps.do(
                tr("Show how full the context is in the status line ({path})", path=_settings_path()), _add_status_line
            )

    def uninstall(self, steps: Steps) -> None:
        if text_at(_settings(), "statusLine", "command") == _status_line():
            steps.do(tr("Put the status line back ({path})", path=_settings_path()), _remove_status_line)
        if self.can_uninstall(steps):
            steps.do(tr("Remove the plugin from {host}", host=self.title), self._remove_plugin)

    def is_wired(self) -> bool:
        return bool(self._plugin().get("enabled"))

    def version(self) -> str:
        return text_at(self._plugin(), "version")

    def obstacle(self, folder: str) -> str:
        return hooks_are_disabled() if _settings().get("disableAllHooks") is True else ""

    def how_to_update(self) -> str:
        return (
            super().how_to_update()
            if is_our_copy(text_at(self._plugin(), "installedFrom"))
            else tr("Run `{command}`.", command="copilot plugin update cairn@cairn")
        )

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
        files.rewrite(_settings_path(), lambda text: _DISABLED.sub("", text))

    def _marketplace(self) -> dict[str, Any]:
        listed = objects_at(self.ask("plugin", "marketplace", "list"))
        return next((entry for entry in listed if entry.get("name") == MARKETPLACE), {})

    def _plugin(self) -> dict[str, Any]:
        return next((entry for entry in objects_at(self.ask("plugin", "list")) if entry.get("name") == "cairn"), {})


def _settings_path() -> str:
    return os.path.join(transcript.folder(), "settings.json")


def _settings() -> dict[str, Any]:
    """The file may have comments, so it is changed as text."""
    return load_object(_COMMENT.sub("", decode(files.read_bytes(_settings_path()), "replace")).encode())


def _status_line() -> str:
    return for_shell(paths.LAUNCHER()) + " statusline"


def _add_status_line() -> None:
    """Copilot has just written the file. One that cannot be read here is left alone."""
    entry = '\n  "statusLine": ' + json.dumps({"type": "command", "command": _status_line()}) + ","
    if _settings():
        files.rewrite(_settings_path(), lambda text: _OPENING.sub(lambda found: found[0] + entry, text, count=1))


def _remove_status_line() -> None:
    files.rewrite(_settings_path(), lambda text: _STATUS_LINE.sub("", text, count=1))


WIRING = CopilotWiring()
