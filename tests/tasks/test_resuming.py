"""`resume` finds the task that is meant, and gives all of it."""

import time

import pytest

from tests.support.tasks import begin, guard, resumed, task_of, tasks, work
from tests.support.transcripts import Rollout
from tests.support.user import BRIEF, LAUNCHER

TAKEN = "has taken over the task"


@pytest.fixture
def three(user):
    work(user, "1f3a9c-invoices", "Migrate the invoices to Postgres")
    work(user, "export", "The CSV export is too slow", "I will stream the rows.")
    user.handoff("## Next steps\n- Fix the login test", "login")
    work(user, "login", "Fix the flaky login test")
    return user


def test_by_task_session_brief_or_words(three):
    task = task_of(three, "1f3a9c-invoices")["id"]
    for number, name in enumerate(
        [task, "1f3a9c-invoices", "1f3a", "the invoice migration", "yesterday's INVOICE work"]
    ):
        text = resumed(three, f"new{number}", name)
        assert TAKEN in text and "Migrate the invoices" in text and "login" not in text, name
    assert "flaky login" in resumed(three, "other", task_of(three, "login")["brief"])
    assert "CSV export" in three.run("resume", "slow", "export").stdout


@pytest.mark.parametrize("name", ["", "the billing migration", "zebra"])
def test_where_it_is_unclear_the_tasks_are_listed_and_none_is_taken(three, name):
    guard(three, "1f3a9c-invoices")
    text = resumed(three, "new", name)
    assert TAKEN not in text and not three.denial("git push", "new")
    assert all(task["id"] in text for task in three.json("task", "list"))


def test_a_shell_gets_the_newest(three):
    assert "flaky login" in three.run("resume").stdout


def test_a_handoff_that_was_the_last_thing_done_is_not_unclear(three):
    three.handoff(BRIEF, "export")
    begin(three, "new", "Cairn resume")
    assert TAKEN in (text := resumed(three, "new")) and "Port the worker" in text and "CSV export" in text


def test_a_task_is_given_across_its_sessions_and_hosts(user):
    log = begin(user, "s1", "Migrate the invoices to Postgres")
    guard(user, "s1")
    log.used("ExitPlanMode", {"plan": "# Copy, then switch\n1. Copy"}).typed("Keep the old table too")
    log.ran("gh pr create --draft", "https://git.example.com/acme/app/pull/42\n").said("The copy ran out of memory.")
    log.said("Next I will copy in batches.").ran("ls").refused()
    rollout = Rollout(user).typed("Cairn resume")
    user.start("c1", **rollout.payload)
    text = resumed(user, "c1")
    assert "cut it off)\n- Keep the old table too" in text and "do not start it over" not in text
    rollout.event("task_complete", error={"codex_error_info": "usage_limit_exceeded"})
    begin(user, "s2", "Cairn resume")
    text = resumed(user, "s2")
    for part in ("Migrate the invoices", "cut it off)\n- Keep the old", "(stops git push)", "Copy, then switch"):
        assert part in text
    assert "pull/42" in text and "- The copy ran out of memory.\n- Next I will copy in batches." in text
    assert "Cairn resume" not in text and user.denial("git push", "s2")


def test_a_request_stays_unfinished_if_the_next_session_only_said_hello(user):
    begin(user, "s1", "Migrate the invoices to Postgres").refused()
    log = begin(user, "s2", "Cairn resume")
    resumed(user, "s2")
    log.said("I have the context. Shall I go on?")
    assert "do not start it over" not in resumed(user, "s3")


@pytest.mark.parametrize(
    ("host", "flags"), [("claude", ""), ("codex", ""), ("copilot", "-i\n"), ("opencode", "--prompt\n")]
)
def test_a_host_is_opened_on_the_task(three, host, flags):
    assert "not on PATH" in three.run("resume", "--in", host, code=1).stderr
    (program := three.home / host).write_text('#!/bin/sh\nprintf "%s\\n" "$@"')
    program.chmod(0o755)
    options = {"env": {"PATH": f"{three.home}:{three.env['PATH']}"}, "launcher": LAUNCHER}
    task = task_of(three, "export")["id"]
    assert three.run("resume", "csv", "--in", host, **options).stdout.endswith(f"\n{flags}Cairn resume {task}\n")
    assert task in three.run("resume", "zebra", "--in", host, code=1, **options).stderr


def test_the_first_prompt_of_that_hands_the_task_over_once(three):
    guard(three, "export")
    prompt = f"Cairn resume {task_of(three, 'export')['id']}"
    three.start("new")
    text = three.context("prompt", "new", prompt=prompt)
    assert TAKEN in text and "I will stream the rows" in text and three.denial("git push", "new")
    assert three.context("prompt", "new", prompt=prompt) == ""
    assert three.context("prompt", "other", prompt="Cairn resume t000000") == ""


def test_a_session_that_turns_to_another_task_brings_nothing_of_its_own_into_it(three):
    guard(three, "login")
    resumed(three, "login", "export")
    assert not three.denial("git push", "export") and "flaky" not in three.run("resume", "export").stdout


def test_a_session_that_leaves_a_guard_behind_is_told(three):
    guard(three, "login")
    three.clear("login", "new")
    assert "no longer binds this session" in resumed(three, "new", "export")


def test_words_must_all_fit_and_do_not_pick_a_task_that_is_done_over_an_open_one(three):
    assert TAKEN not in resumed(three, "a", "fix the flaky payment test")
    three.run("task", "done", task_of(three, "export")["id"])
    work(three, "reports", "Tidy the reports for issue 1234").typed("The export must stream")
    assert TAKEN not in resumed(three, "b", "the export work") and TAKEN in resumed(three, "c", "1234")
    assert "No task has the id" in three.run("task", "done", "yesterday's work", code=1).stderr


def test_a_guard_has_its_task_even_without_a_history(user):
    user.run("config", "set", "history", "false")
    work(user, "s1", "Migrate the invoices")
    guard(user, "s1")
    resumed(user, "s2", task_of(user, "s1")["id"])
    assert user.denial("git push", "s2")


@pytest.fixture
def turned(user):
    """A session with a task, a guard and a handoff of its own has turned to an older task."""
    work(user, "login", "Fix the login redirect")
    log = work(user, "queue", "Move the job queue to Postgres", edited="queue.py")
    guard(user, "queue")
    user.handoff("# Job queue\n## Next steps\n- Port the worker", "queue")
    user.left = task_of(user, "queue")["id"]
    log.typed("Now carry on with the redirect")
    time.sleep(0.01)  # records have whole milliseconds
    resumed(user, "queue", "login")
    time.sleep(0.01)
    log.typed("Try the cookie path").edited("cookies.py").said("Done.")
    user.hook("stop", "queue")
    return user


def test_a_task_outlasts_its_only_session_turning_to_another(turned):
    assert {title: task["sessions"] for title, task in tasks(turned).items()} == {
        "Fix the login redirect": ["login", "queue"],
        "Job queue": ["queue"],
    }
    assert "worker" not in turned.run("resume", "login").stdout
    begin(turned, "new", "Carry on with the job queue")
    given = resumed(turned, "new", "job queue")
    assert all(part in given for part in (turned.left, "Move the job queue", "Port the worker", "queue.py"))
    assert "cookie" not in given and "redirect" not in given
    assert turned.denial("git push", "new") and not turned.denial("git push", "login")


def test_the_guard_that_a_session_has_left_behind_ends_with_its_own_task(turned):
    assert "No longer" not in turned.run("task", "done", task_of(turned, "login")["id"]).stdout
    assert turned.denial("git push", "queue") and len(turned.json("rule", "list")) == 1
    assert "No longer in force" in turned.run("task", "done", turned.left).stdout
    assert not turned.denial("git push", "queue") and turned.json("rule", "list") == []


def test_a_session_can_return_to_the_task_that_it_left(turned):
    assert TAKEN in resumed(turned, "queue", turned.left)
    assert sorted(tasks(turned)) == ["Fix the login redirect", "Job queue"]
    assert "cookies.py" in turned.run("resume", "login").stdout


def test_resuming_a_finished_task_says_that_its_rules_are_back(three):
    guard(three, "login")
    three.run("task", "done", task_of(three, "login")["id"])
    begin(three, "new", "Carry on")
    assert "open again" in resumed(three, "new", "login")
    assert "no longer holds" not in three.context("prompt", "login", prompt="Push it")
    assert three.denial("git push", "login")
