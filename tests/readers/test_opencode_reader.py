"""OpenCode's hooks and database, made up."""

import json

import pytest

from tests.support.opencode_store import FINISHED, Store, text, tool
from tests.support.user import BRIEF, TOKEN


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
