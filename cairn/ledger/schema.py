"""The ledger's SQLite file. The table `ledger_rows` is the record; `fold` derives the others from it."""

from cairn.errors import DamagedStoreError, StoreError
from cairn.system.database import Database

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
    # Who holds each current entry: a chain, a branch, the project. Reading one holder's newest costs the same
    # whatever the ledger's size.
    """CREATE TABLE ledger_holds (
        entry INTEGER, holder TEXT, project TEXT, kind TEXT, stated REAL, place INTEGER,
        PRIMARY KEY (entry, holder)) WITHOUT ROWID""",
    "CREATE INDEX ledger_holds_newest ON ledger_holds (project, holder, kind, stated DESC, place)",
    "CREATE TABLE ledger_tally (project TEXT PRIMARY KEY, decisions INTEGER) WITHOUT ROWID",
]
MIGRATIONS = [_VERSION_1]
# SQLite uses a partial index only for a query that repeats its condition.
IS_TAGGED = """kind = 'decision' AND instr(data, '"scope":"project"') > 0 AND status IN ('accepted', 'proposed')"""
HAS_TAG_IN_TEXT = "kind = 'decision' AND lower(substr(text, 1, 9)) IN ('[project]', '[projekt]')"  # from version 0.1.0
# These are no migration, so that an older release can still share the file.
ADDED_INDEXES = {
    "ledger_holds_in_order": "ledger_holds (project, holder, kind, place)",
    "ledger_rows_in_order": "ledger_rows (project)",
    "ledger_status_tagged": f"ledger_status (project, kind) WHERE {IS_TAGGED}",
    "ledger_rows_tagged": f"ledger_rows (project, kind) WHERE {HAS_TAG_IN_TEXT}",
}
# No index can list the decisions that several chains hold, so a trigger notes them, also when an older release
# writes. The table may list too many, and readers check each.
SEVERAL = 3
_BY_CHAINS = "ledger_holds WHERE +kind = 'decision' AND holder GLOB 'chain:*'"
WIDELY_HELD = f"SELECT entry FROM {_BY_CHAINS} GROUP BY entry HAVING count(*) >= {SEVERAL}"
_NOTING_WIDELY_HELD = [
    "CREATE TABLE IF NOT EXISTS ledger_widely_held (entry INTEGER PRIMARY KEY)",
    f"""CREATE TRIGGER IF NOT EXISTS ledger_note_widely_held AFTER INSERT ON ledger_holds
        WHEN new.kind = 'decision' AND new.place != new.entry
            AND (SELECT count(*) FROM {_BY_CHAINS} AND entry = new.entry) >= {SEVERAL}
        BEGIN INSERT OR IGNORE INTO ledger_widely_held VALUES (new.entry); END""",
    f"INSERT OR IGNORE INTO ledger_widely_held {WIDELY_HELD}",
]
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

    def add_indexes(self) -> None:
        with self:
            for name, columns in ADDED_INDEXES.items():
                self.run(f"CREATE INDEX IF NOT EXISTS {name} ON {columns}")
            for statement in _NOTING_WIDELY_HELD:
                self.run(statement)
