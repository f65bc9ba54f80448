"""The real hosts, which skip `initialize` once `server/discover` is answered."""

import json

from tests.commands.test_condense import api  # noqa: F401
from tests.kit.mock_anthropic import Reply, ToolCall, request_text
from tests.kit.mock_responses import call, flatten, say

BRIEF = {"brief": "## Decisions\n- Use SQS"}


def test_claude_code_keeps_project_session_and_instructions(claude):
    claude.user.run("install", "--host", "claude")
    claude.api.script(Reply(tool_calls=[ToolCall("mcp__plugin_cairn_cairn__handoff", BRIEF)]), Reply("Saved."))
    session = claude.ask("Cairn Handoff")["session_id"]
    entry = claude.user.entry("Use SQS")
    assert (entry["session"], entry["host"]) == (session, "claude")
    assert '"Cairn resume", "Cairn Handoff", "Cairn Help": resume' in request_text(claude.api.seen("main")[-1])


def test_codex_keeps_project_session_and_instructions_without_its_hooks(make_codex, responses):
    """Untrusted hooks do not run, so the call alone has to tell the project and the session."""
    codex = make_codex()
    codex.user.run("install", "--host", "codex")
    responses.script(call("handoff", BRIEF, "mcp__cairn"), say("Saved."))
    thread = codex.run("Cairn Handoff").thread_id
    entry = codex.user.entry("Use SQS")
    assert (entry["session"], entry["host"]) == (thread, "codex")
    request = responses.seen("main")[-1]
    assert "Cairn resume" in flatten(request.input) + json.dumps(request.body)


def test_one_projects_mode_makes_condense_available_in_codex(make_codex, responses, api):  # noqa: F811
    codex = make_codex()
    codex.user.run("install", "--host", "codex")
    with (codex.home / ".codex" / "config.toml").open("a") as config:
        config.write('\n[plugins."cairn@cairn".mcp_servers.cairn.tools.condense]\napproval_mode = "approve"\n')
    codex.user.run("config", "set", "endpoints.a", f"openai|{api.url}||local")

    def condense():
        responses.script(call("condense", {"mode": "api", "source": "We chose Postgres."}, "mcp__cairn"), say("Ok."))
        codex.run("Condense.")
        return flatten(responses.seen("main")[-1].input[-1])

    codex.user.run("config", "set", "modes", "api", "--project", cwd=codex.user.repository("other"))
    assert "is off" in condense() and api.requests == []
    codex.user.run("config", "set", "modes", "api", "--project")
    assert "storedDecisionId" in condense() and codex.user.texts("decision") == ["Use Postgres"]
