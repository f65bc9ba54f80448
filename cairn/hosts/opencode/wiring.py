"""Installs into OpenCode with one file in its plugins folder, so that the user's settings are never edited."""

from __future__ import annotations

import json
import os
from pathlib import Path

from cairn.base import paths
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.hosts.steps import Steps
from cairn.hosts.wiring import Wiring, version_in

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
        return files.read_bytes(_loader()) == _content().encode() and all(map(Path.is_file, _shim_files()))

    def version(self) -> str:
        return version_in(paths.plugin_copy())

    def login(self) -> str:
        return "unknown"  # it has one for each provider


def _loader() -> str:
    settings = os.environ.get("XDG_CONFIG_HOME") or os.path.join(paths.user_home(), ".config")
    return os.path.join(settings, "opencode", "plugins", "cairn-continuity.js")


def _shim() -> Path:
    return Path(paths.plugin_copy(), ".opencode-plugin", "cairn.js")


def _shim_files() -> list[Path]:
    return [_shim().with_name(name) for name in ("cairn.js", "launcher.js", "version1.js", "version2.js")]


def _content() -> str:
    return f"{_HEADING}export {{ default }} from {json.dumps(_shim().as_uri())};\n"


def _is_ours() -> bool:
    return files.read_bytes(_loader()).startswith(_HEADING.encode())


def _remove() -> None:
    files.remove(_loader())
    folder = os.path.dirname(_loader())
    files.remove_empty_folders(folder, up_to=folder)


WIRING = OpenCodeWiring()
