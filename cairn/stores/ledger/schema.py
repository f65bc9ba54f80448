"""The ledger's SQLite file. The table `ledger_rows` is the record; `fold` derives the others from it."""

from cairn.base.errors import DamagedStoreError, StoreError
from cairn.stores.database import Database

_VERSION_1 = [
    # A row is an entry (a brief or one of its items) or, where it has a target, a mark on an entry.
    """CREATE TABLE ledger_rows (
        seq INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL, id TEXT NOT NULL, kind TEXT NOT NULL,
        target TEXT NOT NULL, brief TEXT NOT NULL, text TEXT NOT NULL, data TEXT NOT NULL, worktree TEXT NOT NULL,
        branch TEXT NOT NULL, session TEXT NOT NULL, host TEXT NOT NULL, ts REAL NOT NULL, UNIQUE (project, id))""",
    """CREATE TABLE ledger_status (
        entry INTEGER PRIMARY KEY, project TEXT, kind TEXT, status TEXT, fingerprint INTEGER, stated REAL,
        data TEXT)""",
    "CREATE INDEX ledger_status_by_text ON ledger_status (project, kind, fingerprint)",
    # Who holds each current entry: a session, a branch, the project. Reading one holder's newest costs the same
    # whatever the ledger's size.
    """CREATE TABLE ledger_holds (
        entry INTEGER, holder TEXT, project TEXT, kind TEXT, stated REAL, place INTEGER,
        PRIMARY KEY (entry, holder)) WITHOUT ROWID""",
    "CREATE INDEX ledger_holds_newest ON ledger_holds (project, holder, kind, stated DESC, place)",
    "CREATE TABLE ledger_tally (project TEXT PRIMARY KEY, decisions INTEGER) WITHOUT ROWID",
]

# SQLite uses a partial index only for a query that repeats its condition.
IS_GUARDED = """kind = 'constraint' AND status IN ('accepted', 'proposed')
    AND (instr(data, '"commands":') OR instr(data, '"paths":') OR instr(data, '"tools":')
        OR instr(data, '"overrides":'))"""
_VERSION_2 = [
    "CREATE INDEX IF NOT EXISTS ledger_holds_in_order ON ledger_holds (project, holder, kind, place)",
    "CREATE INDEX IF NOT EXISTS ledger_rows_in_order ON ledger_rows (project)",
    f"CREATE INDEX ledger_status_guarded ON ledger_status (kind) WHERE {IS_GUARDED}",
    "DROP INDEX IF EXISTS ledger_rows_tagged",
    # `tasks` says who continues whom, so these two marks hold nothing.
    "DELETE FROM ledger_holds WHERE place IN (SELECT seq FROM ledger_rows WHERE kind IN ('inherit', 'adopt'))",
    "DROP INDEX IF EXISTS ledger_status_tagged",
    "DROP TRIGGER IF EXISTS ledger_note_widely_held",
    "DROP TABLE IF EXISTS ledger_widely_held",
]
MIGRATIONS = [_VERSION_1, _VERSION_2]

DERIVED_TABLES = ("ledger_status", "ledger_holds", "ledger_tally")
TABLES = ("ledger_rows", *DERIVED_TABLES)
# Damage makes SQLite say almost anything, so it is the other causes that are listed.
_OUTSIDE_CAUSES = ("locked", "readonly", "unable to open", "disk I/O", "is full", "denied", "too big")


class BareDatabase(Database):
    """The SQLite file alone. Damage raises DamagedStoreError, and the file stays where it is."""

    def __init__(self, path: str, patience: float) -> None:
        super().__init__(path, MIGRATIONS, patience)

    def last_seq(self) -> int:
        return self.value("SELECT max(seq) FROM ledger_rows") or 0

    def _explain(self, error: Exception) -> StoreError:
        if any(cause in str(error) for cause in _OUTSIDE_CAUSES):
            return super()._explain(error)
        return DamagedStoreError(str(error))
