"""Guards in the real hosts. The model is scripted, so this does not show that a real one records a rule."""

import json
import time

import pytest

from tests.kit.mock_anthropic import Reply, ToolCall, request_text
from tests.kit.mock_responses import call, custom_call, say
from tests.test_real_claude import last_request
from tests.test_real_codex import last
from tests.user import injected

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
