"""Makes a ledger's tables from records."""

from __future__ import annotations

from collections.abc import Iterable

from cairn.ledger import fold
from cairn.ledger.backup import copy
from cairn.ledger.entry import Origin
from cairn.ledger.store import Ledger
from cairn.support.database import Database

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json


def into(database: Database, records: Iterable[Json]) -> None:
    """Each row keeps its number."""
    with database:
        for record in records:
            fold.append(Ledger.within(database, record["project"]), row_of(record), record["seq"])


def row_of(record: Json) -> fold.Row:
    origin = Origin(record["worktree"], record["branch"], record["session"], record["host"], record["ts"])
    row = fold.Row(
        record["kind"], origin, text=record["text"], data=record["data"], target=record["target"], brief=record["brief"]
    )
    row.id = record["id"]
    return row


def record_of(row: fold.Row, project: str, seq: int) -> Json:
    fields = {**vars(row), **vars(row.origin), "project": project, "seq": seq}
    return {name: fields[name] for name in copy.COLUMNS}
