"""A made-up database of OpenCode."""

import itertools
import json
import sqlite3
import time
from contextlib import closing

SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE session (id TEXT PRIMARY KEY, directory TEXT, parent_id TEXT);
CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, data TEXT);
CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, time_created INTEGER, data TEXT);
"""
FINISHED = {"role": "assistant", "modelID": "m", "time": {"completed": 1}}


class Store:
    def __init__(self, user):
        self.path = user.home / ".local" / "share" / "opencode" / "opencode.db"
        self.path.parent.mkdir(parents=True)
        self._user = user
        self._numbers = itertools.count(1000)
        with closing(sqlite3.connect(self.path)) as connection:
            connection.executescript(SCHEMA)
        self.session("ses_1")

    def execute(self, sql, *values):
        with closing(sqlite3.connect(self.path)) as connection, connection:
            connection.execute(sql, values)

    def session(self, name, parent=None):
        self.execute("INSERT INTO session VALUES (?, ?, ?)", name, str(self._user.project), parent)

    def message(self, data, *parts, session="ses_1"):
        name, now = f"msg_{next(self._numbers)}", int(time.time() * 1000)
        self.execute("INSERT INTO message VALUES (?, ?, ?, ?)", name, session, now, json.dumps(data))
        for part in parts:
            self.execute(
                "INSERT INTO part VALUES (?, ?, ?, ?)", f"prt_{next(self._numbers)}", name, now, json.dumps(part)
            )
        return name

    def typed(self, words, **where):
        return self.message(
            {"role": "user"}, text(words), text("<cairn-context>x</cairn-context>", synthetic=True), **where
        )

    def hook(self, event, session="ses_1", **fields):
        payload = {"session_id": session, "host": "opencode", "cwd": str(self._user.project), **fields}
        return json.loads(self._user.run("hook", event, stdin=json.dumps(payload)).stdout or "{}")


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def tool(name, given, status="completed", **metadata):
    return {
        "type": "tool",
        "tool": name,
        "state": {"status": status, "input": given, "output": "", "metadata": metadata},
    }
