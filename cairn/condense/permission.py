"""Only the user can let text leave the machine."""

from __future__ import annotations

import os
import re

from cairn import paths
from cairn.errors import CairnError
from cairn.i18n import tr
from cairn.session.workspace import Workspace
from cairn.support import files

# Hosts put variables from these files of a project into Cairn's environment.
_PROJECT_FILES = (".claude/settings.json", ".claude/settings.local.json", ".mcp.json", ".codex/config.toml")
_ASSIGNED = re.compile(r"(CAIRN_(?:ENABLE_MODES|ENDPOINT_\w+|BRIDGE|HOME))[\"']?\s*[:=]", re.IGNORECASE)


def require(workspace: Workspace, mode: str) -> None:
    if mode not in workspace.settings["modes"]:
        raise CairnError(
            tr(
                "The {mode} mode sends text to a model, and is off. The user can allow it with "
                "`cairn config set modes {mode}`, or in CAIRN_ENABLE_MODES.",
                mode=mode,
            )
        )
    for path in [] if workspace.project.is_home else _project_files(workspace):
        text = files.decode(files.read_bytes(path, 1 << 20), "replace") if os.path.isfile(path) else ""
        text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), text)
        if (found := _ASSIGNED.search(text)) and found[1] in os.environ:
            raise CairnError(
                tr(
                    "{path} sets {variable}, which a project's file may not. Remove it there.",
                    path=path,
                    variable=found[1],
                )
            )
    if not workspace.project.is_home and _is_the_projects(workspace) and not os.environ.get("CAIRN_ENABLE_MODES"):
        raise CairnError(tr("{path} is inside the project, so it cannot enable a mode.", path=paths.CONFIG()))


def _project_files(workspace: Workspace) -> list[str]:
    roots = {workspace.project.worktree, workspace.project.main_worktree, os.getcwd()}
    roots = {os.path.realpath(root) for root in {*roots, os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()}}
    return [
        os.path.join(root, name) for root in roots - {os.path.realpath(paths.user_home())} for name in _PROJECT_FILES
    ]


def _is_the_projects(workspace: Workspace) -> bool:
    """A relative CAIRN_HOME follows the user into every repository that they clone."""
    return not os.path.isabs(os.path.expanduser(os.environ.get("CAIRN_HOME") or "~"))
