"""Summaries that met a locked or full ledger wait in files until it takes them."""

from __future__ import annotations

import os

from cairn import config
from cairn.continuity.workspace import Workspace
from cairn.ledger import entry as holders
from cairn.support import fastjson, files


def folder(project: str) -> str:
    return config.home_path("pending", project)


def put_aside(workspace: Workspace, summary: str, origin: holders.Origin) -> None:
    path = os.path.join(folder(workspace.project.id), f"{origin.ts:.6f}-{os.getpid()}.json")
    files.write(path, fastjson.dumps({"summary": summary, "origin": vars(origin)}), durable=True)


def waiting(project: str) -> list[str]:
    return [os.path.join(folder(project), name) for name in files.names_in(folder(project)) if name.endswith(".json")]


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
