"""SQLite's own Porter stemmer, which comes with FTS5. Without FTS5 a word is its own stem."""

from __future__ import annotations

from cairn.base.errors import StoreError
from cairn.stores.database import IN_MEMORY, Database

MODULE = "fts5"


def stems_of(words: list[str]) -> list[str]:
    """Each word is in lower case, and has only letters and digits."""
    database = Database(IN_MEMORY, [], patience=0)
    try:
        database.run(f"CREATE VIRTUAL TABLE words USING {MODULE}(text, tokenize = 'porter ascii')")
        database.run("CREATE VIRTUAL TABLE stems USING fts5vocab(words, instance)")
        database.run("INSERT INTO words VALUES (?)", " ".join(words))
        return [stem for (stem,) in database.rows("SELECT term FROM stems ORDER BY offset")]
    except StoreError:
        return words
    finally:
        database.close()


def is_available() -> bool:
    return stems_of(["words"]) == ["word"]
