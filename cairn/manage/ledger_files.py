"""Imports a ledger or an export into a project, and exports a project as Markdown."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cairn import wrapper
from cairn.brief import render
from cairn.capture import intake
from cairn.errors import CairnError
from cairn.history.source import ENDINGS
from cairn.i18n import tr
from cairn.inject import bullets
from cairn.ledger import exchange, legacy, transfer
from cairn.ledger.backup import copy, salvage
from cairn.ledger.fold import Row
from cairn.session.workspace import Workspace
from cairn.support import files

if TYPE_CHECKING:
    from cairn.support.fastjson import Json

MAX_EXPORT_BYTES = 256 << 20


def import_ledger(workspace: Workspace, path: str) -> int | None:
    """Returns how many entries were new, or None if the file is neither an export nor a ledger."""
    rows = _rows_in(workspace, path)
    if rows is None:
        return None
    workspace.project.register()
    added = transfer.merge(workspace.ledger, rows)
    with workspace.ledger.database:
        intake.validate_stored(workspace)
    return added


def _rows_in(workspace: Workspace, path: str) -> list[Row] | None:
    with open(path, "rb") as file:
        beginning = file.read(4096)
    is_copy = b"\n" + copy.LINE_START in beginning
    if not is_copy and exchange.is_export(files.decode(beginning, "replace")):
        _check_size(path)
        return exchange.read(files.decode(files.read_bytes(path), "replace").split("\n"), path)
    is_database = beginning.startswith(b"SQLite format 3\0")
    if is_database and (salvage.has_legacy_tables(path) or legacy.is_ledger(path)):
        return legacy.rows(path, workspace.origin())
    # A file whose first page is ruined no longer says what it is.
    if is_copy or is_database or not path.endswith(ENDINGS):
        _check_size(path)
        if records := salvage.from_file(path):
            return _of_one_project(workspace, records, path)
    if is_database:
        raise CairnError(tr("{path} holds no ledger row that Cairn can read.", path=path))
    return None


def _check_size(path: str) -> None:
    if files.size_of(path) > MAX_EXPORT_BYTES:
        raise CairnError(tr("{name} is too large: the limit is {mb} MB.", name=path, mb=MAX_EXPORT_BYTES >> 20))


def _of_one_project(workspace: Workspace, records: list[Json], path: str) -> list[Row]:
    """A ledger holds every project of its machine, and the others' entries must not become this one's."""
    chosen = [record for record in records if record["project"] == workspace.project.id]
    if not chosen:
        folders = {record["project"]: record["worktree"] for record in records if record["worktree"]}
        if len({record["project"] for record in records}) > 1:
            complaint = tr(
                "{path} holds several projects, but not this one. Import it in each of them: {folders}.",
                path=path,
                folders=", ".join(sorted(folders.values())[:10]),
            )
            raise CairnError(complaint)
        chosen = records
    return exchange.readable(chosen)


def as_markdown(workspace: Workspace) -> str:
    """Everything that is current, for a model that has never heard of Cairn."""
    entries = workspace.ledger.entries(current_only=True)
    blocks = ["# " + tr("Notes from earlier sessions"), tr("Background for continuing the work, the oldest first.")]
    for bucket, title in render.headings().items():
        rows = [bullets.bullet(entry) for entry in entries if bullets.BUCKET_OF.get(entry.kind) == bucket]
        if rows:
            blocks.append("\n".join([f"## {title}", *rows]))
    for brief in [entry for entry in entries if entry.kind == "brief"]:
        prose = brief.text
        if brief.data.get("form") == "brief":
            prose = brief.data.get("notes", "")
        if prose:
            blocks += [f"## {tr('Notes')} ({bullets.origin(workspace, brief)})", prose]
    return wrapper.defuse("\n\n".join(blocks))
