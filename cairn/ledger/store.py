"""Reads one project's ledger."""

from __future__ import annotations

from cairn.ledger import holders, schema
from cairn.ledger.database import LedgerDatabase
from cairn.ledger.entry import Entry, Origin
from cairn.support.text import well_formed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.system.database import Row

_ENTRIES = f"SELECT {Entry.COLUMNS} FROM ledger_status s CROSS JOIN ledger_rows r ON r.seq = s.entry"
# `place` is the number of the row that last stated the entry. Order comes from it, because clocks can be wrong.
_HOLDS = f"""SELECT {Entry.COLUMNS}, h.place, h.stated, p.brief FROM ledger_holds h
    CROSS JOIN ledger_status s ON s.entry = h.entry CROSS JOIN ledger_rows r ON r.seq = h.entry
    CROSS JOIN ledger_rows p ON p.seq = h.place
    WHERE h.project = ? AND h.holder = ? AND h.kind = ?"""
_LATEST = f"{_HOLDS} AND h.place > ? ORDER BY h.place DESC LIMIT ?"
_OF_ONE_BRIEF = f"""{_HOLDS} AND h.stated = ? AND p.brief = ? AND +h.place > ? AND +h.place <= ?
    ORDER BY h.place LIMIT ?"""
_LATEST_UNTIL = f"{_HOLDS} AND r.ts <= ? ORDER BY h.place DESC LIMIT 1"
_TAGGED = f"""SELECT entry FROM ledger_status WHERE project = ?1 AND {schema.IS_TAGGED}
    UNION SELECT seq FROM ledger_rows WHERE project = ?1 AND {schema.HAS_TAG_IN_TEXT}"""
# Chains that only adopted it do not count.
_STATED_BY_SEVERAL = f"""SELECT entry FROM ({{candidates}}) candidate WHERE {schema.SEVERAL} <= (
    SELECT sum(holder GLOB 'chain:*') - sum(holder GLOB 'adopter:*') FROM ledger_holds
    WHERE entry = candidate.entry AND +project = ?1)"""
_LASTING = f"""SELECT {Entry.COLUMNS}
    FROM (SELECT entry, max(is_tagged) AS is_tagged FROM (
        SELECT entry, 1 AS is_tagged FROM ({_TAGGED}) UNION ALL SELECT entry, 0 FROM ({_STATED_BY_SEVERAL})
    ) GROUP BY entry) lasting
    CROSS JOIN ledger_holds h ON h.entry = lasting.entry AND h.holder = '{holders.PROJECT}'
    CROSS JOIN ledger_status s ON s.entry = h.entry CROSS JOIN ledger_rows r ON r.seq = h.entry
    WHERE h.place > ?2 ORDER BY lasting.is_tagged DESC, h.place DESC LIMIT ?3"""
_MAY_BE_GUARDED = """s.kind = 'constraint' AND s.status IN ('accepted', 'proposed')
    AND (instr(s.data, '"commands":') OR instr(s.data, '"paths":'))"""
_PLACE = -3
_OCCASION = slice(-2, None)  # the time and the brief, which the entries that were stated together share
_BEFORE_ANY_ROW = "-"


class Ledger:
    def __init__(self, path: str, project: str, patience: float) -> None:
        self.database = LedgerDatabase(path, patience)
        self.project = project

    @property
    def exists(self) -> bool:
        return self.database.exists

    def deleting(self) -> LedgerDatabase:
        """A transaction that deletes rows."""
        return self.database.deleting()

    def verify(self) -> None:
        """Compares the whole file with its second copy, and repairs either."""
        self.database.verify()

    def held(self, holder: str, kind: str, limit: int = -1, after: int = 0) -> list[Entry]:
        """A holder's current entries: the most recently stated first, and within one brief in its order.

        With `after`, only those that a later row than that has stated.
        """
        rows = self._rows(_LATEST, self.project, holder, kind, after, limit)
        if kind == "brief":
            return [Entry(row) for row in rows]
        occasions: list[list[Row]] = []
        for row in rows:
            if not occasions or occasions[-1][0][_OCCASION] != row[_OCCASION]:
                occasions.append([])
            occasions[-1].append(row)
        for occasion in occasions:
            occasion.reverse()
        if rows and len(rows) == limit:  # the limit has cut off the beginning of a brief, but must cut off its end
            last = occasions[-1][-1]
            bounds = (after, last[_PLACE], len(occasions[-1]))
            occasions[-1] = self._rows(_OF_ONE_BRIEF, self.project, holder, kind, *last[_OCCASION], *bounds)
        return [Entry(row) for occasion in occasions for row in occasion]

    def lasting_decisions(self, limit: int, after: int = 0) -> list[Entry]:
        """Those that are tagged `[project]`, then those that several sessions stated; of each the newest first."""
        candidates = "SELECT entry FROM ledger_widely_held"
        if not self._rows("SELECT 1 FROM sqlite_master WHERE name = 'ledger_widely_held'"):  # the home is read-only
            candidates = schema.WIDELY_HELD
        return self._select(_LASTING.format(candidates=candidates), self.project, after, limit)

    def count_held(self, holder: str, kind: str, after: int = 0) -> int:
        if not self.exists:
            return 0
        if (holder, kind) == (holders.PROJECT, "decision") and not after:
            return self.database.value("SELECT decisions FROM ledger_tally WHERE project = ?", self.project) or 0
        sql = "SELECT count(*) FROM ledger_holds WHERE project = ? AND holder = ? AND kind = ? AND place > ?"
        return int(self.database.value(sql, self.project, holder, kind, after))

    def bookmark(self) -> str:
        """Names the ledger's present end, by an id: `forget` changes the rows' numbers."""
        found = self._rows("SELECT id FROM ledger_rows WHERE project = ? ORDER BY seq DESC LIMIT 1", self.project)
        return found[0][0] if found else _BEFORE_ANY_ROW

    def seq_of(self, bookmark: str) -> int:
        """0 if that row is gone."""
        found = self._rows("SELECT seq FROM ledger_rows WHERE project = ? AND id = ?", self.project, bookmark)
        return found[0][0] if found else 0

    def has_brief_from(self, origin: Origin) -> bool:
        sql = "SELECT 1 FROM ledger_rows WHERE project = ? AND session = ? AND ts = ? LIMIT 1"
        return bool(self._rows(sql, self.project, origin.session, origin.ts))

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
            found += self._rows(_LATEST_UNTIL, self.project, holder, "brief", until)
        return Entry(max(found, key=lambda row: row[_PLACE])) if found else None

    def get(self, entry_id: str) -> Entry | None:
        return next(iter(self._by_id("r.id = ?", well_formed(entry_id))), None)

    def starting_with(self, prefix: str) -> list[Entry]:
        prefix = well_formed(prefix)
        return self._by_id("r.id >= ? AND r.id < ? LIMIT 10", prefix, prefix + "\uffff")

    def at(self, seq: int) -> Entry | None:
        return next(iter(self._select(f"{_ENTRIES} WHERE s.entry = ?", seq)), None)

    def entries(self, *, current_only: bool = False, kind: str = "", session: str = "") -> list[Entry]:
        """In the order of writing."""
        status = "AND s.status IN ('accepted', 'proposed')" if current_only else ""
        sql = f"{_ENTRIES} WHERE s.project = ? AND ? IN ('', s.kind) AND ? IN ('', r.session) {status}"
        return self._select(sql + " ORDER BY r.seq", self.project, kind, session)

    def has_legacy_tables(self) -> bool:
        """Whether the TypeScript Cairn 1.4 kept its ledger in this file too."""
        sql = "SELECT count(*) FROM sqlite_master WHERE name IN ('decisions', 'evidence')"
        return self.exists and bool(self.database.value(sql) == 2)

    def sessions(self) -> set[str]:
        sql = "SELECT DISTINCT session FROM ledger_rows WHERE project = ? AND session != ''"
        return {session for (session,) in self._rows(sql, self.project)}

    def by_brief(self, kind: str) -> dict[str, list[Entry]]:
        """The entries of one kind that each brief stated or restated."""
        entries = {entry.id: entry for entry in self.entries(kind=kind)}
        if not entries:
            return {}
        found: dict[str, dict[str, Entry]] = {}
        sql = "SELECT brief, id, target FROM ledger_rows WHERE project = ? AND kind IN (?, 'restate') ORDER BY seq"
        for brief, row_id, target in self.database.rows(sql, self.project, kind):
            if entry := entries.get(target or row_id):
                found.setdefault(brief, {})[entry.id] = entry
        return {brief: list(stated.values()) for brief, stated in found.items()}

    def closed_among(self, ids: list[str], after: int) -> list[Entry]:
        """Those of the entries that a later row than `after` has superseded, ended or archived."""
        sql = """SELECT target FROM ledger_rows
            WHERE project = ? AND seq > ? AND kind IN ('supersede', 'end', 'archive')"""
        closed = {target for (target,) in self._rows(sql, self.project, after)}
        entries = [self.get(entry_id) for entry_id in ids if entry_id in closed]
        return [entry for entry in entries if entry and not entry.is_current]

    def guarded(self, *, of_all_projects: bool = False) -> list[Entry]:
        """The standing constraints that have a guard, of every task."""
        if of_all_projects:
            found = self._select(f"{_ENTRIES} WHERE {_MAY_BE_GUARDED}")
        else:
            found = self._select(f"{_ENTRIES} WHERE s.project = ? AND {_MAY_BE_GUARDED} ORDER BY r.seq", self.project)
        return [entry for entry in found if entry.is_guarded]

    def shared_as(self) -> set[str]:
        """The ids of the memories that stand here as rules, because the user promoted or accepted them."""
        return {rule.data["memory"] for rule in self.held(holders.PROJECT, "constraint") if "memory" in rule.data}

    def passed_on_by(self, session: str) -> list[Entry]:
        """The task constraints that it stated, and the guarded ones that it inherited: those end only when lifted."""
        inherited = [entry for entry in self.held(holders.heir(session), "constraint") if entry.is_guarded]
        entries = self.held(holders.chain(session), "constraint") + inherited
        return list({entry.id: entry for entry in entries if entry.is_task_constraint}.values())

    def unvalidated(self) -> list[Entry]:
        sql = f"""{_ENTRIES} WHERE s.project = ? AND s.kind = 'brief' AND instr(s.data, '"validation":"unvalidated"')"""
        return self._select(sql, self.project)

    def with_fingerprint(self, kind: str, fingerprint: int) -> list[Entry]:
        sql = f"{_ENTRIES} WHERE s.project = ? AND s.kind = ? AND s.fingerprint = ?"
        return self._select(sql + " AND s.status IN ('accepted', 'proposed')", self.project, kind, fingerprint)

    def corrected_with_fingerprint(self, kind: str, fingerprint: int) -> list[Entry]:
        """Those that were edited or archived."""
        sql = f"{_ENTRIES} WHERE s.project = ? AND s.kind = ? AND s.fingerprint = ?"
        closed = self._select(sql + " AND s.status IN ('superseded', 'archived')", self.project, kind, fingerprint)
        return [entry for entry in closed if entry.status == "archived" or entry.data.get("edited")]

    def holders_of(self, entry: Entry) -> list[str]:
        return [
            holder for (holder,) in self.database.rows("SELECT holder FROM ledger_holds WHERE entry = ?", entry.seq)
        ]

    def _by_id(self, condition: str, *parameters: object) -> list[Entry]:
        return self._select(f"{Entry.OF_PROJECT} AND {condition}", self.project, *parameters)

    def _select(self, sql: str, *parameters: object) -> list[Entry]:
        return [Entry(row) for row in self._rows(sql, *parameters)]

    def _rows(self, sql: str, *parameters: object) -> list[Row]:
        """Reading never starts a ledger, so it works in a read-only home."""
        return self.database.rows(sql, *parameters) if self.exists else []
