"""The first ten minutes."""

import os
import time
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from cairn.base.plumbing import clock, files
from tests.support.tasks import LiveTranscript, task_of, tasks, work
from tests.support.tasks import notice as notice_in
from tests.support.transcripts import Rollout, Transcript
from tests.support.user import BRIEF, LAUNCHER
from tests.support.waiting import eventually

TOLD = "Cairn reads this project's earlier sessions (2) in the background"


def notice(user, event, session, **payload):
    """Without the line that says what the agent was given."""
    told = notice_in(user.hook(event, session, **payload))
    return "\n".join(line for line in told.splitlines() if not line.startswith("Cairn gave the agent"))


def wait_for_the_reading(user):
    eventually(lambda: any(b"is_done" in path.read_bytes() for path in user.state.glob("projects/*.earlier")))


def first_start(user, session="new", **options):
    """What the user has been told by the first prompt."""
    told = notice(user, "session-start", session, source="startup", **options)
    wait_for_the_reading(user)
    return told + notice(user, "prompt", session, prompt="Hello", **options)


@pytest.fixture
def veteran(user):
    Transcript(user, "old").typed("Migrate the invoices to the new table").said("Half of them are moved.")
    Rollout(user).typed("Explain the oauth callback")
    elsewhere = Transcript(user, "foreign")
    elsewhere.common["cwd"] = str(user.repository("other"))
    elsewhere.typed("Paint the invoices blue")
    return user


@pytest.mark.launcher
def test_a_first_start_reads_the_earlier_sessions_and_says_so_once(veteran):
    told = first_start(veteran)
    assert told.count(TOLD) == 1 and "/cairn:learn" in told and "\n" not in told
    assert veteran.found("invoices") == ["Migrate the invoices to the new table"]
    assert "oauth callback" in veteran.run("said").stdout and "Migrate the invoices" in veteran.run().stdout
    Transcript(veteran, "unseen").typed("Rename the tables")
    assert first_start(veteran, "next") == "" and veteran.found("rename") == []


@pytest.mark.launcher
def test_a_slow_reading_holds_no_start_up_and_is_told_of_at_the_next_hook(veteran):
    with files.Lock(str(veteran.state / "projects" / "import.lock")):
        assert notice(veteran, "session-start", "new", source="startup") == ""
    wait_for_the_reading(veteran)
    assert TOLD in notice(veteran, "prompt", "new", prompt="Hello")
    assert first_start(veteran, "next") == ""


@pytest.mark.launcher
def test_a_headless_first_start_leaves_the_notice_to_a_person(veteran):
    assert first_start(veteran, env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}) == ""
    assert TOLD in first_start(veteran, "next")


@pytest.mark.launcher
def test_a_project_without_earlier_sessions_hears_nothing(user):
    assert first_start(user) == "" and not list(user.state.glob("history/*.sqlite"))


@pytest.mark.launcher
def test_nothing_is_read_while_history_is_off_nor_later_what_was_said_then(veteran):
    veteran.run("config", "set", "history", "false")
    assert notice(veteran, "session-start", "private", source="startup") == ""
    Transcript(veteran, "private").typed("The invoices of the secret client")
    veteran.hook("stop", "private")
    assert not list(veteran.state.glob("projects/*.earlier")) and b"invoices" not in veteran.stored_bytes()
    veteran.run("config", "unset", "history")
    assert TOLD in first_start(veteran) and len(veteran.found("invoices")) == 1


@pytest.mark.launcher
def test_what_was_forgotten_is_not_read(veteran):
    veteran.run("forget", "--session", "old", "--yes")
    assert "earlier sessions (1)" in first_start(veteran) and b"invoices" not in veteran.stored_bytes()


@pytest.mark.launcher
def test_an_interrupted_reading_goes_on(user):
    first_start(user)
    Transcript(user, "old").typed("Migrate the invoices")
    (marker,) = user.state.glob("projects/*.earlier")
    marker.write_text('{"untold": 0}')
    os.utime(marker, (time.time() - 3600,) * 2)
    assert first_start(user, "next") == "" and user.found("invoices") == ["Migrate the invoices"]


def test_forgetting_waits_for_a_reading_that_could_bring_the_text_back(veteran):
    veteran.warm_up()
    with ThreadPoolExecutor() as background:
        with files.Lock(str(veteran.state / "projects" / "import.lock")):
            forgetting = background.submit(veteran.run, "forget", "--session", "old", "--yes")
            veteran.run("import", launcher=LAUNCHER)
            assert not wait([forgetting], timeout=1).done
        forgetting.result()
    assert b"invoices" not in veteran.stored_bytes()


def test_the_import_names_the_sessions_of_a_removed_worktree(user):
    log = Transcript(user, "gone")
    log.common["cwd"] = str(user.home / "app-fix")
    log.typed("Fix it")
    assert all(str(part) in user.run("import").stderr for part in (user.home / "app-fix", log.path))


def test_cairn_alone_says_where_things_stand_and_what_to_do_next(user):
    assert "Open tasks: none\n\nRules: none\n\nNext: cairn install" in user.run().stdout
    user.start("s1")
    assert "Next: cairn import" in user.run().stdout
    user.run("rule", "add", "Do not push", "--command", "git push")
    Transcript(user, "cut").typed("Migrate the invoices").said("Going.").refused()
    for number in range(6):
        Transcript(user, f"s{number}").typed(f"Request {number}")
    os.utime(user.transcript_path("cut"))
    user.run("import")
    shown = user.run().stdout
    cut_off = next(task["id"] for task in user.json("task", "list") if task["state"] == "cut off")
    assert "Open tasks (7)" in shown and "… and 2 more: `cairn task list`" in shown
    assert "Do not push (whole project; stops git push)" in shown and f"Next: cairn resume {cut_off}" in shown
    user.run("config", "set", "enabled", "false")
    assert "Next: cairn config" in user.run().stdout


def test_until_the_earlier_sessions_are_read_an_empty_search_and_the_doctor_say_how(user):
    for is_due in (True, False):
        assert ("`cairn import`" in user.run("search", "invoices").stderr) == is_due
        assert ("`cairn import`" in user.run("doctor", code=None).stdout) == is_due
        user.run("import")


def test_the_main_help_is_short_and_the_rest_one_step_away(user):
    short = user.run("help").stdout
    assert short == user.run("--help").stdout and "cairn search" in short and "statusline" not in short
    assert len(short.splitlines()) <= 32 and "statusline" in user.run("help", "all").stdout
    assert user.run("help", "rule").stdout == user.run("rule", "--help").stdout


@pytest.mark.parametrize(
    "typed, advice",
    [("serach", "`cairn search`?"), ("Rules", "`cairn rule`?"), ("notes", "`cairn save`?"), ("xq", "`cairn help`")],
)
def test_a_typo_gets_a_suggestion(user, typed, advice):
    for arguments in ([typed], ["help", typed]):
        said = user.run(*arguments, code=2).stderr
        assert advice in said and len(said) < 100


def test_an_empty_log_says_what_would_fill_it(user):
    assert all(words in user.run("log").stdout for words in ("cairn rule add", "Cairn Handoff"))
    assert "Cairn Handoff" not in user.run("log", "--kind", "rule").stdout
    user.handoff(BRIEF)
    assert user.json("log", "--kind", "Rule") == user.json("log", "--kind", "constraint") != []


def test_the_audit_lists_only_what_was_dropped_and_ends_with_its_total(user):
    kept, lost = "Keep the old invoice numbers", "Never touch the ledger of 2019"
    Transcript(user).typed(kept, lost).compacted(f"The user said: {kept}")
    shown = user.run("audit").stdout
    assert lost in shown and kept not in shown
    assert shown.endswith("Total (compactions: 1): 1 kept by host, 0 restored by Cairn, 1 search only.\n")


def test_a_tasks_id_works_where_a_newcomer_tries_it(user):
    work(user, "s1", "Migrate the invoices")
    task = task_of(user, "s1")["id"]
    assert user.run("task").stdout == user.run("task", "list").stdout
    user.run("rule", "add", "Not yet", "--command", "git push", "--session", task)
    assert user.denial("git push", "s1") and not user.denial("git push", "s2") and "Not yet" in user.run("rule").stdout
    assert "task list --all" in user.run("rule", "add", "Lost", "--session", "t000000", code=1).stderr
    for command in ("get", "archive"):
        assert "`cairn task done ID`" in user.run(command, task, code=1).stderr


def test_a_new_rule_says_what_it_will_do(user):
    assert "no call is stopped" in user.run("rule", "add", "Never push").stderr
    assert "--mode remind" in user.run("rule", "add", "Lint first", "--command", "git commit").stderr
    assert user.run("rule", "add", "As drafts", "--command", "gh pr create", "--mode", "remind").stderr == ""


def test_asking_for_a_task_makes_none_and_hides_nothing_of_it(user):
    work(user, "s1", "Migrate the invoices", "The copy needs batching.")
    task = task_of(user, "s1")["id"]
    work(user, "idle", "Cairn resume", "Which one?")
    assert list(tasks(user)) == ["Migrate the invoices"]
    user.start("s2")
    assert f"Cairn gave the agent task {task}" in user.hook("prompt", "s2", prompt=f"Cairn resume {task}")
    LiveTranscript(user, "s2").typed(f"Cairn resume {task}").said("What next?")
    assert "- The copy needs batching.\n- What next?" in user.run("resume").stdout


def test_a_job_of_a_session_that_ended_days_ago_is_not_said_to_run(user):
    for session, days in (("new", 0), ("old", 3)):
        log = Transcript(user, session)
        log.common["timestamp"] = clock.iso(time.time() - days * 86400)
        log.typed("Start the server").in_background("npm run dev", "b1").said("It is up.")
        user.run("import")
        assert ("Running in the background" in user.run("resume", session).stdout) == (not days)


def test_setting_the_sync_folder_says_what_follows(user):
    assert "is missing" in user.run("config", "set", "sync_folder", user.home / "Dropbx").stderr
    assert "`cairn sync`" in user.run("config", "set", "sync_folder", user.home).stderr
    assert "Next: cairn sync" in user.run().stdout
