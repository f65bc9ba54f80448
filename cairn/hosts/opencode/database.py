"""OpenCode's own database, which is only ever read."""

from __future__ import annotations

import os

from cairn import paths
from cairn.errors import CairnError
from cairn.i18n import tr
from cairn.support.fastjson import dig, load_object, number_at, text_at
from cairn.support.records import record
from cairn.system.database import sqlite3
from cairn.zone import Usage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json
    from cairn.system.database import Row


@record
class Session:
    id: str
    folder: str
    parent: str


def folder() -> str:
    return os.path.join(
        os.environ.get("XDG_DATA_HOME") or os.path.join(paths.user_home(), ".local", "share"), "opencode"
    )


def path() -> str:
    return os.path.join(folder(), os.environ.get("OPENCODE_DB") or "opencode.db")


class Database:
    def __init__(self) -> None:
        self._connection: sqlite3.Connection | None = None

    def __del__(self) -> None:
        if self._connection:
            self._connection.close()

    def session(self, name: str) -> Session | None:
        found = self._rows("SELECT id, directory, coalesce(parent_id, '') FROM session WHERE id = ?", name)
        return Session(*found[0]) if found else None

    def ancestors(self, name: str) -> list[str]:
        """The sessions that started this one, the nearest first."""
        found: list[str] = []
        while (session := self.session(name)) and session.parent and session.parent not in found:
            name = session.parent
            found.append(name)
        return found

    def last_messages(self) -> dict[str, float]:
        """By session, when its last message began."""
        return dict(self._rows("SELECT session_id, max(time_created) / 1000.0 FROM message GROUP BY session_id"))

    def message_ids(self, session: str) -> list[str]:
        return [
            name
            for (name,) in self._rows("SELECT id FROM message WHERE session_id = ? ORDER BY time_created, id", session)
        ]

    def message_times(self, session: str) -> list[int]:
        """A fork's copies have new ids, but these times."""
        sql = "SELECT time_created FROM message WHERE session_id = ? ORDER BY time_created"
        return [moment for (moment,) in self._rows(sql, session)]

    def message(self, name: str) -> Json:
        return self._data("SELECT data FROM message WHERE id = ?", name)

    def parts_of(self, message: str) -> list[Row]:
        """Each one's id and time."""
        return self._rows("SELECT id, time_created / 1000.0 FROM part WHERE message_id = ? ORDER BY id", message)

    def part(self, name: str) -> Json:
        """Empty if the user has undone it."""
        return self._data("SELECT data FROM part WHERE id = ?", name)

    def _data(self, sql: str, name: str) -> Json:
        found = self._rows(sql, name)
        return load_object(str(found[0][0]).encode()) if found else {}

    def _rows(self, sql: str, *parameters: object) -> list[Row]:
        try:
            if not self._connection:
                self._connection = sqlite3.connect(_address(), uri=True, timeout=1)
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.DatabaseError as error:
            raise CairnError(tr("Cannot read {path}: {error}.", path=path(), error=error)) from error


def _address() -> str:
    """Even a reader would make the log files of an idle database, unless it is opened as immutable."""
    escaped = path().replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    return f"file:{escaped}?mode=ro" if os.path.exists(path() + "-wal") else f"file:{escaped}?immutable=1"


def tokens_in(holder: Json) -> int:
    """The size of the context that a message or a step was written in."""
    counts = [number_at(holder, "tokens", *keys) for keys in (["input"], ["cache", "read"], ["cache", "write"])]
    return int(sum(filter(None, counts)))


def is_finished_summary(message: Json) -> bool:
    """A compaction that failed or was stopped leaves the context as it was."""
    return message.get("summary") is True and bool(dig(message, "time", "completed")) and not message.get("error")


def usage(session: str) -> Usage:
    if not os.path.isfile(path()):
        return Usage()
    database = Database()
    for message in map(database.message, reversed(database.message_ids(session))):
        if message.get("summary") is True and not is_finished_summary(message):
            continue
        if message.get("summary") is True:
            return Usage(model=text_at(message, "modelID"))
        if used := tokens_in(message):
            return Usage(used, model=text_at(message, "modelID"))
    return Usage()
