"""A repository's host settings can put variables into Cairn's environment. Some only the user may set."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from cairn.base import paths
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.base.plumbing.text import decode
from cairn.core.session.host import Host
from cairn.core.session.workspace import Workspace


def refuse(workspace: Workspace, hosts: Sequence[Host], names: str) -> None:
    """Raises if a project's file has set one of them. `names` is a pattern for what follows `CAIRN_`."""
    for path in filter(os.path.isfile, _project_files(workspace, hosts)):
        text = decode(files.read_bytes(path, 1 << 20), "replace")
        unescaped = re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), text)
        for name in re.findall(rf"(CAIRN_(?:{names}))[\"']?\s*[:=]", unescaped, re.IGNORECASE):
            if name in os.environ:
                raise CairnError(
                    tr(
                        "{path} sets {variable}, which a project's file may not. Remove it there.",
                        path=path,
                        variable=name,
                    )
                )


def home_is_relative() -> bool:
    """A relative CAIRN_HOME follows the user into every repository that they clone."""
    return not os.path.isabs(os.path.expanduser(os.environ.get("CAIRN_HOME") or "~"))


def _project_files(workspace: Workspace, hosts: Sequence[Host]) -> list[str]:
    """The files from which any host may have put variables into Cairn's environment."""
    folders = [workspace.project.worktree, workspace.project.main_worktree, os.getcwd()]
    folders += [host.project_folder() for host in hosts]
    roots = {os.path.realpath(folder) for folder in folders if folder}
    roots.discard(os.path.realpath(paths.user_home()))
    names = [name for host in hosts for name in host.project_files]
    return [os.path.join(root, name) for root in roots for name in names]
