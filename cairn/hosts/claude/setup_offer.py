"""What a plugin installed through `/plugin install` does about its own set-up when a session starts."""

from __future__ import annotations

import os

from cairn.base import paths
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.core.session.host import Call


def at_start(call: Call, headless: bool) -> str:
    """Returns the offer to set up, the first time."""
    try:
        if os.path.exists(paths.LAUNCHER()):
            _follow_updates()
        elif call.cause == "startup" and _first_time(headless):
            return tr("Cairn is on. Run /cairn:setup once to add its status line and the `cairn` command.")
    except OSError:
        pass  # an offer that cannot be remembered would come at every start
    return ""


def _follow_updates() -> None:
    """The host moves the plugin's folder with each version; the installed launcher reads where it is now."""
    pointer, line = paths.PLUGIN_ROOT(), os.environ["CLAUDE_PLUGIN_ROOT"] + "\n"
    if os.fsdecode(files.read_bytes(pointer)) != line and paths.PLUGIN_ROOT.is_free():
        files.write(pointer, line)


def _first_time(headless: bool) -> bool:
    """Nobody may be watching a headless run, so that does not use up the offer to a person."""
    markers = [paths.SETUP_OFFERED()]
    if headless:
        markers.append(paths.SETUP_OFFERED_HEADLESS())
    if any(map(os.path.exists, markers)):
        return False
    files.write(markers[-1], "")
    return True
