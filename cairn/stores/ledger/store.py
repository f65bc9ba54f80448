"""Reads one project's ledger."""

from __future__ import annotations

import time

from cairn.base.plumbing.text import well_formed
from cairn.stores.ledger import holders, schema
from cairn.stores.ledger.database import LedgerDatabase
from cairn.stores.ledger.entry import Entry, Origin
from cairn.stores.ledger.rules.rule import Rule, entry_of, has_guard, without_overridden
from cairn.stores.ledger.tasks import Member, Tasks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from cairn.stores.database import Row

_ENTRIES = f"SELECT {Entry.COLUMNS} FROM ledger_status s CROSS JOIN ledger_rows r ON r.seq = s.entry"
# `place` is the number of the row that last stated the entry. Order comes from it, because clocks can be wrong.
_HOLDS = f"""SELECT {Entry.COLUMNS}, h.place, h.stated, p.brief FROM ledger_holds h
    CROSS JOIN ledger_status s ON s.entry = h.entry CROSS JOIN ledger_rows r ON r.seq = h.entry
    CROSS JOIN ledger_rows p ON p.seq = h.place
    WHERE h.project = ? AND h.holder = ? AND h.kind = ?"""
_LATEST = f"{_HOLDS} AND h.place > ? ORDER BY h.place DESC LIMIT ?"
_OF_ONE_OCCASION = f"""{_HOLDS} AND h.stated = ? AND p.brief = ? AND +h.place > ? AND +h.place <= ?
    ORDER BY h.place LIMIT ?"""
_LATEST_UNTIL = f"{_HOLDS} AND r.ts <= ? ORDER BY h.place DESC LIMIT 1"
_GUARDED = f"{_ENTRIES} WHERE s.entry IN (SELECT entry FROM ledger_status WHERE {schema.IS_GUARDED})"
# These are a session's own, and go with its next brief. Every other kind is its task's.
OF_ONE_BRIEF = ("next_step", "open_question", "evidence")
_PLACE, _STATED = -3, -2
_OCCASION = slice(-2, None)  # the time and the brief, which the entries that were stated together share
_BEFORE_ANY_ROW = "-"

_MOST_MEMBERS = 100  # of a task, whose entries are looked up. Guards are of all.


class Ledger:
    def __init__(self, path: str, project: str, patience: float, tasks: Tasks | None = None) -> None:
        self.database = LedgerDatabase(path, patience)
        self.project = project
        self._tasks = tasks

    @property
    def tasks(self) -> Tasks:
        self._tasks = self._tasks or Tasks(self.project)
        return self._tasks

    @property
    def personal(self) -> Ledger:
        """The user's rules for every project, in the same file and the same transactions."""
        return self.of_project(holders.EVERY_PROJECT)

    def of_project(self, project: str) -> Ledger:
        other = Ledger(self.database.path, project, 0)
        other.database = self.database
        return other

    def keeping(self, entry: Entry) -> Ledger:
        """The one that has the entry's rows."""
        return self.personal if isinstance(entry, Rule) and entry.is_personal else self

    @property
    def exists(self) -> bool:
        return self.database.exists

    def deleting(self) -> LedgerDatabase:
        """A transaction that deletes rows."""
        return self.database.deleting()

    def verify(self) -> None:
        """Compares the whole file with its second copy, and repairs either."""
        self.database.verify()

    def refresh_guards(self) -> None:
        with self.database:
            pass  # the end of every transaction does it

    def held(self, holder: str, kind: str, limit: int = -1, after: int = 0) -> list[Entry]:
        """A holder's current entries: the most recently stated first, and within one brief in its order.

        With `after`, only those that a later row than that has stated.
        """
        return list(map(entry_of, self._held(holder, kind, limit, after)))

    def of_task(
        self, session: str, kind: str, limit: int = -1, after: int = 0, *, inherited: bool = True
    ) -> list[Entry]:
        """What a session's task holds, its own entries first.

        Work after a `/clear` may be about something else. So only rules cross one, and only guards cross a second.
        Without `inherited`, only guards cross any.
        """
        found: dict[str, Entry] = {}
        near = {member.session for member in self._members(session, kind, inherited=inherited)}
        for member in self.tasks.binding(session) if kind == "constraint" else self._members(session, kind):
            for row in self._held(holders.of_session(member.session), kind, limit, after):
                entry = entry_of(row)
                if member.covers(row[_STATED]) and (member.session in near or has_guard(entry)):
                    found.setdefault(entry.id, entry)
        return list(found.values())[: limit if limit >= 0 else None]

    def count_of_task(self, session: str, kind: str, after: int = 0) -> int:
        """An entry that two of its sessions stated counts twice."""
        return sum(
            self.count_held(holders.of_session(each.session), kind, after) for each in self._members(session, kind)
        )

    def _members(self, session: str, kind: str, *, inherited: bool = True) -> list[Member]:
        if kind in OF_ONE_BRIEF:
            return [self.tasks.stay_for(session)]
        return self.tasks.members(session, clears=inherited and kind == "constraint")[:_MOST_MEMBERS]

    def rules_binding(self, session: str, *, is_home: bool, after: int = 0) -> list[Rule]:
        """The rules that bind a session: its task's, the project's, then personal ones. The home is no project."""
        entries = self.of_task(session, "constraint", after=after)
        if not is_home:
            entries += self.held(holders.PROJECT, "constraint", after=after)
        entries += self.personal.held(holders.PROJECT, "constraint", after=after)
        rules = without_overridden(_rules_in({entry.id: entry for entry in entries}.values()))
        return sorted(rules, key=lambda rule: not rule.is_for_task)

    def rules(self) -> list[Rule]:
        """Those that stand, of every task and of the project, then the personal ones. Of each the oldest first."""
        entries = [
            each for kept in (self, self.personal) for each in kept.entries(current_only=True, kind="constraint")
        ]
        return list(filter(self.binds_anybody, _rules_in({entry.id: entry for entry in entries}.values())))

    def binds_anybody(self, rule: Rule) -> bool:
        """False for a rule that has ended, or whose tasks are all done."""
        ends = list(map(self.tasks.done_at, self.tasks_holding(rule)))
        return rule.is_current and not (rule.is_for_task and ends and rule.stated < min(ends))

    def tasks_holding(self, entry: Entry) -> set[str]:
        return {self.tasks.task_at(session, entry.stated) for session in self.sessions_holding(entry)}

    def author_of(self, brief: Entry) -> str:
        """The name by which its task is found: its session may have gone on to another."""
        return self.tasks.name_at(brief.session, brief.stated)

    def brief_of_task(self, session: str) -> Entry | None:
        """The brief that the session resumed and has not replaced yet, else its own, else another's of its task."""
        sessions = [member.session for member in self.tasks.members(session, clears=0)]
        return self.resumed_by(session) or self.brief_of_session(*sessions)

    def brief_since(self, session: str, moment: float) -> Entry | None:
        """The session's own current brief, if that was written after the moment. None for the moment 0."""
        brief = self.brief_of_session(session) if moment else None
        return brief if brief and moment < brief.stated <= time.time() else None

    def resumed_by(self, session: str) -> Entry | None:
        """None once that brief has been replaced."""
        brief_id = self.tasks.member(session).brief
        brief = self.get(brief_id) if brief_id else None
        return brief if brief and brief.is_current else None

    def _held(self, holder: str, kind: str, limit: int, after: int) -> list[Row]:
        rows = self._rows(_LATEST, self.project, holder, kind, after, limit)
        if kind == "brief":
            return rows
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
            occasions[-1] = self._rows(_OF_ONE_OCCASION, self.project, holder, kind, *last[_OCCASION], *bounds)
        return [row for occasion in occasions for row in occasion]

    def settled(self, limit: int) -> list[Entry]:
        """The project's standing decisions and dead ends, of each the newest first."""
        sql = f"""{_ENTRIES} WHERE s.project = ? AND s.kind = 'discarded' AND s.status = 'accepted'
            ORDER BY s.entry DESC LIMIT ?"""
        dead_ends = [entry for entry in self._select(sql, self.project, limit) if "lifts" not in entry.data]
        return self.held(holders.PROJECT, "decision", limit) + dead_ends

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

    def brief_of_session(self, *sessions: str) -> Entry | None:
        """The newest current brief of the first of them that has one."""
        return self._brief_of(*map(holders.of_session, sessions))

    def _brief_of(self, *candidates: str) -> Entry | None:
        """The newest current brief of the first holder that has one."""
        return next((brief for holder in candidates for brief in self.held(holder, "brief", 1)), None)

    def last_brief(self, worktree: str, branch: str, names: dict[str, float] | None = None) -> Entry | None:
        """This worktree's on this branch, else the branch's, else any.

        `names` are all that the branch goes by, each with the moment until which it counts.
        """
        names = names or {branch: float("inf")}
        here = {holders.in_worktree(worktree, name): until for name, until in names.items()}
        anywhere = {holders.on_branch(name): until for name, until in names.items()}
        return self._newest_brief(here) or self._newest_brief(anywhere) or self._brief_of(holders.PROJECT)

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
            WHERE project IN (?, ?) AND seq > ? AND kind IN ('supersede', 'end', 'archive')"""
        closed = {target for (target,) in self._rows(sql, self.project, holders.EVERY_PROJECT, after)}
        entries = [self.get(entry_id) for entry_id in ids if entry_id in closed]
        return [entry for entry in entries if entry and not entry.is_current]

    def guarded(self, *, of_all_projects: bool = False) -> list[Rule]:
        """The standing rules that have a guard, of every task, with the personal ones."""
        sql = f"{_GUARDED} AND (? OR s.project IN (?, ?)) ORDER BY s.entry"
        found = self._select(sql, of_all_projects, self.project, holders.EVERY_PROJECT)
        return [rule for rule in _rules_in(found) if rule.guard]

    def shared_as(self) -> set[str]:
        """The ids of the memories that stand here as rules, because the user promoted or accepted them."""
        return {rule.note for rule in _rules_in(self.held(holders.PROJECT, "constraint")) if rule.note}

    def unvalidated(self) -> list[Entry]:
        sql = f"""{_ENTRIES} WHERE s.project = ? AND s.kind = 'brief' AND instr(s.data, '"validation":"unvalidated"')"""
        return self._select(sql, self.project)

    def with_fingerprint(self, kind: str, fingerprint: int) -> list[Entry]:
        sql = f"{_ENTRIES} WHERE s.project = ? AND s.kind = ? AND s.fingerprint = ?"
        return self._select(sql + " AND s.status IN ('accepted', 'proposed')", self.project, kind, fingerprint)

    def closed_with_fingerprint(self, kind: str, fingerprint: int) -> list[Entry]:
        sql = f"{_ENTRIES} WHERE s.project = ? AND s.kind = ? AND s.fingerprint = ?"
        return self._select(sql + " AND s.status NOT IN ('accepted', 'proposed')", self.project, kind, fingerprint)

    def stated_with(self, brief: Entry) -> list[Entry]:
        """The entries that a brief stated or restated."""
        sql = """SELECT DISTINCT CASE WHEN target = '' THEN id ELSE target END FROM ledger_rows
            WHERE project = ? AND seq > ? AND brief = ? AND (target = '' OR kind = 'restate')"""
        return list(filter(None, (self.get(name) for (name,) in self._rows(sql, self.project, brief.seq, brief.id))))

    def sessions_holding(self, entry: Entry) -> set[str]:
        return holders.sessions_in(self.holders_of(entry))

    def holders_of(self, entry: Entry) -> list[str]:
        return [
            holder for (holder,) in self.database.rows("SELECT holder FROM ledger_holds WHERE entry = ?", entry.seq)
        ]

    def _by_id(self, condition: str, *parameters: object) -> list[Entry]:
        projects = dict.fromkeys([self.project, holders.EVERY_PROJECT])
        sql = f"{Entry.OF_PROJECT} AND {condition}"
        return [entry for project in projects for entry in self._select(sql, project, *parameters)]

    def _select(self, sql: str, *parameters: object) -> list[Entry]:
        return [entry_of(row) for row in self._rows(sql, *parameters)]

    def _rows(self, sql: str, *parameters: object) -> list[Row]:
        """Reading never starts a ledger, so it works in a read-only home."""
        return self.database.rows(sql, *parameters) if self.exists else []


def every_project(path: str, patience: float) -> list[Ledger]:
    whole = Ledger(path, "", patience)
    projects = whole._rows("SELECT DISTINCT project FROM ledger_rows")
    whole.database.close()
    return [Ledger(path, project, patience) for (project,) in projects]


def _rules_in(entries: Iterable[Entry]) -> list[Rule]:
    return [entry for entry in entries if isinstance(entry, Rule)]
