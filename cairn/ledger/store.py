"""Reads one project's ledger."""

from __future__ import annotations

import os

from cairn.ledger import entry as holders
from cairn.ledger.entry import Entry
from cairn.ledger.schema import MIGRATIONS
from cairn.support.database import Database
from cairn.support.text import well_formed

_ENTRIES = f"SELECT {Entry.COLUMNS} FROM ledger_status s CROSS JOIN ledger_rows r ON r.seq = s.entry"
_HOLDS = f"""SELECT {Entry.COLUMNS} FROM ledger_holds h
    CROSS JOIN ledger_status s ON s.entry = h.entry CROSS JOIN ledger_rows r ON r.seq = h.entry
    WHERE h.project = ? AND h.holder = ?"""
_HELD = f"{_HOLDS} AND h.kind = ? AND h.stated > ? ORDER BY h.stated DESC, h.place LIMIT ?"
_BRIEF_UNTIL = f"{_HOLDS} AND h.kind = 'brief' AND r.ts <= ? ORDER BY h.stated DESC, h.place LIMIT 1"


class Ledger:
    def __init__(self, path: str, project: str, patience: float) -> None:
        self.database, self.project = Database(path, MIGRATIONS, patience), project

    @property
    def exists(self) -> bool:
        return os.path.exists(self.database.path)

    def held(self, holder: str, kind: str, limit: int = -1, since: float = -1.0) -> list[Entry]:
        """A holder's current entries: the most recently stated first, and within one brief in its order."""
        return self._select(_HELD, self.project, holder, kind, since, limit)

    def count_held(self, holder: str, kind: str, since: float = -1.0) -> int:
        if not self.exists:
            return 0
        if (holder, kind) == (holders.PROJECT, "decision") and since < 0:
            return self.database.value("SELECT decisions FROM ledger_tally WHERE project = ?", self.project) or 0
        sql = "SELECT count(*) FROM ledger_holds WHERE project = ? AND holder = ? AND kind = ? AND stated > ?"
        return int(self.database.value(sql, self.project, holder, kind, since))

    def brief_of(self, *candidates: str) -> Entry | None:
        """The newest current brief of the first holder that has one."""
        return next((brief for holder in candidates for brief in self.held(holder, "brief", 1)), None)

    def last_brief(self, worktree: str, branch: str, names: dict[str, float] | None = None) -> Entry | None:
        """This worktree's on this branch, else the branch's, else any.

        `names` are all that the branch goes by, each with the moment until which it counts.
        """
        names = names or {branch: float("inf")}
        here = {holders.in_worktree(worktree, name): until for name, until in names.items()}
        anywhere = {holders.on_branch(name): until for name, until in names.items()}
        return self._newest_brief(here) or self._newest_brief(anywhere) or self.brief_of(holders.PROJECT)

    def _newest_brief(self, deadlines: dict[str, float]) -> Entry | None:
        found = []
        for holder, until in deadlines.items():
            found += self._select(_BRIEF_UNTIL, self.project, holder, until)
        return max(found, key=lambda brief: brief.stated, default=None)

    def get(self, entry_id: str) -> Entry | None:
        return next(iter(self._by_id("r.id = ?", well_formed(entry_id))), None)

    def starting_with(self, prefix: str) -> list[Entry]:
        prefix = well_formed(prefix)
        return self._by_id("r.id >= ? AND r.id < ? LIMIT 10", prefix, prefix + "\uffff")

    def at(self, seq: int) -> Entry | None:
        return next(iter(self._select(f"{_ENTRIES} WHERE s.entry = ?", seq)), None)

    def entries(self, *, current_only: bool = False, kind: str = "", session: str = "") -> list[Entry]:
        """Oldest first."""
        status = "AND s.status IN ('accepted', 'proposed')" if current_only else ""
        sql = f"{_ENTRIES} WHERE s.project = ? AND ? IN ('', s.kind) AND ? IN ('', r.session) {status}"
        return self._select(sql + " ORDER BY r.ts, r.seq", self.project, kind, session)

    def has_legacy_tables(self) -> bool:
        """Whether the TypeScript Cairn 1.4 kept its ledger in this file too."""
        sql = "SELECT count(*) FROM sqlite_master WHERE name IN ('decisions', 'evidence')"
        return self.exists and bool(self.database.value(sql) == 2)

    def sessions(self) -> set[str]:
        sql = "SELECT DISTINCT session FROM ledger_rows WHERE project = ? AND session != ''"
        return {session for (session,) in self.database.rows(sql, self.project)} if self.exists else set()

    def by_brief(self, kind: str) -> dict[str, list[Entry]]:
        """The entries of one kind that each brief stated or restated."""
        entries = {entry.id: entry for entry in self.entries(kind=kind)}
        found: dict[str, dict[str, Entry]] = {}
        sql = "SELECT brief, id, target FROM ledger_rows WHERE project = ? AND kind IN (?, 'restate') ORDER BY seq"
        for brief, row_id, target in self.database.rows(sql, self.project, kind) if entries else []:
            if entry := entries.get(target or row_id):
                found.setdefault(brief, {})[entry.id] = entry
        return {brief: list(stated.values()) for brief, stated in found.items()}

    def closed_among(self, ids: list[str], since: float) -> list[Entry]:
        """Those of the entries that were superseded, ended or archived after `since`."""
        found = (self.get(entry_id) for entry_id in ids)
        return [entry for entry in found if entry and not entry.is_current and entry.stated > since]

    def unvalidated(self) -> list[Entry]:
        sql = f"""{_ENTRIES} WHERE s.project = ? AND s.kind = 'brief' AND instr(s.data, '"validation":"unvalidated"')"""
        return self._select(sql, self.project)

    def with_fingerprint(self, kind: str, fingerprint: int) -> list[Entry]:
        sql = f"{_ENTRIES} WHERE s.project = ? AND s.kind = ? AND s.fingerprint = ?"
        return self._select(sql + " AND s.status IN ('accepted', 'proposed')", self.project, kind, fingerprint)

    def holders_of(self, entry: Entry) -> list[str]:
        return [
            holder for (holder,) in self.database.rows("SELECT holder FROM ledger_holds WHERE entry = ?", entry.seq)
        ]

    def _by_id(self, condition: str, *parameters: object) -> list[Entry]:
        sql = f"SELECT {Entry.COLUMNS} FROM ledger_rows r CROSS JOIN ledger_status s ON s.entry = r.seq"
        return self._select(f"{sql} WHERE r.project = ? AND {condition}", self.project, *parameters)

    def _select(self, sql: str, *parameters: object) -> list[Entry]:
        """Reading never creates the file, so it works in a read-only home."""
        return [Entry(row) for row in self.database.rows(sql, *parameters)] if self.exists else []
