"""OpenCode's hooks and database, made up."""

import itertools
import json
import sqlite3
import time
from contextlib import closing

import pytest

from tests.user import BRIEF, TOKEN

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


def test_what_is_read(user):
    store = Store(user)
    store.typed(f"Use {TOKEN}")
    calls = [
        tool("bash", {"command": "make", "workdir": "sub"}, exit=0),
        tool("bash", {"command": "git push"}, "error"),
    ]
    store.message(FINISHED, *calls, tool("edit", {"filePath": "a.py"}), text("Done."))
    store.message({**FINISHED, "summary": True}, text("Short."))
    store.session("ses_2", "ses_1")
    store.typed("To a helper", session="ses_2")
    before = store.path.read_bytes()
    user.run("import")
    found = [event for event in user.events("user", "command", "edit", "assistant", "summary") if not event.agent]
    assert [event.text for event in found] == [
        *("Use [redacted: github-token]", "make", f"{user.project}/a.py", "Done.", "Short.")
    ]
    assert found[1].folder == f"{user.project}/sub" and TOKEN.encode() not in user.stored_bytes()
    assert list(store.path.parent.iterdir()) == [store.path] and store.path.read_bytes() == before


def test_an_unfinished_message_is_read_once_it_is_finished(user):
    store = Store(user)
    store.typed("Work")
    name = store.message({"role": "assistant"}, text("Half"))
    store.hook("stop")
    store.execute("UPDATE message SET data = ? WHERE id = ?", json.dumps(FINISHED), name)
    store.execute("UPDATE part SET data = ? WHERE message_id = ?", json.dumps(text("Half and whole")), name)
    store.hook("stop")
    store.hook("stop")
    assert [event.text for event in user.events("user", "assistant")] == ["Work", "Half and whole"]


def test_what_is_forgotten_or_was_said_while_off_stays_out(user):
    store = Store(user)
    store.typed("Turnstile one")
    store.hook("stop")
    user.run("forget", "--yes")
    user.run("config", "set", "enabled", "false")
    store.hook("prompt")
    store.typed("Turnstile two")
    store.hook("stop")
    user.run("config", "unset", "enabled")
    store.hook("prompt")
    store.typed("Turnstile three")
    store.hook("stop")
    user.run("import")
    assert [event.text for event in user.events("user")] == ["Turnstile three"]
    assert b"Turnstile one" not in user.stored_bytes() and b"Turnstile two" not in user.stored_bytes()


def test_the_zone_counts_the_cache(user):
    store = Store(user)
    store.message({**FINISHED, "tokens": {"input": 50, "output": 7, "cache": {"read": 300, "write": 100}}}, text("Hi"))
    store.hook("prompt", window=1000)
    assert user.run("status").stdout.startswith("🟡 45% ctx")


@pytest.mark.parametrize("damage", ["garbage", "another schema"])
def test_an_unreadable_database_costs_only_its_history(unlucky, damage):
    store = Store(unlucky)
    if damage == "garbage":
        store.path.write_bytes(b"garbage" * 1000)
    else:
        store.execute("DROP TABLE session")
    unlucky.handoff(BRIEF)
    unlucky.run("rule", "add", "Never push", "--command", "git push")
    assert "migrations/" in store.hook("session-start", source="startup")["context"]
    assert "Never push" in store.hook("pre-tool", tool_name="bash", tool_input={"command": "git push"})["denial"]
    for command in ("import", "status", "list"):
        unlucky.run(command)
    assert f"Cannot read {store.path}" in unlucky.errors()
