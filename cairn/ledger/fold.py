"""Appends rows, and keeps the derived tables in step. Replaying a project's rows in order gives the same tables."""

from __future__ import annotations

import os
import zlib

from cairn.ledger import holders
from cairn.ledger.entry import CURRENT, Entry, Origin
from cairn.ledger.store import Ledger
from cairn.support import fastjson
from cairn.support.text import squeeze

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

CLOSING_MARKS = {"supersede": "superseded", "end": "ended", "archive": "archived"}
MARKS = ("restate", "inherit", "release", "amend", *CLOSING_MARKS)


class Row:
    """`brief` is the id of the brief that the row came with."""

    def __init__(
        self, kind: str, origin: Origin, *, text: str = "", data: Json | None = None, target: str = "", brief: str = ""
    ) -> None:
        self.id = ""
        self.kind, self.origin, self.text, self.data = kind, origin, text, data or {}
        self.target, self.brief = target, brief


def comparable(kind: str, text: str, data: Json) -> str:
    """Two items with the same result say the same thing."""
    if kind in ("verbatim", "brief"):
        return text
    return squeeze(text).rstrip(".") + "\n" + data.get("quote", "") + "\n" + data.get("source", "")  # type: ignore[no-any-return]


def fingerprint(kind: str, text: str, data: Json) -> int:
    return zlib.crc32(comparable(kind, text, data).encode("utf-8", "replace"))


def append(ledger: Ledger, row: Row, seq: int | None = None) -> str:
    """Call it inside a transaction. Returns the row's id."""
    row.id = row.id or _unused_id(ledger, long=bool(row.target))
    origin = row.origin
    seq = ledger.database.run(
        "INSERT INTO ledger_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(seq, ledger.project, row.id, row.kind, row.target, row.brief, row.text, fastjson.dumps(row.data)),
        *(origin.worktree, origin.branch, origin.session, origin.host, origin.ts),
    )
    apply(ledger, seq, row)
    return row.id


def has_row(ledger: Ledger, row_id: str) -> bool:
    return bool(ledger.database.value("SELECT 1 FROM ledger_rows WHERE project = ? AND id = ?", ledger.project, row_id))


def apply(ledger: Ledger, seq: int, row: Row) -> None:
    if not row.target:
        data = {name: value for name, value in row.data.items() if name != "status"}
        ledger.database.run(
            "INSERT INTO ledger_status VALUES (?, ?, ?, ?, ?, ?, ?)",
            *(seq, ledger.project, row.kind, "proposed" if row.data.get("status") == "proposed" else "accepted"),
            *(fingerprint(row.kind, row.text, data), row.origin.ts, fastjson.dumps(data)),
        )
        _hold(ledger, seq, row.kind, _holders(row.kind, data, row.origin), row.origin.ts, seq)
        _tally(ledger, row.kind, +1)
    elif entry := ledger.get(row.target):
        _mark(ledger, seq, row, entry)


def _mark(ledger: Ledger, seq: int, row: Row, entry: Entry) -> None:
    database, session = ledger.database, row.origin.session
    data, status, stated = {**entry.data, **row.data}, entry.status, entry.stated
    restated_as = data.pop("status", status)
    if row.kind in CLOSING_MARKS:
        status, stated = CLOSING_MARKS[row.kind], row.origin.ts
        database.run("DELETE FROM ledger_holds WHERE entry = ?", entry.seq)
        _tally(ledger, entry.kind, -entry.is_current)
    elif row.kind == "release":
        sql = "DELETE FROM ledger_holds WHERE entry = ? AND holder IN (?, ?)"
        database.run(sql, entry.seq, holders.chain(session), holders.heir(session))
    elif row.kind == "inherit" and entry.is_current:
        _hold(ledger, entry.seq, entry.kind, [holders.heir(session)], row.origin.ts, seq)
    elif row.kind == "restate" and entry.is_current:
        status, stated = restated_as if restated_as in CURRENT else status, row.origin.ts
        _hold(ledger, entry.seq, entry.kind, _holders(entry.kind, data, row.origin), stated, seq)
    sql = "UPDATE ledger_status SET status = ?, stated = ?, data = ? WHERE entry = ?"
    database.run(sql, status, stated, fastjson.dumps(data), entry.seq)


def _holders(kind: str, data: Json, origin: Origin) -> list[str]:
    found = [holders.chain(origin.session)]
    if kind in ("brief", "decision"):
        found += [holders.on_branch(origin.branch), holders.PROJECT]
    if kind == "brief":
        found.append(holders.in_worktree(origin.worktree, origin.branch))
    if kind == "constraint" and data.get("scope") == "project":
        found.append(holders.PROJECT)
    return found


def _hold(ledger: Ledger, entry: int, kind: str, names: list[str], stated: float, place: int) -> None:
    rows = [(entry, name, ledger.project, kind, stated, place) for name in names]
    ledger.database.run_many("INSERT OR REPLACE INTO ledger_holds VALUES (?, ?, ?, ?, ?, ?)", rows)


def _tally(ledger: Ledger, kind: str, change: int) -> None:
    if kind == "decision":
        ledger.database.run("INSERT OR IGNORE INTO ledger_tally VALUES (?, 0)", ledger.project)
        ledger.database.run(
            "UPDATE ledger_tally SET decisions = decisions + ? WHERE project = ?", change, ledger.project
        )


def derived_id(origin: str) -> str:
    """The same for the same text, so that repeating an import adds nothing."""
    from hashlib import sha256

    return _entry_id(sha256(origin.encode("utf-8", "replace")).digest())


def _entry_id(seed: bytes) -> str:
    """Eight hex digits that begin with a letter, so that a date in brackets is never taken for one."""
    return "abcdef"[seed[4] % 6] + seed[:4].hex()[:7]


def _unused_id(ledger: Ledger, long: bool) -> str:
    if long:
        return "mark-" + os.urandom(8).hex()
    while has_row(ledger, candidate := _entry_id(os.urandom(5))):
        pass
    return candidate
