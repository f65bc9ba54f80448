"""Only the user can let text leave the machine."""

from __future__ import annotations

import os
from collections.abc import Sequence

from cairn.base import paths
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.core.session import project_variables
from cairn.core.session.host import Host
from cairn.core.session.workspace import Workspace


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
    project_variables.refuse(workspace, hosts, r"ENABLE_MODES|ENDPOINT_\w+|BRIDGE|HOME")
    if project_variables.home_is_relative() and not os.environ.get("CAIRN_ENABLE_MODES"):
        raise CairnError(tr("{path} is inside the project, so it cannot enable a mode.", path=paths.CONFIG()))
