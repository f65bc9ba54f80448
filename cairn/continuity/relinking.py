"""Reunites a project that has moved with its data."""

from __future__ import annotations

import os

from cairn import config, project
from cairn.continuity.workspace import Workspace
from cairn.errors import CairnError
from cairn.i18n import tr
from cairn.ledger import transfer
from cairn.support import files


def orphans() -> list[project.Project]:
    return [known for known in project.registered() if not os.path.exists(known.key)]


def relink(workspace: Workspace, old_folder: str) -> None:
    """What was stored at the new place in the meantime joins the old data."""
    wanted = os.path.realpath(old_folder)
    old = next((known for known in orphans() if known.worktree == wanted), None)
    if old is None:
        raise CairnError(tr("No project has moved from {path}. `cairn doctor` lists those that are gone.", path=wanted))
    before = Workspace(old, workspace.host, "", workspace.host_named)
    transfer.add(before.ledger, [row for _, row in transfer.rows(workspace.ledger)])
    if workspace.has_history:
        before.stored_history.absorb(workspace.stored_history)
        workspace.stored_history.database.delete()
    files.remove(*files.starting_with(config.home_path("index", workspace.project.id + ".")))
    workspace.project.adopt(old)
