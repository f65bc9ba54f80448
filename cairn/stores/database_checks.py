"""Questions to SQLite that change nothing, for `doctor`."""

from __future__ import annotations

import sqlite3
from contextlib import closing

VERSION = sqlite3.sqlite_version


def has_fts5() -> bool:
    with closing(sqlite3.connect(":memory:")) as connection:
        try:
            connection.execute("CREATE VIRTUAL TABLE probe USING fts5(text)")
        except sqlite3.OperationalError:
            return False
    return True


def damage_in(path: str) -> str:
    """SQLite's first complaint about the file, or nothing. Unlike `Database`, this sets no damaged file aside."""
    with closing(sqlite3.connect(path, timeout=2)) as connection:
        try:
            verdict: str = connection.execute("PRAGMA quick_check(1)").fetchone()[0]
        except sqlite3.DatabaseError as error:
            return str(error)
    return "" if verdict == "ok" else verdict
