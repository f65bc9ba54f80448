"""Seeing what Cairn knows, and correcting it, in the terminal."""

import json
import os
import pty
import shlex
import subprocess

import pytest

from cairn.cli.commands import COMMANDS, GROUPS, example_of
from cairn.cli.dispatch import parser_of
from tests.support.transcripts import Rollout, Transcript
from tests.support.user import BRIEF, LAUNCHER, TOKEN


def worked(user):
    """A session whose last turn no hook has read yet."""
    user.start("s1")
    user.handoff(BRIEF)
    user.save("Jobs are ordered")
    return Transcript(user).typed("Move the queue to Postgres, please").edited("queue.py").said("Moved.")


def stored(user):
    paths = [*user.state.rglob("*"), *(user.project / ".cairn").rglob("*")]
    return {path: path.read_bytes() for path in paths if path.is_file() and "bytecode" not in path.parts}


@pytest.mark.parametrize("after", ["start", "clear", "compact"])
def test_a_preview_is_the_injection_and_changes_nothing(user, after):
    worked(user)
    user.run("search", "warm", "--source", "memory")
    before = stored(user)
    shown = user.run("preview", "--after", after)
    assert stored(user) == before
    given = {"start": lambda: user.start("s2"), "clear": lambda: user.clear("s1", "s2"), "compact": lambda: user.start("s1", "compact")}  # fmt: skip
    text = given[after]()
    assert shown.stdout == text + "\n" and "Move the queue" in text and f"{len(text.encode())} bytes" in shown.stderr


def test_previews_of_other_sessions(user):
    assert (
        user.run("preview").stdout == "" and "no session yet" in user.run("preview", "--after", "clear", code=1).stderr
    )
    worked(user)
    codex = Rollout(user).typed("Something else entirely")
    user.start("c1", **codex.payload)
    user.handoff("## Constraints\n- [project] Sign every commit", "s1")
    assert "mcp__cairn__" in user.run("preview").stdout
    assert user.run("preview", "--session", "c").stdout == user.start("c1", "resume", **codex.payload) + "\n"
    assert "no session 'x'" in user.run("preview", "--session", "x", code=1).stderr


def test_the_user_is_told_what_a_start_was_given(user):
    user.git("checkout", "-qb", "topic")
    assert user.hook("session-start", "s0", source="startup") == ""
    worked(user)
    user.hook("session-end", reason="clear")
    told = "Cairn gave the agent 1 decision, 2 rules, 1 note, the task's last summary, where the last session stood."
    for session, source in (("s2", "clear"), ("s3", "startup")):
        assert json.loads(user.hook("session-start", session, source=source))["systemMessage"] == told
    assert "systemMessage" not in user.hook("session-start", "s2", source="compact")
    user.run("forget", "--session", "s1", "--yes")
    assert b"Move the queue" not in user.stored_bytes()


def test_an_edited_entry_binds_whom_the_old_one_did(user):
    worked(user)
    user.clear("s1", "s2")
    old = user.entry("Don't commit")["id"]
    new = user.run("edit", old[:5], "--text", f"Commit only on a branch {TOKEN}").stdout.split()[-1].rstrip(".")
    assert user.json("get", old)["superseded_by"] == new and TOKEN.encode() not in user.stored_bytes()
    for session in ("s1", "s2"):
        assert (
            f"[{new}] Commit only on a branch" in (text := user.start(session, "compact")) and "commit yet" not in text
        )
    assert "Commit only" not in user.start("elsewhere", "compact")
    user.run("edit", new, "--scope", "project")
    assert "Commit only" in user.start("elsewhere", "compact")
    user.run("edit", user.entry("migrations")["id"], "--scope", "task")
    assert "migrations" not in user.start("elsewhere", "compact") and "migrations" in user.start("s1", "compact")


def test_a_running_session_hears_of_a_correction(user):
    user.git("checkout", "-qb", "topic")
    worked(user)
    user.start("s2")
    decision = user.entry("Postgres")["id"]
    user.run("edit", decision, "--why", "It has transactions")
    assert user.found("transactions") == ["Queue jobs in Postgres"] and "transactions" in user.context("prompt", "s2")
    user.run("edit", decision, "--text", "Queue jobs in SQS")
    user.run("archive", rule := user.entry("migrations")["id"])
    told = user.context("prompt", "s2")
    assert "Queue jobs in SQS" in told and "no longer holds: Never edit" in told and user.context("prompt", "s2") == ""
    assert "Queue jobs in SQS" in user.context("prompt", "s1")
    user.handoff(BRIEF)
    assert user.texts("decision") == ["Queue jobs in SQS"] and user.texts("constraint") == ["Don't commit yet"]
    user.run("unarchive", rule)
    assert "holds again" in user.context("prompt", "s2")


def test_a_promoted_copy_is_pointed_out(user):
    user.handoff(BRIEF)
    note = user.json("promote", decision := user.entry("Postgres")["id"])
    assert note["id"] in user.run("edit", decision, "--text", "Queue jobs in SQS").stderr


def test_editing_a_note_only_appends(user):
    (user.project / "a.py").write_text("1")
    note = user.save("Port", "--anchor", "a.py", "--why", "Staging", body="It is 80.")
    events = user.project / ".cairn" / "events.jsonl"
    before = events.read_bytes()
    user.run("edit", note["id"], "--text", "It is 443.")
    (hit,) = user.json("search", "port")
    now = user.json("get", hit["id"])
    assert (now["body"], now["why"], now["anchor"]) == ("It is 443.", "Staging", "a.py") and events.read_bytes().startswith(before)  # fmt: skip
    user.run("archive", hit["id"])
    assert user.found("port") == []
    user.run("unarchive", hit["id"])
    assert user.found("port") == ["Port"] and "has taken its place" in user.run("unarchive", hit["id"], code=1).stderr


def test_what_cannot_be_edited(user):
    worked(user)
    user.run("rule", "add", "Never push", "--command", "git push")
    step, brief, rule = (
        user.entry("Port the")["id"],
        user.json("log", "--kind", "brief")[0]["id"],
        user.entry("push")["id"],
    )
    refusals = {
        (step,): "Say what to change", (step, "--text", " "): "is empty", (step, "--scope", "project"): "has a scope",
        (brief, "--text", "x"): "is a task's summary", ("h1", "--text", "x"): "Only `cairn forget`",
    }  # fmt: skip
    for arguments, cause in refusals.items():
        assert cause in user.run("edit", *arguments, code=1).stderr
    assert "would bind none" in user.run("edit", rule, "--scope", "task", code=1).stderr
    assert (
        "stands" in user.run("edit", rule, "--text", "Push freely", env={"CLAUDE_CODE_SESSION_ID": "s1"}, code=1).stderr
    )
    user.run("edit", rule, "--text", "Push only on Fridays")
    assert "Push only on Fridays" in user.denial("git push")


def test_archiving_several_and_bringing_them_back(user):
    worked(user)
    user.handoff("## Decisions\n- Queue jobs in Postgres", "s2")
    user.run("rule", "add", "Never push", "--command", "git push")
    before = user.json("log")
    ids = [entry["id"] for entry in before]
    assert "Only `cairn forget`" in user.run("archive", *ids, "h1", code=1).stderr and user.json("log") == before
    user.run("archive", *ids)
    assert user.json("log") == [] and user.denial("git push") == ""
    user.run("unarchive", *ids)
    assert user.json("log") == before and user.denial("git push")
    assert "Postgres" in user.start("s2", "compact").partition("## Decisions\n")[2].partition("##")[0]
    assert "is not archived" in user.run("unarchive", ids[0], code=1).stderr
    (user.home / "export.jsonl").write_text(user.run("export").stdout)
    other = user.repository("other")
    user.run("import", user.home / "export.jsonl", cwd=other)
    assert [entry["id"] for entry in user.json("log", cwd=other)] == ids


def test_archiving_by_an_id_from_before_an_edit_names_what_still_holds(user):
    ids = [user.json("rule", "add", "Never push", "--command", "git push")["id"]]
    for text in ("Do not push", "Push nothing"):
        user.run("edit", ids[-1], "--text", text)
        ids.append(user.json("rule", "list")[0]["id"])
    assert f"{ids[2]}, which still holds" in user.run("archive", ids[0]).stderr
    assert f"{ids[2]}, which still holds" in user.tool("archive", {"id": ids[1]})["warning"]
    assert user.run("archive", *ids).stderr == "" and not user.denial("git push")
    note = user.save("Mind the lock")["id"]
    user.run("edit", note, "--text", "Mind both locks")
    assert "newer version is untouched" in user.run("archive", note).stderr


def test_the_log(user):
    user.handoff(BRIEF + "## Discarded\n- Polling\n  - Why: too slow")
    text = user.run("log").stdout
    headings = [line for line in text.splitlines() if line.endswith(")") and not line.startswith(" ")]
    assert headings == ["Rules (2)", "Decisions (1)", "Dead ends (1)", "Next steps (1)", "Exact values (1)", "Task summaries (1)"]  # fmt: skip
    assert "Why: too slow" in text and "just now · branch main · whole project" in text
    assert "accepted" not in text and "1 decision, 2 rules" in text and text.count("Postgres") == 1
    assert [entry["status"] for entry in user.json("log", "--kind", "discarded")] == ["accepted"]


def test_help_has_every_command_once_with_an_example(user):
    assert sorted(name for names in GROUPS.values() for name in names) == sorted(COMMANDS)
    text = user.run("help", "all").stdout
    assert text.index("cairn search") < text.index("cairn install") < text.index("cairn hook")  # fmt: skip
    for name in COMMANDS:
        parser_of(name).parse_args(shlex.split(example_of(name))[2:])
        assert example_of(name) in text


def on_a_terminal(user, *arguments, **env):
    reader, writer = pty.openpty()
    subprocess.run([LAUNCHER, *arguments], stdout=writer, cwd=user.project, env={**user.env, **env}, check=True)
    printed = os.read(reader, 4000).decode()
    os.close(reader)
    os.close(writer)
    return printed


def test_colour(user):
    user.handoff("Decision: Red \x1b[31m alert")
    coloured = on_a_terminal(user, "log")
    assert "\x1b[1mDecisions" in coloured and "\x1b[31m" not in coloured
    assert "\x1b" not in on_a_terminal(user, "log", NO_COLOR="1") + user.run("log").stdout
