"""An entry of the ledger, and its origin."""

from __future__ import annotations

import time

from cairn.support import clock, fastjson
from cairn.support.text import well_formed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json
    from cairn.system.database import Row

CURRENT = ("accepted", "proposed")


class Origin:
    """Where and when rows are written."""

    def __init__(self, worktree: str, branch: str, session: str, host: str, ts: float | None = None) -> None:
        self.worktree = well_formed(worktree)
        self.branch = branch
        self.session = session
        self.host = host
        self.ts = time.time() if ts is None else ts


class Entry:
    """A brief or one of its items, with every later mark applied. `stated` is when it was last stated, or closed."""

    COLUMNS = """r.seq, r.id, r.kind, r.text, s.data, s.status, s.stated, r.brief,
        r.worktree, r.branch, r.session, r.host, r.ts"""
    OF_PROJECT = f"""SELECT {COLUMNS} FROM ledger_rows r CROSS JOIN ledger_status s ON s.entry = r.seq
        WHERE r.project = ?"""

    def __init__(self, row: Row) -> None:
        self.seq: int = row[0]
        self.id: str = row[1]
        self.kind: str = row[2]
        self.text: str = row[3]
        self.data: Json = fastjson.loads(row[4])
        self.status: str = row[5]
        self.stated: float = row[6]
        self.brief: str = row[7]
        self.worktree: str = row[8]
        self.branch: str = row[9]
        self.session: str = row[10]
        self.host: str = row[11]
        self.ts: float = row[12]

    @property
    def origin(self) -> Origin:
        return Origin(self.worktree, self.branch, self.session, self.host, self.ts)

    @property
    def is_current(self) -> bool:
        return self.status in CURRENT

    @property
    def is_task_constraint(self) -> bool:
        return self.kind == "constraint" and self.data.get("scope") != "project"

    @property
    def guarded_patterns(self) -> list[str]:
        return [*self.data.get("commands", ()), *self.data.get("paths", ())]

    @property
    def is_guarded(self) -> bool:
        return self.kind == "constraint" and bool(self.guarded_patterns)

    def as_json(self) -> Json:
        return {
            "id": self.id,
            "kind": self.kind,
            "text": self.text,
            "status": self.status,
            **self.data,
            "brief": self.brief or None,
            "worktree": self.worktree,
            "branch": self.branch,
            "session": self.session,
            "host": self.host,
            "time": clock.iso(self.ts),
        }
