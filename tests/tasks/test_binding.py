"""A task's guards bind exactly its sessions."""

import os

import pytest

from tests.support.tasks import commit, guard, notice, task_of, work
from tests.support.transcripts import Rollout, Transcript

DESKTOP = {"CLAUDE_CODE_ENTRYPOINT": "claude-desktop"}


def test_the_next_session_on_the_branch_is_bound_and_told_how_to_end_that(user):
    user.git("checkout", "-b", "invoices")
    work(user, "s1", "Migrate the invoices")
    guard(user, "s1")
    assert "(stops git push)" in user.start("s2")
    task = task_of(user, "s1")["id"]
    assert f"cairn task done {task}" in user.denial("git push", "s2") and "task done" not in user.denial("git push")
    user.git("checkout", "main")
    assert "guards" not in user.start("s3") and not user.denial("git push", "s3")
    user.run("task", "done", task)
    assert not user.denial("git push", "s2") and "no longer holds" in user.context("prompt", "s2")
    user.git("checkout", "invoices")
    assert user.start("s4") == ""


@pytest.mark.parametrize("ending", ["merged", "made anew"])
def test_a_branch_that_has_ended_binds_no_new_session(user, ending):
    user.git("checkout", "-b", "fix")
    work(user, "s1", "Migrate the invoices")
    guard(user, "s1")
    commit(user)
    user.git("checkout", "main")
    if ending == "merged":
        user.git("merge", "fix")
        assert "guards" not in user.clear("s1", "cleared") and not user.denial("git push", "cleared")
        user.git("checkout", "fix")
    else:
        user.git("branch", "-D", "fix")
        user.git("checkout", "-b", "fix")
    work(user, "s2", "Something else entirely")
    assert not user.denial("git push", "s2")
    assert "Something else" in user.start("s3") and task_of(user, "s2")["state"] == "open"


@pytest.mark.parametrize("after_compaction", [False, True])
def test_a_fork_is_bound_by_what_its_transcript_says(user, after_compaction):
    log = work(user, "old", "Migrate the invoices")
    guard(user, "old")
    work(user, "newer", "Fix the login test")
    guard(user, "newer", "make deploy")
    if after_compaction:
        log.compacted()
    assert "## Where" not in user.start("fork", "fork") and user.context("prompt", "fork") == ""
    assert user.denial("git push", "fork") and user.denial("make deploy", "fork")  # until it has a transcript
    fork = Transcript(user, "fork")
    for record in log.records()[-2:]:
        fork.write({**record, "sessionId": "fork"})
    if not after_compaction:
        fork.add("assistant", [], requestSessionId="old")
    assert user.denial("git push", "fork") and not user.denial("make deploy", "fork")
    assert "Migrate" not in user.context("prompt", "fork")


def test_a_fork_of_an_unknown_session_keeps_the_guards_here_and_says_so(user):
    work(user, "s1", "Migrate the invoices")
    guard(user, "s1")
    user.start("fork", "fork")
    Transcript(user, "fork").typed("From nowhere")
    assert user.denial("git push", "fork")
    assert task_of(user, "s1")["id"] in notice(user.hook("stop", "fork"))


@pytest.mark.parametrize("knows_process", [True, False])
def test_two_clears_at_once(user, knows_process):
    places = {
        name: {"CLAUDE_PID": str(pid)} if knows_process else {} for name, pid in zip("ab", (os.getpid(), os.getppid()))
    }
    for name, command in (("a", "git push"), ("b", "make deploy")):
        work(user, name, f"The request of {name}", f"Reply {name}")
        user.start(name, "resume", env=places[name])
        guard(user, name, command)
    for name in "ab":
        user.hook("session-end", name, reason="clear", env=places[name])
    replies = {name: user.hook("session-start", name * 2, source="clear", env=places[name]) for name in "ab"}
    assert user.denial("git push", "aa") and user.denial("make deploy", "bb")
    assert "Reply b" not in replies["a"] and "Reply a" not in replies["b"]
    assert bool(user.denial("make deploy", "aa")) == ("cannot tell" in notice(replies["a"])) == (not knows_process)


@pytest.mark.parametrize("env", [DESKTOP, {}])
def test_the_desktop_apps_clear_is_an_end_and_a_start(user, env):
    work(user, "s1", "Migrate the invoices")
    guard(user, "s1")
    user.hook("session-end", reason="other", env=env)
    user.start("s2", env=env)
    assert bool(user.denial("git push", "s2")) == bool(env)


def test_a_clear_in_codex_takes_nothing_of_a_terminal_that_is_at_work(user):
    for name, command in (("c1", "git push"), ("c2", "make deploy")):
        rollout = Rollout(user, name).event("task_started", turn_id=name).typed(f"The request of {name}")
        user.start(name, **rollout.payload)
        guard(user, name, command)
        if name == "c1":
            rollout.event("task_complete")
    payload = Rollout(user, "c3").payload
    user.start("c3", "clear", **payload)
    assert user.denial("git push", "c3", **payload) and not user.denial("make deploy", "c3", **payload)


def test_listing_does_not_join_a_session_whose_folder_changed_branch_under_it(user):
    log = work(user, "s1", "Move the job queue")
    guard(user, "s1")
    work(user, "s2", "Fix the login")
    user.git("checkout", "-b", "login")
    user.hook("stop", "s2")
    log.common["gitBranch"] = "login"
    log.typed("Port the worker").said("Done.")
    user.hook("stop", "s1")
    assert len(user.json("task", "list")) == 2 and not user.denial("git push", "s2")


def test_a_guard_that_was_set_after_its_task_was_done_binds_the_branch(user):
    user.git("checkout", "-b", "queue")
    work(user, "s1", "Move the job queue")
    user.run("task", "done", user.json("task", "list")[0]["id"])
    guard(user, "s1")
    user.start("s2")
    assert user.denial("git push", "s2")


def test_a_decision_that_another_session_reversed_is_told_of_and_stays_reversed(user):
    user.git("checkout", "-b", "queue")
    work(user, "s1", "Set up the queue")
    user.handoff("## Decisions\n- Queue jobs in Postgres")
    old = user.entry("Queue jobs in Postgres")["id"]
    work(user, "s2", "Use SQLite")
    user.handoff(f"## Decisions\n- Queue jobs in SQLite\n## Discarded\n- [{old}]", "s2")
    assert f"[{old}] no longer holds" in user.context("prompt", "s1", prompt="Go on")
    user.handoff("## Decisions\n- Queue jobs in Postgres\n## Next steps\n- Port it")
    assert user.texts("decision") == ["Queue jobs in SQLite"]
    user.tool("decide", {"session_id": "s1", "text": "Queue jobs in Postgres"})
    assert "Queue jobs in Postgres" in user.texts("decision")
