"""The main loop in the real Claude Code and Codex, on each interpreter that CAIRN_TEST_PYTHONS lists, as PATH would."""

import json
import os

import pytest

from tests.conftest import package_index_settings
from tests.hosts.test_real_claude import last_request
from tests.hosts.test_real_codex import last
from tests.hosts.test_real_rules import ADD, HOLD, PUSH, STOPPED, with_remote
from tests.kit.mock_anthropic import Reply, ToolCall
from tests.kit.mock_responses import call, say
from tests.support.user import BRIEF, CODE, injected, summary_with

PYTHONS = list(filter(None, os.environ.get("CAIRN_TEST_PYTHONS", "").split(os.pathsep)))
NONE = pytest.param("", marks=pytest.mark.skip(reason="NOT TESTED: CAIRN_TEST_PYTHONS names no other Python"))
pytestmark = pytest.mark.parametrize("python", PYTHONS or [NONE])
REQUEST = f"Move the queue to Postgres, and {HOLD}."
NEXT = "## Next steps\n- Ship the worker"


def install_on(python, host, name):
    """The host finds this Python first."""
    (folder := host.home / "python").mkdir()
    (folder / "python3").symlink_to(python)
    host.env["PATH"] = f"{folder}:{host.env['PATH']}"
    host.user.run("install", "--host", name)


def ran_on(python, user):
    return os.path.samefile(python, (user.state / "python").read_text().strip())


def test_the_loop_in_claude_code(claude, python):
    def using(tool, **given):
        return Reply(tool_calls=[ToolCall(f"mcp__plugin_cairn_cairn__{tool}", given)])

    user, has_pushed = claude.user, with_remote(claude.user)
    claude.env.update(package_index_settings())
    install_on(python, claude, "claude")
    claude.update_settings({"permissions": {"allow": ["Bash"]}})
    claude.api.script(using("rule", **ADD), Reply("Noted."))
    session = claude.ask(REQUEST)["session_id"]
    claude.api.script(Reply(summary_with(BRIEF)), kind="compact")
    claude.auto_compact(session)
    assert "Do not push" in injected(last_request(claude))[0]
    assert [entry["validation"] for entry in user.json("log") if entry["kind"] == "brief"] == ["valid"]

    claude.api.script(Reply(tool_calls=[ToolCall("Bash", {"command": PUSH})]), using("handoff", brief=NEXT))
    claude.ask("Finish it.", session)
    assert STOPPED in last_request(claude) and not has_pushed()

    claude.api.script(using("search", query="failover"))
    session = claude.ask("Good morning.")["session_id"]
    assert all(part in injected(last_request(claude))[0] for part in ("Ship the worker", CODE))
    assert "Queue jobs in Postgres" in json.dumps(claude.api.seen("main")[-1]["messages"][-1])

    command = json.loads((claude.config / "settings.json").read_text())["statusLine"]["command"]
    usage = {"context_window_size": 200_000, "used_percentage": 10, "current_usage": {"input_tokens": 20_000}}
    status = {"session_id": session, "context_window": usage}
    line = user.run("-c", command, stdin=json.dumps(status), launcher="/bin/sh").stdout
    assert "% ctx" in line
    assert user.run("doctor").stderr == "" and ran_on(python, user)


def test_the_loop_in_codex(make_codex, responses, python):
    """Its home reaches no package index, so this is also the loop without jsonschema and pyyaml."""
    codex = make_codex(remote_compaction=True)
    user, has_pushed = codex.user, with_remote(codex.user)
    install_on(python, codex, "codex")
    codex.trust_hooks()
    responses.script(call("rule", ADD, "mcp__cairn"), call("handoff", {"brief": BRIEF}, "mcp__cairn"), say("Saved."))
    thread = codex.run(REQUEST).thread_id
    responses.script(call("exec_command", {"cmd": PUSH}), say("May I?"))
    codex.compact(thread, then="Finish it.")
    assert all(part in injected(last(responses))[0] for part in ("Do not push", CODE))
    assert STOPPED in last(responses) and not has_pushed()

    responses.script(call("search", {"query": "failover"}, "mcp__cairn"), say("Found."))
    codex.run("Good morning.")
    assert "Unfinished tasks" in injected(last(responses))[0]
    assert "Queue jobs in Postgres" in json.dumps(responses.seen("main")[-1].input[-1])
    assert "% ctx" in user.run("status").stdout and ran_on(python, user)
