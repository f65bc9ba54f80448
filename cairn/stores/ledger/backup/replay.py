"""Makes a ledger's tables from records."""

from __future__ import annotations

from collections.abc import Iterable

from cairn.stores.database import Database
from cairn.stores.ledger import fold
from cairn.stores.ledger.entry import Origin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.stores.ledger.backup.copy import Record


def into(database: Database, records: Iterable[Record]) -> None:
    """Each row keeps its number."""
    with database:
        for record in records:
            fold.Tables(database, record["project"]).append(row_of(record), record["seq"])


def row_of(record: Record) -> fold.Row:
    origin = Origin(record["worktree"], record["branch"], record["session"], record["host"], record["ts"])
    row = fold.Row(
        record["kind"], origin, text=record["text"], data=record["data"], target=record["target"], brief=record["brief"]
    )
    row.id = record["id"]
    return row


def record_of(row: fold.Row, project: str, seq: int) -> Record:
    return {
        "seq": seq,
        "project": project,
        "id": row.id,
        "kind": row.kind,
        "target": row.target,
        "brief": row.brief,
        "text": row.text,
        "data": row.data,
        "worktree": row.origin.worktree,
        "branch": row.origin.branch,
        "session": row.origin.session,
        "host": row.origin.host,
        "ts": row.origin.ts,
    }
