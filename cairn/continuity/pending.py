"""Summaries that met a locked or full ledger wait in files until it takes them."""

from __future__ import annotations

import os

from cairn import paths
from cairn.continuity.workspace import Workspace
from cairn.ledger import entry as holders
from cairn.support import fastjson, files


def put_aside(workspace: Workspace, summary: str, origin: holders.Origin) -> None:
    path = paths.PENDING_BRIEF(project=workspace.project.id, name=f"{origin.ts:.6f}-{os.getpid()}")
    files.write(path, fastjson.dumps({"summary": summary, "origin": vars(origin)}), durable=True)


def waiting(project: str) -> list[str]:
    folder = os.path.dirname(paths.PENDING_BRIEF(project=project, name=""))
    return paths.PENDING_BRIEF.existing(project=project) if os.path.isdir(folder) else []


def store_waiting(workspace: Workspace) -> None:
    for path in waiting(workspace.project.id):
        from cairn.brief import summary
        from cairn.continuity import capture

        with workspace.ledger.database:
            if kept := files.read_object(path):
                brief, origin = summary.extract(kept["summary"]), holders.Origin(**kept["origin"])
                newest = workspace.ledger.brief_of(holders.chain(origin.session))
                if not (newest and newest.stated >= origin.ts):  # another process was quicker
                    capture.store(
                        workspace, brief, origin, {"trigger": "auto", **capture.validation(brief)}, strict=False
                    )
        files.remove(path)
