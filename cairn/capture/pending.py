"""Keeps a summary in a file while the ledger is locked or the disk is full, and stores it later."""

from __future__ import annotations

import os
import time

from cairn import paths
from cairn.ledger import holders
from cairn.ledger.entry import Origin
from cairn.session.workspace import Workspace
from cairn.support import fastjson, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json


def put_aside(workspace: Workspace, summary: str, origin: Origin) -> None:
    """The files are numbered, so that their order does not depend on the clock."""
    number = max(map(_number_of, waiting(workspace.project.id)), default=0) + 1
    path = paths.PENDING_BRIEF(project=workspace.project.id, name=f"{number:010d}-{os.getpid()}")
    files.write(path, fastjson.dumps({"summary": summary, "origin": vars(origin), "in_order": True}), durable=True)


def _number_of(path: str) -> int:
    """Version 0.1.0 began the name with the time, which has ten digits too."""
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
        if fastjson.text_at(kept, "summary") and fastjson.number_at(kept, "origin", "ts") is not None:
            _record(workspace, kept)
    return found


def _record(workspace: Workspace, kept: Json) -> None:
    from cairn.brief import schema, summary
    from cairn.ledger import recorder

    ledger = workspace.ledger
    origin = Origin(**kept["origin"])
    if ledger.has_brief_from(origin):  # another process stored it, and has yet to remove the file
        return
    brief = summary.extract(kept["summary"])
    details = {"trigger": "auto", **schema.verdict(brief.buckets)}
    newest = ledger.brief_of(holders.chain(origin.session))
    # Only version 0.1.0 lets a brief overtake one that waits, and only the times can tell that it did.
    if newest and not kept.get("in_order") and origin.ts < newest.stated <= time.time():
        recorder.record_outdated(ledger, brief, origin, details, newest)
    else:
        recorder.record(ledger, brief, origin, details, strict=False)
