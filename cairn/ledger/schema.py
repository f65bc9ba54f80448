"""The ledger's tables. `ledger_rows` is the record; the others are derived from it by `fold`."""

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
# Added with the second copy. They are no migration, so that an older release can still share the file.
ADDED_INDEXES = {
    "ledger_holds_in_order": "ledger_holds (project, holder, kind, place)",
    "ledger_rows_in_order": "ledger_rows (project)",
}
DERIVED_TABLES = ("ledger_status", "ledger_holds", "ledger_tally")
TABLES = ("ledger_rows", *DERIVED_TABLES)
