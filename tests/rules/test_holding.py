"""A guard in force stops its call, whatever has happened to the ledger or to the session's folder."""

import json

import pytest

from cairn.base.plumbing import files
from tests.rules.test_rules import held, log, rule  # noqa: F401
from tests.support.ledgers import locked
from tests.support.transcripts import Rollout

pytestmark = pytest.mark.usefixtures("log")


def test_deciding_needs_neither_the_lock_nor_the_ledger(user, held):  # noqa: F811
    ledger = user.state / "cairn.sqlite"
    user.run("rule", "allow", held)
    with locked(user), files.Lock(f"{ledger}.lock"):
        assert [bool(user.denial("git push")) for _ in range(2)] == [False, True]
    ledger.chmod(0o640)  # which breaks the seal
    before = ledger.stat()
    assert user.denial("git push") and ledger.stat() == before
    assert user.json("rule", "list")[0]["stops"] == 2


def test_a_stop_is_no_write_to_the_ledger(user, held):  # noqa: F811
    before = (user.state / "cairn.sqlite").read_bytes()
    user.run("rule", "allow", held)
    assert [bool(user.denial("git push")) for _ in range(2)] == [False, True]
    assert (user.state / "cairn.sqlite").read_bytes() == before


@pytest.mark.parametrize("damage", ["", "{", None])
def test_without_their_copy_the_guards_are_read_from_the_ledger(user, held, damage):  # noqa: F811
    copy = user.state / "cairn.sqlite.guards"
    copy.unlink() if damage is None else copy.write_text(damage)
    assert user.denial("git push") and not user.denial("git push", env={"CAIRN_OFF": "1"})


def test_a_ledger_that_is_busy_at_a_clear_costs_no_guard(user, held):  # noqa: F811
    with locked(user):
        assert user.clear("s1", "s2") == "" and user.denial("git push", "s2")
    assert "(stops git push) Do not push" in user.context("prompt", "s2")
    (user.state / "errors.log").unlink()


def test_forgetting_a_session_brings_no_allowance_back(user):
    added = user.json("rule", "add", "Never push", "--command", "git push")["id"]
    user.run("rule", "allow", added)
    assert not user.denial("git push") and user.denial("git push zebra")
    user.run("forget", "--session", "s1", "--yes")
    assert user.denial("git push", "s2") and b"zebra" not in user.stored_bytes()


def test_forgetting_a_session_names_the_rules_that_end_with_it(user):
    added = rule(user, "add", text="Do not push", quote="Don't push until", commands=["git push"], scope="project")
    user.run("rule", "add", "No tags", "--command", "git tag")
    assert f"would end: {added['id']} (whole project" in user.run("forget", "--session", "s1", stdin="n", code=1).stderr
    said = user.run("forget", "--session", "s1", "--yes").stdout
    assert "no longer holds" in said and "Do not push" in said and "No tags" not in said


def test_an_edited_rule_keeps_its_tally(user, held):  # noqa: F811
    user.denial("git push")
    user.run("edit", held, "--text", "Push nothing")
    assert [(each["text"], each["stops"]) for each in user.json("rule", "list")] == [("Push nothing", 1)]


@pytest.mark.parametrize("switched_off", ["neither", "own", "sibling"])
def test_a_command_in_a_sibling_repository_moves_no_codex_session(user, switched_off):
    sibling = user.repository("sibling")
    user.run("rule", "add", "Never push", "--command", "git push")
    user.run("log", cwd=sibling)
    if switched_off != "neither":
        user.run("config", "set", "enabled", "false", "--project", cwd=sibling if switched_off == "sibling" else None)
    rollout = Rollout(user).typed("Mind the zebra")
    user.start("c1", **rollout.payload)
    elsewhere = {"cwd": sibling, **rollout.payload}
    user.hook("tool", "c1", tool_name="Bash", tool_input={"command": "git log"}, **elsewhere)
    stopped = [user.denial("git push", "c1", **elsewhere), user.denial("git push", "c1", **rollout.payload)]
    assert list(map(bool, stopped)) == [switched_off != "own"] * 2
    user.hook("stop", "c1", **rollout.payload)
    assert "zebra" not in user.start("s2", cwd=sibling) and user.found("zebra", cwd=sibling) == []
    assert user.found("zebra") == ([] if switched_off == "own" else ["Mind the zebra"])


def test_a_session_that_ran_in_two_projects_is_forgotten_in_both(user):
    sibling = user.repository("sibling")
    rollout = Rollout(user).typed("Mind the zebra")
    for folder in (sibling, user.project):
        user.start("c1", "resume", cwd=folder, **rollout.payload)
        user.hook("stop", "c1", cwd=folder, **rollout.payload)
    assert user.found("zebra", cwd=sibling)
    user.run("forget", "--session", "c1", "--yes")
    assert user.found("zebra", cwd=sibling) == [] and b"zebra" not in user.stored_bytes()


def test_a_running_session_hears_that_a_rule_was_lifted(user, held):  # noqa: F811
    user.run("rule", "lift", held)
    told = json.loads(user.hook("prompt"))["hookSpecificOutput"]["additionalContext"]
    assert f"[{held}] no longer holds: Do not push" in told and user.context("prompt") == ""
