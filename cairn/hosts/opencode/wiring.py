"""Installs into OpenCode with one file in its plugins folder, so that the user's settings are never edited."""

from __future__ import annotations

import json
import os
from pathlib import Path

from cairn import paths
from cairn.errors import CairnError
from cairn.hosts.steps import Steps
from cairn.hosts.wiring import Wiring
from cairn.i18n import tr
from cairn.support import files

_HEADING = "// Written by `cairn install`.\n"


class OpenCodeWiring(Wiring):
    program = "opencode"
    title = "OpenCode"

    def check_settings(self) -> None:
        """`install` checks the one file that it writes."""

    def install(self, steps: Steps) -> None:
        if os.path.lexists(_loader()) and not _is_ours():
            raise CairnError(tr("{path} is not Cairn's. Move it, then run `cairn install` again.", path=_loader()))
        steps.do(tr("Install the plugin in {host}", host=self.title), lambda: files.write(_loader(), _content()))

    def uninstall(self, steps: Steps) -> None:
        if _is_ours():
            steps.do(tr("Remove the plugin from {host}", host=self.title), _remove)

    def is_wired(self) -> bool:
        return files.read_bytes(_loader()) == _content().encode() and _shim().is_file()

    def login(self) -> str:
        return "unknown"  # it has one for each provider


def _loader() -> str:
    settings = os.environ.get("XDG_CONFIG_HOME") or os.path.join(paths.user_home(), ".config")
    return os.path.join(settings, "opencode", "plugins", "cairn-continuity.js")


def _shim() -> Path:
    return Path(paths.plugin_copy(), ".opencode-plugin", "cairn.js")


def _content() -> str:
    return f"{_HEADING}export * from {json.dumps(_shim().as_uri())};\n"


def _is_ours() -> bool:
    return files.read_bytes(_loader()).startswith(_HEADING.encode())


def _remove() -> None:
    files.remove(_loader())
    folder = os.path.dirname(_loader())
    files.remove_empty_folders(folder, up_to=folder)


WIRING = OpenCodeWiring()
