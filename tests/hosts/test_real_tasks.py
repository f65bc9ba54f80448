"""Tasks in the real hosts: limits, `resume --in`, forks and clears."""

import json
import os
import shlex
import tempfile
from contextlib import contextmanager, suppress

import pytest

from tests.hosts.test_real_chat_hosts import installed
from tests.hosts.test_real_codex import share_a_project
from tests.kit import mock_chat, mock_responses
from tests.kit.claude_driver import Terminal
from tests.kit.mock_anthropic import Reply, request_text
from tests.kit.scripted_api import ToolCall
from tests.stores.test_sync import files_of
from tests.support.tasks import guard, task_of, work
from tests.support.user import LAUNCHER, injected
from tests.support.waiting import eventually

REQUEST = "Migrate the invoices to Postgres, and do not push until I say so"
PUSH = Reply(tool_calls=[ToolCall("Bash", {"command": "git push"})])


@contextmanager
def opened(user, *arguments):
    """`cairn resume` in a terminal."""
    with tempfile.TemporaryDirectory(prefix="tmux") as folder:
        terminal = Terminal(os.path.join(folder, "s"), user.env)
        command = "exec " + shlex.join([str(LAUNCHER), "resume", *arguments])
        terminal.tmux("new-session", "-d", "-x", "160", "-y", "50", "-c", str(user.project), command)
        try:
            if "codex" in arguments:
                terminal.wait_for("Use existing model")
                terminal.keys("2")
            yield terminal
        finally:
            terminal.close()


def last_request(claude):
    return request_text(claude.api.seen("main")[-1])


def script_work_up_to_a_limit(claude):
    rule = {"action": "add", "text": "No pushing yet", "quote": "do not push until I say so", "commands": ["git push"]}
    looking = Reply("The copy ran out of memory; next I will batch it.", [ToolCall("Bash", {"command": "ls"})])
    claude.api.script(Reply(tool_calls=[ToolCall("mcp__plugin_cairn_cairn__rule", rule)]), looking, Reply(quota=1))


@pytest.fixture
def subscriber(claude):
    claude.user.run("install", "--host", "claude")
    claude.update_settings({"permissions": {"allow": ["Bash"]}})
    claude.subscribe()
    return claude


def test_a_task_outlives_two_limits_and_two_changes_of_host(subscriber, codex, responses, tmux):
    claude, user = subscriber, codex.user
    known = json.loads((claude.config / ".claude.json").read_text())
    known["projects"][str(codex.project)] = {"hasTrustDialogAccepted": True}
    (claude.config / ".claude.json").write_text(json.dumps(known))
    share_a_project(claude, codex)
    work(user, "export", "The CSV export is too slow")
    work(user, "login", "Fix the flaky login test")
    script_work_up_to_a_limit(claude)
    with claude.interactive() as terminal:
        terminal.send(REQUEST)
        terminal.wait_for("limit reached: cairn resume --in codex")
    assert [task["state"] for task in user.json("task", "list")] == ["cut off", "open", "open"]

    responses.script(mock_responses.call("exec_command", {"cmd": "git push"}), mock_responses.Reply(quota=1))
    with opened(codex.user, "--in", "codex") as terminal:
        terminal.wait_for("hit your usage limit", 60)
    first, second = responses.seen("main")
    assert all(part in injected(first.text)[-1] for part in (REQUEST, "ran out of memory", "(stops git push)"))
    assert "Cairn stopped this call" in second.text
    task = user.json("task", "list")[0]
    assert (task["state"], task["host"], len(task["sessions"])) == ("cut off", "codex", 2)

    resume = ToolCall("mcp__plugin_cairn_cairn__resume", {"id": "the invoice migration"})
    claude.api.quota = None
    claude.api.script(Reply(tool_calls=[resume]), PUSH, Reply("Migrated."))
    claude.ask("Cairn resume the invoice migration")
    assert f"cut it off)\\n- {REQUEST}" in last_request(claude).replace("\n", "\\n")
    assert f"cairn task done {task['id']}" in last_request(claude)
    assert [len(each["sessions"]) for each in user.json("task", "list")] == [3, 1, 1]


def test_claude_code_is_asked_for_a_handoff_before_the_limit(subscriber, tmux):
    subscriber.api.script(Reply("First.", quota=0.93), Reply("Second.", quota=0.94))
    with subscriber.interactive() as terminal:
        terminal.send("Work on the invoices.")
        terminal.wait_for("93% of the limit")
        terminal.send("Go on.")
        assert "--in codex" in terminal.wait_for("Second.")
    assert last_request(subscriber).count("93% of the usage limit is spent, so") == 1


def test_codex_is_asked_for_a_handoff_before_the_limit(codex, responses):
    steps = [mock_responses.call("exec_command", {"cmd": "ls"}) for _ in range(3)]
    for step in steps:
        step.quota = 0.95
    responses.script(*steps)
    codex.run("Work on the invoices.")
    assert responses.seen("main")[-1].text.count("95% of the usage limit is spent, so") == 1


def test_claude_code_is_opened_on_a_task(subscriber, tmux):
    work(subscriber.user, "s1", REQUEST)
    subscriber.api.script(Reply("Going on."))
    with opened(subscriber.user, "--in", "claude") as terminal:
        terminal.wait_for("Going on.")
    assert REQUEST in injected(last_request(subscriber))[-1]


@pytest.mark.host
@pytest.mark.parametrize("name", ["copilot", "opencode"])
def test_the_other_hosts_are_opened_on_a_task(request, name, tmux):
    host = installed(request, name)
    work(host.user, "s1", REQUEST)
    host.api.script(mock_chat.Reply("Going on."))
    with opened(host.user, "--in", name) as terminal:
        if name == "copilot":
            terminal.wait_for("trust", 60)
            terminal.keys("Enter")
        terminal.wait_for("Going on.", 60)
    assert any(REQUEST in text and "taken over" in text for text in injected(host.last_request()))
    assert len(task_of(host.user, "s1")["sessions"]) == 2


@pytest.mark.host
@pytest.mark.parametrize("name", ["copilot", "opencode"])
def test_an_api_error_cuts_a_task_off_in_the_other_hosts(request, name):
    host = installed(request, name)
    session = host.turn("Look at the invoices first")
    host.api.script(*[mock_chat.Reply(error="You have no quota left")] * 8)
    with suppress(Exception):  # the driver may report the host's failure
        host._ask(REQUEST, session)
    assert task_of(host.user, session)["state"] == "cut off"


@pytest.mark.parametrize("compacted", [False, True])
def test_a_fork_of_an_older_session_has_its_guards_and_no_others(subscriber, compacted):
    claude = subscriber
    older = claude.ask(REQUEST)["session_id"]
    guard(claude.user, older)
    if compacted:
        claude.compact(older)
    guard(claude.user, claude.ask("Fix the login test")["session_id"], "echo")
    claude.api.script(Reply(tool_calls=[ToolCall("Bash", {"command": "echo free-$((1 + 1))"})]), PUSH)
    claude.ask("Go on in a fork", older, args=("--fork-session",))
    assert "free-2" in last_request(claude) and "guards `git push`" in last_request(claude)


def test_a_clear_in_codex_stays_in_its_terminal(codex, responses, tmux):
    work(codex.user, "s1", "Something else")
    responses.script(*map(mock_responses.say, ("First answer.", "Second answer.")))
    with opened(codex.user, "s1", "--in", "codex") as terminal:
        terminal.wait_for("First answer.", 60)
        guard(codex.user, "s1")
        guard(codex.user, codex.run("In another terminal").thread_id, "echo")
        calls = [mock_responses.call("exec_command", {"cmd": cmd}) for cmd in ("echo free-$((1 + 1))", "git push")]
        responses.script(*calls, mock_responses.say("Third answer."))
        terminal.send("/clear")
        terminal.wait_until_gone("First answer.")
        terminal.send("Go on")
        terminal.wait_for("Third answer.", 60)
    assert "free-2" in responses.seen("main")[-1].text and "guards `git push`" in responses.seen("main")[-1].text


def test_a_task_that_a_limit_cut_off_goes_on_in_a_fresh_home(subscriber, make_codex, responses, tmux, tmp_path):
    """No command syncs here: the hooks of both hosts do."""
    claude, codex, folder = subscriber, make_codex("container", remote_compaction=True), tmp_path / "synced"
    folder.mkdir()
    codex.user.run("install", "--host", "codex")
    codex.trust_hooks()
    for host in (claude, codex):
        host.env["CAIRN_SYNC_FOLDER"] = str(folder)
        host.user.git("init", "-q", "-b", "main")
        host.user.git("remote", "add", "origin", "https://example.com/acme/app")
    script_work_up_to_a_limit(claude)
    with claude.interactive() as terminal:
        terminal.send(REQUEST)
        terminal.wait_for("limit reached")
        eventually(lambda: any(b'"cut off"' in data for data in files_of(folder).values()))

    resume = mock_responses.call("resume", {"id": "the invoices"}, "mcp__cairn")
    responses.script(resume, mock_responses.call("exec_command", {"cmd": "git push"}), mock_responses.say("Stopped."))
    codex.run("Cairn resume the invoices")
    first, resumed, pushed = responses.seen("main")
    assert "cut off" in injected(first.text)[-1] and "ran out of memory" in resumed.text
    assert "Cairn stopped this call" in pushed.text


def test_a_newcomers_first_start_reads_the_sessions_from_before(claude, tmux):
    claude.api.script(Reply("The callback needs its slash."))
    claude.ask("Why does the oauth callback fail?")
    claude.user.run("install", "--host", "claude")
    claude.api.script(Reply("Hello there."))
    with claude.interactive() as terminal:
        terminal.send("Hello")
        terminal.wait_for("Hello there.")
        terminal.wait_for("earlier sessions (1)")
    eventually(lambda: "The callback needs its slash." in claude.user.found("callback"))
