"""The projects of which Cairn has data, but finds no folder."""

from __future__ import annotations

import os

from cairn.base import project
from cairn.base.plumbing import files
from cairn.base.project import clone, records


def projects() -> list[project.Project]:
    """The most recently changed first."""
    is_there: dict[str, bool] = {}
    for link in records.clones():
        project_id = records.current_id(link["id"])
        is_there[project_id] = is_there.get(project_id) or clone.is_still_there(link)
    gone = [known for known in project.registered() if not is_there.get(known.id, os.path.exists(known.key))]
    return sorted(gone, key=lambda known: -files.modified(known.record_path))


def likely_origin(new: project.Project) -> project.Project | None:
    """One that had this folder's name or inode. Earlier releases noted no inode, so there a neighbour counts too."""
    parent, name = os.path.split(new.main_worktree)
    for old in projects():
        if old.remote:  # it would have been recognised
            continue
        inode = records.link(records.FOLDER, old.worktree).get("inode")
        is_alike = inode == clone.inode_of(new.folder) if inode else os.path.dirname(old.worktree) == parent
        if is_alike or os.path.basename(old.worktree) == name:
            return old
    return None


def quoted(old: project.Project) -> str:
    import shlex

    return shlex.quote(old.worktree)
