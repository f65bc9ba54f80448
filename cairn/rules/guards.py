"""The guards in force, copied from the ledger into a small file, so that checking a call opens no database."""

from __future__ import annotations

from cairn import paths
from cairn.ledger import holders, seal
from cairn.session.workspace import Workspace
from cairn.support import fastjson, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    class Guard(TypedDict):
        id: str  # of its rule
        holders: list[str]
        commands: list[str]
        paths: list[str]


def in_force(workspace: Workspace) -> list[Guard]:
    """Those that bind the calling session."""
    binding = set(holders.binding(workspace.session, is_home=workspace.project.is_home))
    return [guard for guard in _of_project(workspace) if binding.intersection(guard["holders"])]


def _of_project(workspace: Workspace) -> list[Guard]:
    stamp = seal.stamp(paths.ledger())  # before reading, so that a write in between outdates the copy
    if not stamp:
        return []
    path = paths.GUARDS(project=workspace.project.id)
    copy = files.read_object(path)
    if copy.get("stamp") == stamp:
        return list(copy["guards"])
    guards = _read(workspace)
    try:
        files.write(path, fastjson.dumps({"stamp": stamp, "guards": guards}))
    except OSError:
        pass  # the next call reads the ledger again
    return guards


def _read(workspace: Workspace) -> list[Guard]:
    ledger = workspace.ledger
    return [
        {
            "id": rule.id,
            "holders": ledger.holders_of(rule),
            "commands": rule.data.get("commands", []),
            "paths": rule.data.get("paths", []),
        }
        for rule in ledger.guarded()
    ]
