"""Imports a ledger or an export into a project, and exports a project as Markdown."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cairn.base import wrapper
from cairn.base.brief import render
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.base.plumbing.text import decode
from cairn.core.capture import intake
from cairn.core.inject import bullets
from cairn.core.session import state
from cairn.core.session.workspace import Workspace
from cairn.stores.history.source import ENDINGS
from cairn.stores.ledger import exchange, holders, legacy, transfer
from cairn.stores.ledger.backup import copy, salvage
from cairn.stores.ledger.entry import Scope
from cairn.stores.ledger.fold import Row
from cairn.upkeep.upgrade import old_ledger

if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

MAX_EXPORT_BYTES = 256 << 20


def import_personal(workspace: Workspace, path: str) -> int:
    """Returns how many rules were new."""
    rows = _rows_in(workspace, path)
    if rows is None or any(not (row.target or _is_personal(row)) for row in rows):
        raise CairnError(tr("{path} is not from `cairn export --personal`.", path=path))
    added = transfer.merge(workspace.ledger.personal, rows)
    state.wake_all()
    return added


def _is_personal(row: Row) -> bool:
    return row.data.get("scope") == Scope.PERSONAL and (bool(row.target) or row.kind == "constraint")


def import_ledger(workspace: Workspace, path: str) -> int | None:
    """Returns how many entries were new, or None if the file is neither an export nor a ledger."""
    rows = _rows_in(workspace, path)
    if rows is None:
        return None
    if any(map(_is_personal, rows)):
        raise CairnError(
            tr(
                "{path} holds personal rules, which bind all your projects. If they are yours, add --personal.",
                path=path,
            )
        )
    workspace.project.register()
    added = transfer.merge(workspace.ledger, rows)
    old_ledger.convert(workspace.ledger)
    with workspace.ledger.database:
        intake.validate_stored(workspace)
    return added


def _rows_in(workspace: Workspace, path: str) -> list[Row] | None:
    with open(path, "rb") as file:
        beginning = file.read(4096)
    is_copy = b"\n" + copy.LINE_START in beginning
    if not is_copy and exchange.is_export(decode(beginning, "replace")):
        _check_size(path)
        return exchange.read(decode(files.read_bytes(path), "replace").split("\n"), path)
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
    records = [record for record in records if record["project"] != holders.EVERY_PROJECT]
    folders = {record["project"]: record["worktree"] for record in records if record["worktree"]}
    here = workspace.project
    ids = {here.id, *(each for each, folder in folders.items() if here.includes(folder))}  # a new home gives new ids
    chosen = [record for record in records if record["project"] in ids]
    if not chosen:
        if len({record["project"] for record in records}) > 1:
            complaint = tr(
                "{path} holds several projects, but not this one. Import it in each of them: {folders}.",
                path=path,
                folders=", ".join(sorted(folders.values())[:10]),
            )
            raise CairnError(complaint)
        chosen = records
    return exchange.readable(chosen)


def as_markdown(workspace: Workspace, *, only_personal: bool) -> str:
    """Everything that is current, for a model that has never heard of Cairn."""
    entries = [] if only_personal else workspace.ledger.entries(current_only=True)
    entries += workspace.ledger.personal.entries(current_only=True)
    blocks = ["# " + tr("Notes from earlier sessions"), tr("Background for continuing the work, the oldest first.")]
    for bucket, title in render.headings().items():
        rows = [bullets.bullet(entry) for entry in entries if bullets.BUCKET_OF.get(entry.kind) == bucket]
        if rows:
            blocks.append("\n".join([f"## {title}", *rows]))
    for brief in [entry for entry in entries if entry.kind == "brief"]:
        if prose := brief.prose:
            blocks += [f"## {tr('Notes')} ({bullets.origin(workspace, brief)})", prose]
    return wrapper.defuse("\n\n".join(blocks))
