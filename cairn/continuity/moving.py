"""Ledgers that move in and out of a project."""

from __future__ import annotations

from cairn import wrapper
from cairn.brief import render
from cairn.continuity import capture, wording
from cairn.continuity.workspace import Workspace
from cairn.errors import CairnError
from cairn.i18n import tr
from cairn.ledger import exchange, legacy, transfer
from cairn.support import files

MAX_EXPORT_BYTES = 256 << 20


def import_ledger(workspace: Workspace, path: str) -> int | None:
    """Returns how many entries were new, or None if the file is neither an export nor a Cairn 1.4 ledger."""
    with open(path, "rb") as file:
        beginning = file.read(4096)
        if beginning.startswith(b"SQLite format 3\0"):
            rows = legacy.rows(path, workspace.origin())
        elif not exchange.is_export(files.decode(beginning, "replace")):
            return None
        elif files.size_of(path) > MAX_EXPORT_BYTES:
            raise CairnError(tr("{name} is too large: the limit is {mb} MB.", name=path, mb=MAX_EXPORT_BYTES >> 20))
        else:
            rows = exchange.read(files.decode(beginning + file.read(), "replace").split("\n"), path)
    workspace.project.register()
    with workspace.ledger.database:
        added = transfer.add(workspace.ledger, rows)
        if beginning.startswith(b"SQLite"):
            capture.validate_stored(workspace)
    return added


def as_markdown(workspace: Workspace) -> str:
    """Everything that is current, for a model that has never heard of Cairn."""
    entries = workspace.ledger.entries(current_only=True)
    blocks = ["# " + tr("Notes from earlier sessions"), tr("Background for continuing the work, the oldest first.")]
    for bucket, title in render.headings().items():
        rows = [wording.bullet(entry) for entry in entries if wording.BUCKET_OF.get(entry.kind) == bucket]
        blocks += ["\n".join([f"## {title}", *rows])] if rows else []
    for brief in [entry for entry in entries if entry.kind == "brief"]:
        if prose := brief.data.get("notes", "") if brief.data.get("form") == "brief" else brief.text:
            blocks += [f"## {tr('Notes')} ({wording.origin(workspace, brief)})", prose]
    return wrapper.defuse("\n\n".join(blocks))
