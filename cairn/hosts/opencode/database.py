"""OpenCode's own database, which is only ever read.

Its two versions keep sessions in different tables. An upgrade copies them once, and then each goes on without the
other. `version2` gives the newer rows the older ones' shapes.
"""

from __future__ import annotations

import os
import sqlite3

from cairn.base import paths
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.base.plumbing.jsondata import dig, load_object, number_at, text_at
from cairn.base.plumbing.records import record
from cairn.base.zone import Usage
from cairn.hosts.opencode import version2

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json
    from cairn.stores.database import Row


@record
class SessionRow:
    id: str
    folder: str
    parent: str


def folder() -> str:
    return os.path.join(
        os.environ.get("XDG_DATA_HOME") or os.path.join(paths.user_home(), ".local", "share"), "opencode"
    )


def databases() -> list[str]:
    """Each release channel has a file of its own."""
    if named := os.environ.get("OPENCODE_DB"):
        return list(filter(os.path.isfile, [os.path.join(folder(), named)]))
    found = files.starting_with(os.path.join(folder(), "opencode"))
    return [each for each in found if each.endswith(".db") and os.path.isfile(each)]


class SessionDatabase:
    """All of `databases` as one."""

    def __init__(self) -> None:
        self._opened: dict[str, tuple[sqlite3.Connection, set[str]]] = {}  # each with its tables

    def __del__(self) -> None:
        for connection, _ in self._opened.values():
            connection.close()

    def session(self, name: str) -> SessionRow | None:
        sql = "SELECT id, directory, coalesce(parent_id, '') FROM {} WHERE id = ?"
        found = self._rows("session", sql, name) or self._rows("session_v2", sql, name)
        return SessionRow(*found[0]) if found else None

    def ancestors(self, name: str) -> list[str]:
        """The sessions that started this one, the nearest first."""
        found: list[str] = []
        while (session := self.session(name)) and session.parent and session.parent not in found:
            name = session.parent
            found.append(name)
        return found

    def last_messages(self) -> dict[str, float]:
        """By session, when its last message began."""
        sql = "SELECT session_id, max(time_created) / 1000.0 FROM {} GROUP BY session_id"
        return dict(sorted(self._rows("message", sql) + self._rows("session_message", sql)))

    def message_ids(self, session: str) -> list[str]:
        return [name for name, _ in self._messages(session)]

    def message_times(self, session: str) -> list[int]:
        """A fork's copies have new ids, but these times."""
        return [moment for _, moment in self._messages(session)]

    def message(self, name: str) -> Json:
        return self._data("message", name) or self._newer(name)[0]

    def parts_of(self, message: str) -> list[Row]:
        """Each one's id and time."""
        sql = "SELECT id, time_created / 1000.0 FROM {} WHERE message_id = ? ORDER BY id"
        if found := self._rows("part", sql, message):
            return found
        _, parts, made = self._newer(message)
        return [(f"{message}#{number}", made) for number in range(len(parts))]

    def part(self, name: str) -> Json:
        """Empty if the user has undone it."""
        message, _, number = name.partition("#")
        if not number.isdecimal():
            return self._data("part", name)
        return next(iter(self._newer(message)[1][int(number) :]), {})

    def _messages(self, session: str) -> list[Row]:
        """Their ids and times, by the version that last wrote to the session."""
        sql = "SELECT id, time_created FROM {} WHERE session_id = ?"
        older = self._rows("message", f"{sql} ORDER BY time_created, id", session)
        newer = self._rows("session_message", f"{sql} AND {version2.IS_READ} ORDER BY seq", session)
        return max(older, newer, key=lambda rows: max((moment for _, moment in rows), default=0))

    def _newer(self, name: str) -> tuple[Json, list[Json], float]:
        """A message, its parts, and when it was made. For a fork's copy, that is when the fork was."""
        sql = """SELECT type, data, max(m.time_created, s.time_created * (s.fork_session_id NOT NULL)) / 1000.0
            FROM {} m JOIN session_v2 s ON s.id = m.session_id WHERE m.id = ?"""
        for kind, data, made in self._rows("session_message", sql, name):
            return *version2.as_older(kind, load_object(str(data).encode())), made
        return {}, [], 0

    def _data(self, table: str, name: str) -> Json:
        found = self._rows(table, "SELECT data FROM {} WHERE id = ?", name)
        return load_object(str(found[0][0]).encode()) if found else {}

    def _rows(self, table: str, sql: str, *parameters: object) -> list[Row]:
        """From each file that has the table, whose name fills the braces."""
        found: list[Row] = []
        for path in list(self._opened) or databases():
            try:
                connection, tables = self._opened.get(path) or self._opened.setdefault(path, _open(path))
                found += connection.execute(sql.format(table), parameters) if table in tables else []
            except sqlite3.DatabaseError as error:
                self._opened.clear()
                raise CairnError(tr("Cannot read {path}: {error}.", path=path, error=error)) from error
        return found


def _open(path: str) -> tuple[sqlite3.Connection, set[str]]:
    """Even a reader would make the log files of an idle database, unless it is opened as immutable."""
    escaped = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    address = f"file:{escaped}?mode=ro" if os.path.exists(path + "-wal") else f"file:{escaped}?immutable=1"
    connection = sqlite3.connect(address, uri=True, timeout=1, check_same_thread=False)
    tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
    if "session_v2" not in tables:
        return connection, {"session", "message", "part"}  # version 1 has an unrelated `session_message`
    return connection, tables


def tokens_in(holder: Json) -> int:
    """The size of the context that a message or a step was written in."""
    counts = [number_at(holder, "tokens", *keys) for keys in (["input"], ["cache", "read"], ["cache", "write"])]
    return int(sum(filter(None, counts)))


def is_finished_summary(message: Json) -> bool:
    """A compaction that failed or was stopped leaves the context as it was."""
    return message.get("summary") is True and bool(dig(message, "time", "completed")) and not message.get("error")


def usage(session: str) -> Usage:
    database = SessionDatabase()
    for message in map(database.message, reversed(database.message_ids(session))):
        if message.get("summary") is True and not is_finished_summary(message):
            continue
        if message.get("summary") is True:
            return Usage(model=text_at(message, "modelID"))
        if used := tokens_in(message):
            return Usage(used, model=text_at(message, "modelID"))
    return Usage()
