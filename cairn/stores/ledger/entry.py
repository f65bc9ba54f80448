"""An entry of the ledger, and its origin."""

from __future__ import annotations

import time

from cairn.base.plumbing import clock, jsondata
from cairn.base.plumbing.text import well_formed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json
    from cairn.stores.database import Row

CURRENT = ("accepted", "proposed")


class Scope:
    """Whom a rule binds. Older briefs also gave decisions a scope, which changes nothing."""

    TASK = "task"
    PROJECT = "project"
    PERSONAL = "personal"  # every project. Such rules are kept apart, under the id `holders.EVERY_PROJECT`.
    OF_A_BRIEF = (TASK, PROJECT)
    ALL = (*OF_A_BRIEF, PERSONAL)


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
        self.data: Json = jsondata.loads(row[4])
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
    def scope(self) -> str:
        return str(self.data.get("scope", Scope.TASK))

    @property
    def why(self) -> str:
        return str(self.data.get("why", ""))

    @property
    def label(self) -> str:
        """Of an exact value: what it is."""
        return str(self.data.get("label", ""))

    @property
    def about(self) -> list[str]:
        """Of a decision or a dead end: the files that it says it concerns."""
        return list(self.data.get("about", ()))

    @property
    def alternatives(self) -> list[str]:
        """Of a decision: what was rejected."""
        return list(self.data.get("alternatives", ()))

    @property
    def successor(self) -> str:
        """The id of the entry that replaced or ended it."""
        return str(self.data.get("superseded_by") or self.data.get("ended_by") or "")

    @property
    def validation(self) -> str:
        """Of a brief: `valid`, or why it is not known to be."""
        return str(self.data.get("validation", "valid"))

    @property
    def is_handoff(self) -> bool:
        """Of a brief: whether it was stored on request, and not at a compaction."""
        return "trigger" not in self.data

    @property
    def was_asked_for(self) -> bool:
        """Of a brief: False if the host compacted by itself."""
        return self.data.get("trigger") != "auto"

    @property
    def title(self) -> str:
        """Of a brief: what it calls its task, or else its first heading, unless that only says what a brief is."""
        if "title" in self.data:
            return str(self.data["title"])
        heading = self.prose.partition("\n")[0]
        is_title = heading.startswith("# ") and not any(word in heading.lower() for word in ("summary", "handoff"))
        return heading[2:] if is_title and self.form == "brief" else ""

    @property
    def form(self) -> str:
        """Of a brief: `brief` if it has buckets, else `summary`, or `source` for a text that could not be condensed."""
        return str(self.data.get("form", ""))

    @property
    def prose(self) -> str:
        """Of a brief: what it says outside its buckets."""
        return str(self.data.get("notes", "")) if self.form == "brief" else self.text

    @property
    def miscopies(self) -> list[str]:
        """Each is `written → original`."""
        return list(self.data.get("originals", ()))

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
