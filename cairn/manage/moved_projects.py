"""Reunites a project that has moved with its data."""

from __future__ import annotations

import os

from cairn import paths, project
from cairn.errors import CairnError
from cairn.i18n import tr
from cairn.ledger import transfer
from cairn.session import recent, withheld
from cairn.session.workspace import Workspace
from cairn.support import files


def orphans() -> list[project.Project]:
    return [known for known in project.registered() if not os.path.exists(known.key)]


def relink(workspace: Workspace, old_folder: str) -> None:
    """What was stored at the new place in the meantime joins the old data. Nothing stays under the interim id."""
    wanted = os.path.realpath(old_folder)
    old = next((known for known in orphans() if known.worktree == wanted), None)
    if old is None:
        raise CairnError(tr("No project has moved from {path}. `cairn doctor` lists those that are gone.", path=wanted))
    interim = workspace.project
    before = Workspace(old, workspace.host, "", workspace.host_named)
    transfer.move(workspace.ledger, before.ledger)
    if workspace.has_history:
        before.stored_history.absorb(workspace.stored_history)
    workspace.close()
    withheld.move_old_marks(interim, old)
    recent.move(interim, old)
    for place in (paths.PENDING_BRIEF, paths.WITHHELD, paths.ERASED_LINES):
        for path in place.existing(project=interim.id):
            _move(path, os.path.dirname(place(project=old.id, name="", key="")))
    for place in paths.PLACES:
        if place.is_per_project:
            files.remove(*place.with_leftovers(project=interim.id))
    interim.adopt(old)


def _move(path: str, folder: str) -> None:
    target = os.path.join(folder, os.path.basename(path))
    files.make_parent(target)
    os.replace(path, target)
