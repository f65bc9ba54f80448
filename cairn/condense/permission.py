"""Only the user can let text leave the machine."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from cairn import paths
from cairn.errors import CairnError
from cairn.i18n import tr
from cairn.session.host import Host
from cairn.session.workspace import Workspace
from cairn.support import files

_ASSIGNED = re.compile(r"(CAIRN_(?:ENABLE_MODES|ENDPOINT_\w+|BRIDGE|HOME))[\"']?\s*[:=]", re.IGNORECASE)


def require(workspace: Workspace, mode: str, hosts: Sequence[Host]) -> None:
    if mode not in workspace.settings["modes"]:
        raise CairnError(
            tr(
                "The {mode} mode sends text to a model, and is off. The user can allow it with "
                "`cairn config set modes {mode}`, or in CAIRN_ENABLE_MODES.",
                mode=mode,
            )
        )
    if workspace.project.is_home:
        return
    for path in _project_files(workspace, hosts):
        _refuse_variables_from(path)
    if _home_is_relative() and not os.environ.get("CAIRN_ENABLE_MODES"):
        raise CairnError(tr("{path} is inside the project, so it cannot enable a mode.", path=paths.CONFIG()))


def _project_files(workspace: Workspace, hosts: Sequence[Host]) -> list[str]:
    """The files from which any host may have put variables into Cairn's environment."""
    folders = [workspace.project.worktree, workspace.project.main_worktree, os.getcwd()]
    folders += [host.project_folder() for host in hosts]
    roots = {os.path.realpath(folder) for folder in folders if folder}
    roots.discard(os.path.realpath(paths.user_home()))
    names = [name for host in hosts for name in host.project_files]
    return [os.path.join(root, name) for root in roots for name in names]


def _refuse_variables_from(path: str) -> None:
    if not os.path.isfile(path):
        return
    text = files.decode(files.read_bytes(path, 1 << 20), "replace")
    unescaped = re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), text)
    found = _ASSIGNED.search(unescaped)
    if found and found[1] in os.environ:
        raise CairnError(
            tr("{path} sets {variable}, which a project's file may not. Remove it there.", path=path, variable=found[1])
        )


def _home_is_relative() -> bool:
    """A relative CAIRN_HOME follows the user into every repository that they clone."""
    return not os.path.isabs(os.path.expanduser(os.environ.get("CAIRN_HOME") or "~"))
