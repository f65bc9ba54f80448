"""A task's title and state."""

import json
import time

import pytest

from tests.support.tasks import LiveTranscript, begin, commit, guard, resumed, task_of, tasks, work
from tests.support.transcripts import Rollout, Transcript
from tests.support.user import TOKEN


def test_the_title_is_the_users_the_hosts_the_briefs_or_the_first_real_request(user):
    log = work(user, "s1", "hi").typed("Cairn resume", f"Migrate the invoices with {TOKEN}")
    assert task_of(user, "s1")["title"].startswith("Migrate the invoices with [")
    user.handoff("# Invoices to Postgres\n## Next steps\n- Backfill")
    assert task_of(user, "s1")["title"] == "Invoices to Postgres"
    log.write({"type": "ai-title", "aiTitle": "Invoice migration"})
    assert task_of(user, "s1")["title"] == "Invoice migration"
    log.write({"type": "custom-title", "customTitle": "Q3\x1b[2J billing"}).write({"type": "ai-title", "aiTitle": "X"})
    assert "Q3" in task_of(user, "s1")["title"] and "\x1b" not in user.run("task", "list").stdout


def test_a_title_does_not_bring_forgotten_words_back(user):
    log = work(user, "s1", "Plan the zebra merger").write({"type": "ai-title", "aiTitle": "Zebra merger"})
    user.run("forget", "--session", "s1", "--yes")
    log.typed("Now tidy the imports").write({"type": "ai-title", "aiTitle": "Zebra merger"})
    user.hook("stop")
    assert list(tasks(user)) == ["Now tidy the imports"]


def test_codex_keeps_its_titles_in_an_index(user):
    user.hook("stop", "c1", **Rollout(user).typed("Make the export faster").payload)
    names = [{"id": "c1", "thread_name": "Faster export"}, {"id": "c10", "thread_name": "Another"}]
    (user.home / ".codex" / "session_index.jsonl").write_text("".join(json.dumps(each) + "\n" for each in names))
    assert list(tasks(user)) == ["Faster export"]


def test_working_cut_off_open_and_done(user):
    log = begin(user, "s1", "Migrate the invoices")
    assert task_of(user, "s1")["state"] == "working"
    log.refused()
    assert task_of(user, "s1")["state"] == "cut off"
    log.typed("Go on")
    user.hook("session-end", reason="other")
    task = task_of(user, "s1")
    assert task["state"] == "open"
    user.run("task", "done", task["id"])
    assert tasks(user) == {} and task_of(user, "s1")["state"] == "done"
    user.run("task", "reopen", task["id"].upper())
    assert task_of(user, "s1")["state"] == "open"
    assert "t000000" in user.run("task", "done", "t000000", code=1).stderr


def test_a_prompt_that_was_too_long_is_not_cut_off_once_it_is_compacted(user):
    log = begin(user, "s1", "Migrate the invoices").refused()
    log.add("system", subtype="compact_boundary", compactMetadata={"trigger": "auto"})
    assert task_of(user, "s1")["state"] == "working"


@pytest.mark.parametrize("ending", ["merged", "merged with a commit", "deleted"])
def test_a_branch_that_has_ended_ends_its_task(user, ending):
    user.git("checkout", "-b", "invoices")
    work(user, "s1", "Migrate the invoices")
    user.git("checkout", "main")
    commit(user, "other.txt")
    assert task_of(user, "s1")["state"] == "open"  # it has no commit that could have been merged
    user.git("checkout", "invoices")
    user.git("rebase", "main")
    commit(user)
    user.git("checkout", "main")
    assert task_of(user, "s1")["state"] == "open"
    if ending == "deleted":
        user.git("branch", "-D", "invoices")
    else:
        user.git("merge", "--ff" if ending == "merged" else "--no-ff", "invoices")
    task = task_of(user, "s1")
    assert task["state"] == "done" and "invoices" not in user.start("s2")
    user.run("task", "reopen", task["id"])
    assert task_of(user, "s1")["state"] == "open"


def test_a_renamed_branch_keeps_its_task(user):
    user.git("checkout", "-b", "first")
    work(user, "s1", "Migrate the invoices")
    user.git("branch", "-m", "second")
    work(user, "s2", "Now the credit notes")
    user.git("checkout", "main")
    assert [(task["sessions"], task["branch"]) for task in tasks(user).values()] == [(["s1", "s2"], "second")]


def test_imported_sessions_get_their_tasks(user):
    for session, branch in (("a", "main"), ("b", "export"), ("c", "main"), ("d", "export"), ("e", "gone")):
        log = LiveTranscript(user, session)
        log.common["gitBranch"] = branch
        log.typed(f"The request of {session}").said("Done.")
    user.git("branch", "export")
    user.run("import")
    found = [(task["sessions"], task["state"]) for task in user.json("task", "list", "--all")]
    assert sorted(found) == [(["a"], "open"), (["b", "d"], "open"), (["c"], "open"), (["e"], "done")]
    user.git("checkout", "export")
    assert "The request of d" in user.start("new")


def test_copied_sessions_keep_their_own_dates(user):
    for session, day in (("newer", "2025-03-02"), ("older", "2025-03-01")):
        log = Transcript(user, session)
        log.common["timestamp"] = f"{day}T10:00:00.000Z"
        log.typed(f"The {session} request").said("Done.")
    user.run("import")
    assert [(task["sessions"], task["time"][:10]) for task in user.json("task", "list")] == [
        (["newer"], "2025-03-02"),
        (["older"], "2025-03-01"),
    ]
    assert "request" not in user.start("new")


@pytest.mark.parametrize("command", [["resume"], ["task", "done"], ["task", "reopen"]])
def test_an_unknown_task_is_called_that(user, command):
    assert "No task has the id 't999999'" in user.run(*command, "t999999", code=1).stderr


def test_an_agent_needs_the_users_word_to_end_a_task_that_has_a_guard(user):
    log = work(user, "s1", "Migrate the invoices")
    guard(user, "s1")
    call = {"action": "done", "session_id": "s1"}
    assert "stands" in user.tool("task", {**call, "quote": "Migrate the invoices"}) and user.denial("git push")
    log.typed("That's it, this task is finished")
    assert user.tool("task", {**call, "quote": "this task is finished"})["state"] == "done"
    assert not user.denial("git push") and user.json("rule", "list") == []
    assert "No git push yet" in user.hook("stop")
    assert user.tool("task", {"action": "list"}) == {"tasks": []}
    assert "guards" not in user.run("resume", "s1").stdout
    resumed(user, "s2", "s1")
    assert user.denial("git push", "s2") and task_of(user, "s1")["state"] != "done"


def test_a_rule_that_is_stated_after_the_end_binds(user):
    work(user, "s1", "Migrate the invoices")
    user.run("task", "done", task_of(user, "s1")["id"])
    guard(user, "s1")
    assert user.denial("git push") and len(user.json("rule", "list")) == 1


def test_a_damaged_journal_loses_only_its_damaged_lines(user):
    work(user, "s1", "Migrate the invoices")
    resumed(user, "s2", "s1")
    guard(user, "s1")
    (journal,) = (user.state / "projects").glob("*.tasks")
    junk = [
        '{"session": [], "time": 1, "done": 1}',
        '{"session": "x", "time": "now"}',
        '{"session": "x", "time": 1}',
        "{",
    ]
    journal.write_text("\r\n".join(["\ufeff", *junk, journal.read_text(), *junk]))
    assert user.denial("git push", "s2")


def test_work_that_goes_on_after_the_end_is_not_done(user):
    log = work(user, "s1", "Migrate the invoices")
    user.run("task", "done", task_of(user, "s1")["id"])
    time.sleep(0.02)  # a file's date may lag behind the clock
    log.typed("Now the credit notes").refused()
    guard(user, "s1")
    user.clear("s1", "s2")
    assert task_of(user, "s1")["state"] == "cut off" and user.denial("git push", "s2")


def test_a_task_is_done_only_when_all_its_branches_have_ended(user):
    user.git("checkout", "-b", "invoices")
    work(user, "s1", "Migrate the invoices")
    user.git("branch", "-m", "billing")
    user.git("checkout", "-b", "side")
    user.hook("stop")
    user.git("checkout", "main")
    user.git("branch", "-D", "side")
    assert task_of(user, "s1")["state"] == "open"
    user.run("forget", "--session", "s1", "--yes")
    assert b"invoices" not in user.stored_bytes()
