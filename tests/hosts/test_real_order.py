"""Where the real hosts do things out of order, or out of place."""

import json

import pytest

from tests.hosts.test_real_claude import last_request
from tests.hosts.test_real_codex import last
from tests.hosts.test_real_rules import PUSH, STOPPED, with_remote
from tests.kit.mock_anthropic import PROMPT_TOO_LONG, Reply, ToolCall
from tests.kit.mock_responses import call, say
from tests.support.user import BRIEF, injected, summary_with


def test_a_codex_command_in_a_sibling_repository_moves_nothing(codex, responses):
    user, sibling = codex.user, codex.user.repository("sibling")
    user.run("rule", "add", "Never push", "--command", "git push")
    has_pushed = with_remote(user)
    look = call("exec_command", {"cmd": "git log", "workdir": str(sibling)})
    responses.script(look, call("exec_command", {"cmd": PUSH}), say("Stopped."))
    codex.run("Mind the zebra.")
    assert STOPPED in last(responses) and not has_pushed()
    assert user.found("zebra") == ["Mind the zebra."] and user.found("zebra", cwd=sibling) == []


@pytest.mark.parametrize("edited", [0, 1])
def test_editing_a_message_in_codex_leaves_one_injection(codex, responses, edited):
    codex.user.handoff(BRIEF, "earlier")
    thread = codex.run("First.").thread_id
    codex.run("Second.", thread)
    records = map(json.loads, codex.rollouts()[0].read_bytes().splitlines())
    turns = [record["payload"]["turn_id"] for record in records if record["payload"].get("type") == "task_started"]
    revert = {"threadId": thread, "beforeTurnId": turns[edited]}
    codex.rpc(("thread/resume", {"threadId": thread}), ("thread/revert", revert))
    codex.run("Edited.", thread)
    assert ["Port the worker" in text for text in injected(last(responses))] == [True]


def test_claude_code_without_persistence_leaves_no_brief(claude):
    claude.user.run("install", "--host", "claude")
    claude.update_settings({"permissions": {"allow": ["Bash"]}})
    step = Reply(tool_calls=[ToolCall("Bash", {"command": "true"})])
    claude.api.script(step, step, PROMPT_TOO_LONG, Reply("Done."))
    claude.api.script(Reply(summary_with("Decision: Mind the zebra")), kind="compact")
    claude.ask("Go.", args=("--no-session-persistence",))
    assert "Mind the zebra" in last_request(claude) and b"zebra" not in claude.user.stored_bytes()
