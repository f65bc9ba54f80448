"""What a new session is given, and what an open one catches up on."""

import re

import pytest

from tests.support.tasks import begin, commit, guard, resumed, task_of, work
from tests.support.user import BRIEF, summary_with

MANY = "## Decisions\n" + "".join(f"- Decision {n} about the shape of the invoice table\n" for n in range(200))


def listed(text):
    return text[text.find("\n## Unfinished tasks") :].removesuffix("\n</cairn-context>")


def test_on_the_default_branch_there_are_only_rules_and_a_short_list(user):
    user.run("rule", "add", "Never edit vendor/")
    for number in range(5):
        work(user, f"s{number}", f"Request {number} " + "größer " * 50, "Secret reply", f"{number}.py").typed(
            "Later words"
        )
    text = user.start("new")
    assert "Never edit vendor/" in text and not re.search("Secret reply|Later words|4.py", text)
    assert re.findall(r"Request (\d)", text) == ["4", "3", "2"] and len(listed(text).encode()) <= 450
    assert "cairn__resume" in text and task_of(user, "s4")["id"] in text


def test_a_brief_is_given_on_the_default_branch_only_while_it_is_the_last_thing_done(user):
    work(user, "s1", "Port the queue to Postgres")
    guard(user, "s1")
    user.handoff(BRIEF)
    text = user.start("a")
    assert "Queue jobs in Postgres" in text and "No git push yet" in text and "guards" not in text
    assert not user.denial("git push", "a")
    work(user, "s2", "Something else entirely")
    assert "Queue jobs" not in user.start("b")


def test_a_branch_gives_its_task_within_3000_bytes(user):
    work(user, "other", "Fix the flaky login test")
    user.git("checkout", "-b", "invoices")
    commit(user)
    work(user, "s1", "Migrate the invoices to Postgres")
    user.compact("s1", summary_with(MANY))
    work(user, "s2", "Now the credit notes", "They are half done.", "notes.py")
    text = user.start("s3")
    assert all(
        part in text for part in ("Migrate the invoices", "credit notes", "half done", "notes.py", "Decision 0 ")
    )
    assert "login" in listed(text) and len(text.replace(listed(text), "").encode()) <= 3000


def test_a_summary_does_not_outlive_the_next_session(user):
    user.git("checkout", "-b", "invoices")
    work(user, "s1", "Migrate the invoices to Postgres")
    user.compact("s1", "<summary>" + "Plain words. " * 1000 + "</summary>")
    assert "Plain words" in (text := user.start("s2")) and len(text.encode()) <= 3000
    work(user, "s2", "Now the credit notes")
    assert "Plain words" not in user.start("s3")


def test_a_clear_gives_its_own_task_and_no_other_sessions(user):
    work(user, "s1", "Migrate the invoices to Postgres", "Mine")
    work(user, "other", "Fix the flaky login test", "Theirs")
    user.handoff(BRIEF, "other")
    text = user.clear("s1", "s2")
    assert "Mine" in text and "Theirs" not in text and "Queue jobs" not in text


@pytest.mark.parametrize("then", ["nothing", "commits on it", "commits before", "works on something else"])
def test_a_branch_that_takes_the_work_along_has_its_task(user, then):
    work(user, "s1", "Migrate the invoices to Postgres", "Half done.", "a.txt")
    if then == "commits before":
        commit(user)
    user.git("checkout", "-b", "next")
    if then in ("commits on it", "works on something else"):
        commit(user, "a.txt" if then == "commits on it" else "b.txt")
    assert ("Half done." in user.start("s2")) == (then in ("nothing", "commits on it"))


def test_a_branch_that_the_agent_made_has_its_task(user):
    log = begin(user, "s1", "Migrate the invoices to Postgres")
    user.git("checkout", "-b", "invoices")
    commit(user)
    log.said("Half done.")
    user.hook("stop")
    assert "Half done." in user.start("s2")


def test_how_the_last_session_stands_is_told_truly(user):
    user.git("checkout", "-b", "invoices")
    log = begin(user, "s1", "Migrate the invoices to Postgres").ran("make")
    assert "in the middle of a turn" in user.start("s2")
    log.used("ExitPlanMode", {"plan": "# Plan"}, "The user doesn't want to proceed with this tool use.", failed=True)
    log.add("user", "[Request interrupted by user for tool use]")
    assert "interrupted" not in user.clear("s1", "s3")


@pytest.mark.launcher
def test_an_open_window_catches_up(user):
    work(user, "s1", "Migrate the invoices to Postgres")
    assert user.context("prompt") == ""
    log = begin(user, "s2", "Cairn resume")
    resumed(user, "s2")
    assert user.context("prompt") == "" and user.context("tool", tool_name="Bash") == ""
    log.typed("Use batches of 500").edited("copy.py").said("The copy works now.")
    text = user.context("prompt")
    assert all(part in text for part in ("batches of 500", "copy.py", "works now")) and len(text) < 600
    user.hook("session-end", "s2", reason="other")
    assert user.context("prompt") == ""


@pytest.mark.launcher
@pytest.mark.parametrize("how", ["command", "brief"])
def test_an_open_window_hears_once_of_a_new_rule_of_the_project(user, how):
    work(user, "s1", "Migrate the invoices to Postgres")
    user.hook("prompt")
    if how == "command":
        user.run("rule", "add", "Never edit migrations/ by hand")
    else:
        user.handoff(BRIEF, "other")
    user.hook("tool", tool_name="Bash")
    assert "Never edit migrations/" in (text := user.context("prompt")) and "commit yet" not in text
    assert user.context("prompt") == ""


@pytest.mark.parametrize("has_older_brief", [False, True])
def test_a_decision_without_a_brief_crosses_a_clear_and_comes_with_a_resume(user, has_older_brief):
    work(user, "s0", "Move the job queue")
    if has_older_brief:
        user.handoff(BRIEF, "s0")
    user.hook("session-end", "s0", reason="clear")
    work(user, "s1", "Port the worker", source="clear")
    user.tool("decide", {"session_id": "s1", "text": "Poll every five seconds"})
    for text in (user.run("resume").stdout, user.clear("s1", "s2")):
        assert "Poll every five seconds" in text and ("Queue jobs in Postgres" in text) == has_older_brief
