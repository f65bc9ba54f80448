"""Appends rows, and keeps the derived tables in step. Replaying a project's rows in order gives the same tables."""

from __future__ import annotations

import os
import zlib

from cairn.base.plumbing import jsondata
from cairn.base.plumbing.text import squeeze, well_formed
from cairn.stores.ledger import holders
from cairn.stores.ledger.entry import CURRENT, Entry, Origin, Scope
from cairn.stores.ledger.rules.rule import entry_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json
    from cairn.stores.database import Database

CLOSING_MARKS = {"supersede": "superseded", "end": "ended", "archive": "archived"}
# `inherit` and `adopt` change nothing. Earlier releases wrote them, and `upgrade` reads them.
MARKS = ("restate", "release", "amend", "reopen", *CLOSING_MARKS, "inherit", "adopt")


class Row:
    """An entry, or a mark on the entry `target`. `brief` is the id of the brief that the row came with."""

    def __init__(
        self, kind: str, origin: Origin, *, text: str = "", data: Json | None = None, target: str = "", brief: str = ""
    ) -> None:
        self.id = ""
        self.kind = kind
        self.origin = origin
        self.text = text
        self.data = data or {}
        self.target = target
        self.brief = brief


def comparable(kind: str, text: str, data: Json) -> str:
    """Two items with the same result say the same thing."""
    if kind in ("verbatim", "brief"):
        return text
    return "\n".join([squeeze(text).rstrip("."), data.get("quote", ""), data.get("source", "")])


def fingerprint(kind: str, text: str, data: Json) -> int:
    return zlib.crc32(comparable(kind, text, data).encode("utf-8", "replace"))


class Tables:
    """Writes one project's rows. Use it inside a transaction."""

    def __init__(self, database: Database, project: str) -> None:
        self._database = database
        self._project = project

    def append(self, row: Row, seq: int | None = None) -> str:
        """Returns the row's id."""
        if not row.id:
            row.id = self._unused_id(row)
        origin = row.origin
        seq = self._database.run(
            "INSERT INTO ledger_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(seq, self._project, row.id, row.kind, row.target, row.brief, row.text, jsondata.dumps(row.data)),
            *(origin.worktree, origin.branch, origin.session, origin.host, origin.ts),
        )
        if not row.target:
            self._add_entry(seq, row)
        elif entry := self.entry(row.target):
            self._apply_mark(seq, row, entry)
        return row.id

    def has_row(self, row_id: str) -> bool:
        sql = "SELECT 1 FROM ledger_rows WHERE project = ? AND id = ?"
        return bool(self._database.value(sql, self._project, row_id))

    def entry(self, entry_id: str) -> Entry | None:
        found = self._database.rows(f"{Entry.OF_PROJECT} AND r.id = ?", self._project, well_formed(entry_id))
        return entry_of(found[0]) if found else None

    def _add_entry(self, seq: int, row: Row) -> None:
        data = {name: value for name, value in row.data.items() if name != "status"}
        status = "proposed" if row.data.get("status") == "proposed" else "accepted"
        self._database.run(
            "INSERT INTO ledger_status VALUES (?, ?, ?, ?, ?, ?, ?)",
            *(seq, self._project, row.kind, status),
            *(fingerprint(row.kind, row.text, data), row.origin.ts, jsondata.dumps(data)),
        )
        self._hold(seq, row.kind, _holders(row.kind, data, row.origin), row.origin.ts, seq)
        self._tally(row.kind, +1)

    def _apply_mark(self, seq: int, row: Row, entry: Entry) -> None:
        data = {**entry.data, **row.data}
        status = entry.status
        stated = entry.stated
        restated_as = data.pop("status", status)
        if row.kind in CLOSING_MARKS:
            status = CLOSING_MARKS[row.kind]
            stated = row.origin.ts
            self._database.run("DELETE FROM ledger_holds WHERE entry = ?", entry.seq)
            self._tally(entry.kind, -1 if entry.is_current else 0)
        elif row.kind == "reopen" and status == "archived":
            status = restated_as if restated_as in CURRENT else "accepted"
            stated = entry.ts
            self._hold(entry.seq, entry.kind, _holders(entry.kind, data, entry.origin), stated, seq)
            self._tally(entry.kind, +1)
        elif row.kind == "release":
            sql = "DELETE FROM ledger_holds WHERE entry = ? AND holder = ?"
            self._database.run(sql, entry.seq, holders.of_session(row.origin.session))
        elif row.kind == "restate" and entry.is_current:
            if restated_as in CURRENT:
                status = restated_as
            stated = row.origin.ts
            self._hold(entry.seq, entry.kind, _holders(entry.kind, data, row.origin), stated, seq)
        sql = "UPDATE ledger_status SET status = ?, stated = ?, data = ? WHERE entry = ?"
        self._database.run(sql, status, stated, jsondata.dumps(data), entry.seq)

    def _hold(self, entry: int, kind: str, names: list[str], stated: float, place: int) -> None:
        rows = [(entry, name, self._project, kind, stated, place) for name in names]
        self._database.run_many("INSERT OR REPLACE INTO ledger_holds VALUES (?, ?, ?, ?, ?, ?)", rows)

    def _tally(self, kind: str, change: int) -> None:
        if kind == "decision":
            self._database.run("INSERT OR IGNORE INTO ledger_tally VALUES (?, 0)", self._project)
            sql = "UPDATE ledger_tally SET decisions = decisions + ? WHERE project = ?"
            self._database.run(sql, change, self._project)

    def _unused_id(self, row: Row) -> str:
        if row.target:
            return "mark-" + os.urandom(8).hex()
        while True:
            candidate = _entry_id(os.urandom(5))
            if not self.has_row(candidate):
                return candidate


def _holders(kind: str, data: Json, origin: Origin) -> list[str]:
    found = [holders.of_session(origin.session)]
    if kind in ("brief", "decision"):
        found += [holders.on_branch(origin.branch), holders.PROJECT]
    if kind == "brief":
        found.append(holders.in_worktree(origin.worktree, origin.branch))
    if kind == "constraint" and data.get("scope") in (Scope.PROJECT, Scope.PERSONAL):
        found.append(holders.PROJECT)
    return found


def derived_id(origin: str) -> str:
    """The same for the same text, so that repeating an import adds nothing."""
    from hashlib import sha256

    return _entry_id(sha256(origin.encode("utf-8", "replace")).digest())


def _entry_id(seed: bytes) -> str:
    """Eight hex digits that begin with a letter, so that a date in brackets is never taken for one."""
    return "abcdef"[seed[4] % 6] + seed[:4].hex()[:7]
