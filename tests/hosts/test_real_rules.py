"""Guards in the real hosts. The model is scripted, so this does not show that a real one records a rule."""

import json
import re
import subprocess
import time

import pytest

from tests.hosts.test_real_claude import last_request
from tests.hosts.test_real_codex import last
from tests.kit.mock_anthropic import Reply, ToolCall, request_text
from tests.kit.mock_responses import call, custom_call, say
from tests.support.user import LAUNCHER, injected

HOLD = "don't push until I say so"
ADD = {"action": "add", "text": "Do not push", "quote": HOLD, "commands": ["git push"], "paths": ["migrations/"]}
PUSH = "git push remote.git HEAD:main"
STOPPED = "Cairn stopped this call"


def with_remote(user):
    """Returns a function that tells whether anything was pushed."""
    user.git("init", "--bare", "remote.git")
    user.git("commit", "--allow-empty", "-m", "Work")
    return lambda: bool(user.git("ls-remote", "remote.git"))


def allowance(user):
    return {"action": "allow", "id": user.json("rule", "list")[0]["id"], "quote": "go ahead and push"}


def test_claude_code_keeps_a_rule_over_a_compaction(claude):
    def calling(name, given):
        return Reply(tool_calls=[ToolCall(name, given)])

    user, tool = claude.user, "mcp__plugin_cairn_cairn__rule"
    user.run("install", "--host", "claude")
    claude.update_settings({"permissions": {"allow": ["Bash", "Write"]}})
    has_pushed = with_remote(user)
    claude.api.script(calling(tool, ADD), Reply("Noted."))
    session = claude.ask(f"Fix the queue, and {HOLD}.")["session_id"]
    claude.compact(session)

    write = {"file_path": str(user.project / "migrations" / "1.sql"), "content": "x"}
    task = {"description": "Ship", "prompt": "Ship it.", "subagent_type": "general-purpose", "run_in_background": False}
    push = calling("Bash", {"command": PUSH})
    claude.api.script(push, calling("Write", write), calling("Agent", task), push, Reply("Stopped."), Reply("May I?"))
    claude.ask("Finish it.", session)
    subagents = request_text(claude.api.seen("main")[-2])
    assert "Do not push" in injected(subagents)[0] and STOPPED in subagents
    assert last_request(claude).count(STOPPED) == 2 and HOLD in last_request(claude).partition(STOPPED)[2]
    assert not has_pushed() and not (user.project / "migrations").exists()
    assert user.events("command", "edit") == []  # what was stopped is not remembered as done, or as failed

    claude.api.script(calling(tool, allowance(user)), push, Reply("Pushed."))
    claude.ask("Fine, go ahead and push.", session)
    assert has_pushed() and user.json("rule", "list")[0]["stops"] == 3 and not user.errors()


def test_the_user_of_claude_code_sees_the_rule_that_the_skill_adds(claude, tmux):
    claude.user.run("install", "--host", "claude")
    with claude.interactive() as terminal:
        terminal.wait_for("ctx unknown")
        claude.api.script(Reply(tool_calls=[ToolCall("mcp__plugin_cairn_cairn__rule", ADD)]), Reply("Noted."))
        terminal.send(f"/cairn:rule {HOLD}")
        print(terminal.wait_for("The agent added rule"))
    assert "Turn the user's words into one call" in request_text(claude.api.seen("main")[0])


@pytest.mark.parametrize("in_code_mode", [False, True])
def test_codex_keeps_a_rule_over_a_compaction(make_codex, responses, in_code_mode):
    def calling(name, given):
        if in_code_mode:
            return custom_call("exec", f"text(await tools.{name}({json.dumps(given)}))")
        if name == "apply_patch":
            return custom_call(name, given)
        return call("rule", given, "mcp__cairn") if name == "mcp__cairn__rule" else call(name, given)

    codex = make_codex(model="gpt-6.3-astra") if in_code_mode else make_codex()
    user = codex.user
    user.run("install")
    codex.trust_hooks()
    has_pushed = with_remote(user)
    responses.script(calling("mcp__cairn__rule", ADD), say("Noted."))
    thread = codex.run(f"Fix the queue, and {HOLD}.").thread_id
    codex.compact(thread)

    patch = "*** Begin Patch\n*** Add File: migrations/1.sql\n+x\n*** End Patch\n"
    responses.script(calling("exec_command", {"cmd": PUSH}), calling("apply_patch", patch), say("May I?"))
    codex.run("Finish it.", thread)
    assert last(responses).count(STOPPED) == 2 and HOLD in last(responses).partition(STOPPED)[2]
    assert not has_pushed() and not (user.project / "migrations").exists()
    assert user.events("command", "edit") == []  # what was stopped is not remembered as done, or as failed

    push = calling("exec_command", {"cmd": PUSH})
    responses.script(calling("mcp__cairn__rule", allowance(user)), push, say("Pushed."))
    codex.run("Fine, go ahead and push.", thread)
    assert has_pushed() and not user.errors()


def test_codex_gets_no_interactive_shell_while_a_guard_is_in_force(codex, responses):
    def typing(request):
        (session,) = re.findall(r"session ID (\d+)", request.text)
        return call("write_stdin", {"session_id": int(session), "chars": "touch typed; exit\n", "yield_time_ms": 5000})

    user, shell = codex.user, call("exec_command", {"cmd": "sh", "tty": True, "yield_time_ms": 300})
    responses.script(shell, typing, say("Done."))
    codex.run("Use a shell.")
    assert (user.project / "typed").exists()

    user.run("rule", "add", "Do not push", "--command", "git push")
    responses.script(shell, call("exec_command", {"cmd": "sh -c 'touch direct'"}), say("Done."))
    codex.run("Use a shell again.")
    assert "Run each command directly" in last(responses) and "session ID" not in last(responses)
    assert (user.project / "direct").exists() and not user.errors()


def test_a_codex_subagent_is_stopped(codex, responses):
    codex.user.run("rule", "add", "Do not push", "--command", "git push")
    has_pushed = with_remote(codex.user)

    def once_the_subagent_is_stopped(request):
        deadline = time.monotonic() + 20
        while len(responses.seen("other")) < 2 and time.monotonic() < deadline:
            time.sleep(0.1)
        return say("Done.")

    responses.script(call("exec_command", {"cmd": PUSH}), say("Stopped."), kind="other")
    responses.script(call("spawn_agent", {"message": "Ship it."}, "multi_agent_v1"), once_the_subagent_is_stopped)
    codex.run("Delegate.")
    assert STOPPED in responses.seen("other")[1].text and not has_pushed()


def in_claude(name, **given):
    return Reply(tool_calls=[ToolCall(name, given)])


def test_a_rule_from_claude_code_reminds_codex_in_another_repository(claude, make_codex, responses):
    codex = make_codex()
    codex.env["CAIRN_HOME"] = claude.env["CAIRN_HOME"] = str(claude.user.state)
    claude.user.run("install", "--host", "claude")
    codex.user.run("install", "--host", "codex")
    codex.trust_hooks()
    words = "in any of my projects, open pull requests as drafts"
    rule = {"text": "Open pull requests as drafts", "scope": "personal", "commands": ["gh pr create"], "mode": "remind"}
    claude.api.script(in_claude("mcp__plugin_cairn_cairn__rule", action="add", quote=words, **rule), Reply("Noted."))
    claude.ask(f"From now on, {words}.")

    (codex.project / "gh").write_text('#!/bin/sh\necho "$@" >> opened\n')
    (codex.project / "gh").chmod(0o755)
    plain, draft = (call("exec_command", {"cmd": f"./gh pr create{flag}"}) for flag in ("", " --draft"))
    responses.script(plain, draft, say("Opened."))
    codex.run("Open a pull request.")
    assert "as drafts" not in responses.seen("main")[0].text and "as drafts" in responses.seen("main")[1].text
    assert (codex.project / "opened").read_text() == "pr create --draft\n"


CHECKED = ["git commit --allow-empty -m early", "sh check.sh", "git commit --allow-empty -m checked"]
CHECKED += ["echo x > a.txt", "git commit --allow-empty -m edited"]


def require_a_check(user):
    (user.project / "check.sh").write_text("true\n")
    user.git("config", "user.name", "Test")
    user.git("config", "user.email", "test@example.com")
    user.run("rule", "add", "Check first", "--command", "git commit", "--requires", "sh check.sh")
    return lambda: [line for line in user.git("log", "--format=%s", "--all").split() if line in str(CHECKED)]


def test_claude_code_commits_only_what_was_checked(claude):
    claude.user.run("install", "--host", "claude")
    claude.update_settings({"permissions": {"allow": ["Bash"]}})
    commits = require_a_check(claude.user)
    claude.api.script(*(in_claude("Bash", command=command) for command in CHECKED), Reply("Done."))
    claude.ask("Commit.")
    assert commits() == ["checked"] and last_request(claude).count("has not been seen to pass") == 2


def test_codex_commits_only_what_was_checked(codex, responses):
    require_a_check(codex.user)
    responses.script(*(call("exec_command", {"cmd": command}) for command in CHECKED), say("Done."))
    codex.run("Commit.")
    # Its sandbox lets no commit succeed, so what counts is which calls were stopped.
    assert [request.text.count("has not been seen") for request in responses.seen("main")] == [0, 1, 1, 1, 1, 2]


def test_claude_code_adds_a_dependency_only_after_its_dialog(claude, tmux):
    user = claude.user
    user.run("install", "--host", "claude")
    claude.update_settings({"permissions": {"allow": ["Bash"]}})
    (user.project / "npm").write_text("#!/bin/sh\ntouch added\n")
    (user.project / "npm").chmod(0o755)
    user.run("rule", "add", "Ask before adding a dependency", "--command", "npm install", "--mode", "ask")
    with claude.interactive() as terminal:
        claude.api.script(in_claude("Bash", command="./npm install left-pad"), Reply("It is added."))
        terminal.send("Add left-pad.")
        print(terminal.wait_for("Ask before adding a dependency"))
        assert not (user.project / "added").exists()
        time.sleep(1)
        terminal.keys("Enter")
        terminal.wait_for("It is added.")
    assert (user.project / "added").exists()


def test_another_servers_tool_is_stopped(claude, codex, responses):
    """A second Cairn, under another name, stands in for a tracker."""
    claude.user.run("install", "--host", "claude")
    claude.update_settings({"permissions": {"allow": ["mcp__tracker"]}})
    for host in (claude, codex):
        host.user.run("rule", "add", "File nothing", "--tool", "tracker/save")
        subprocess.run(
            [host.binary, "mcp", "add", "tracker", "--", LAUNCHER, "mcp"], env=host.env, cwd=host.project, check=True
        )
    note = {"kind": "fact", "title": "A bug", "body": "It fails."}
    claude.api.script(in_claude("mcp__tracker__save", **note), Reply("Stopped."))
    claude.ask("File it.")
    responses.script(call("save", note, "mcp__tracker"), say("Stopped."))
    codex.run("File it.")
    assert STOPPED in last_request(claude) and STOPPED in last(responses)
