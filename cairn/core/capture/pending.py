"""Keeps a summary in a file while the ledger is locked or the disk is full, and stores it later."""

from __future__ import annotations

import os

from cairn.base import paths
from cairn.base.plumbing import files, jsondata
from cairn.core.session.workspace import Workspace
from cairn.stores.ledger.entry import Origin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json


def put_aside(workspace: Workspace, summary: str, origin: Origin) -> None:
    """The files are numbered, so that their order does not depend on the clock."""
    number = max(map(_number_of, waiting(workspace.project.id)), default=0) + 1
    origin.ts = workspace.caller.summary_asked or origin.ts
    path = paths.PENDING_BRIEF(project=workspace.project.id, name=f"{number:010d}-{os.getpid()}")
    files.write(path, jsondata.dumps({"summary": summary, "origin": vars(origin)}), durable=True)


def _number_of(path: str) -> int:
    digits = os.path.basename(path)[:10]
    return int(digits) if digits.isdecimal() else 0


def waiting(project: str) -> list[str]:
    folder = os.path.dirname(paths.PENDING_BRIEF(project=project, name=""))
    if not os.path.isdir(folder):
        return []
    return paths.PENDING_BRIEF.existing(project=project)


def store_waiting(workspace: Workspace) -> None:
    if waiting(workspace.project.id):
        with workspace.ledger.database:
            stored = record_waiting(workspace)
        files.remove(*stored)


def record_waiting(workspace: Workspace) -> list[str]:
    """Call it inside a transaction. Returns the files to remove once that is committed."""
    found = waiting(workspace.project.id)
    for path in found:
        kept = files.read_object(path)
        if jsondata.text_at(kept, "summary") and jsondata.number_at(kept, "origin", "ts") is not None:
            _record(workspace, kept)
    return found


def _record(workspace: Workspace, kept: Json) -> None:
    from cairn.base.brief import schema, summary
    from cairn.stores.ledger import recorder

    ledger = workspace.ledger
    origin = Origin(**kept["origin"])
    if ledger.has_brief_from(origin):  # another process stored it, and has yet to remove the file
        return
    brief = summary.extract(kept["summary"])
    details = {"trigger": "auto", **schema.verdict(brief.buckets)}
    if newest := ledger.brief_since(origin.session, origin.ts):
        recorder.record_outdated(ledger, brief, origin, details, newest)
    else:
        recorder.record(ledger, brief, origin, details, strict=False)
