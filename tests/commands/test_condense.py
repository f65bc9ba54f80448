"""The condensing modes, against servers on loopback. A scripted model shows the plumbing, not a real model's brief."""

import json
import re
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cairn.cli.commands import COMMANDS
from cairn.core.hooks.dispatch import EVENTS
from cairn.mcp import catalogue
from tests.kit.mock_anthropic import Reply, request_text
from tests.kit.mock_responses import call, flatten, say
from tests.server.test_mcp import with_official_client
from tests.support.transcripts import Transcript
from tests.support.user import BRIEF, CODE, ROOT, TOKEN, summary_with

KEY = "made-up-key-for-loopback"
SOURCE = f"We chose Postgres. Port 8443 stays. Run `make db` with {TOKEN}.\n```python\n{CODE}\n```\n"
SHAPES = {
    "anthropic": lambda text, cut: {"content": [{"type": "text", "text": text}], "stop_reason": "max_tokens" if cut else "end_turn"},
    "openai": lambda text, cut: {"choices": [{"message": {"content": text}, "finish_reason": "length" if cut else "stop"}]},
    "gemini": lambda text, cut: {"candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": "MAX_TOKENS" if cut else "STOP"}]},
}  # fmt: skip


def faithful(request):
    markers = dict.fromkeys(re.findall(r"\[\[CAIRN-HOLD-\d+\]\]", request))
    return "## Decisions\n- Use Postgres\n## Verbatim\n" + "".join(f"- {marker}\n" for marker in markers)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        self.server.requests.append((self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        step = self.server.script.pop(0) if self.server.script else {}
        time.sleep(step.get("delay", 0))
        shape = SHAPES["anthropic" if "messages" in self.path else "openai" if "chat" in self.path else "gemini"]
        answer = shape(step.get("text") or faithful(body), step.get("cut"))
        reply = step.get("raw") or json.dumps({**answer, **step.get("beside", {})})
        self.send_response(step.get("status", 200))
        for header in step.get("headers", {}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(reply.encode())

    do_GET = do_POST

    def log_message(self, *details):
        pass


@pytest.fixture
def api(user):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.script, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        server.handle_error = lambda *details: None  # a client that has timed out
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        user.env.update(CAIRN_ENABLE_MODES="api", THE_KEY=KEY, CAIRN_ENDPOINT_A=f"openai|{server.url}|THE_KEY|local")
        yield server
        server.shutdown()


def condense(user, *flags, mode="api", source=SOURCE, **options):
    return user.json("handoff", "--mode", mode, "--source", "-", "--require", "8443", *flags, stdin=source, **options)


@pytest.mark.parametrize(
    ("provider", "path", "header", "limit"),
    [
        ("anthropic", "/v1/messages", ("x-api-key", KEY), "max_tokens"),
        ("openai", "/v1/chat/completions", ("authorization", f"Bearer {KEY}"), "max_tokens"),
        ("gemini", "/v1beta/models/local:generateContent", ("x-goog-api-key", KEY), "maxOutputTokens"),
    ],
)
def test_each_provider_with_a_rate_limit_and_a_cut_answer(user, api, provider, path, header, limit):
    user.env["CAIRN_ENDPOINT_A"] = f"{provider}|{api.url}|THE_KEY|local"
    api.script += [{"status": 429, "headers": {"Retry-After": "0"}}, {"cut": True}]
    result = condense(user)
    assert result.items() >= {"selectionKind": "model", "egress": True, "modelId": "local", "fidelity": 1.0}.items()
    seen_path, headers, body = api.requests[-1]
    assert len(api.requests) == 3 and seen_path == path and header in headers.items() and limit in body
    assert not any(text in body for text in (TOKEN, "8443", "make db", "def retry", "stream", KEY))
    assert (
        user.texts("verbatim") == ["8443", "make db", CODE] and f"```python\n{CODE}\n```" in user.run("resume").stdout
    )


@pytest.mark.parametrize(
    ("fault", "reason", "requests"),
    [
        (
            {"status": 401, "raw": json.dumps({"error": {"message": f"Bad key {KEY}"}})},
            "HTTP 401: Bad key [redacted",
            1,
        ),
        ({"status": 529, "headers": {"Retry-After": "0"}}, "HTTP 529", 3),
        ({"status": 429, "headers": {"Retry-After": "3600"}}, "HTTP 429", 1),
        ({"status": 302, "headers": {"Location": "/elsewhere"}}, "does not follow", 1),
        ({"raw": "<html>"}, "not a valid brief", 2),
        ({"raw": json.dumps({"choices": [{"finish_reason": "content_filter"}]})}, "declined", 1),
        ({"text": "<think>\nVerbatim: [[CAIRN-HOLD-0]]\n</think>\nDecision: d"}, "Only 0%", 2),
        ({"cut": True}, "cut off", 2),
        ({"text": "Decision: no markers"}, "Only 0% of the required", 2),
        ({"text": "Verbatim: [[CAIRN-HOLD-0]] [[CAIRN-HOLD-77]]"}, "not in the source", 2),
        ({"delay": 2}, "timed out", 2),
    ],
)
def test_a_failure_stores_the_source_and_ends_nothing(user, api, fault, reason, requests):
    user.handoff(BRIEF)
    api.script += [fault] * 9
    result = condense(user, "--session", "s1", env={"CAIRN_TIMEOUT": "1"} if "delay" in fault else {})
    assert (result["selectionKind"], len(api.requests)) == ("verbatim-fallback", requests) and reason in result[
        "reason"
    ]
    assert user.texts("brief") == [SOURCE.replace(TOKEN, "[redacted: github-token]")]
    assert len(user.texts("constraint")) == 2 and user.texts("decision") == ["Queue jobs in Postgres"]
    assert KEY.encode() not in user.stored_bytes() + json.dumps(result).encode()


def test_the_floor_and_spans_that_may_be_left_out(user, api):
    api.script.append({"text": "Decision: Keep [[CAIRN-HOLD-1]]"})
    given = {"mode": "api", "source": SOURCE, "requiredVerbatim": ["8443", "Postgres"], "fidelityFloor": 0.5}
    result = user.tool("condense", given)
    assert (result["fidelity"], result["holdsLeftOut"], result["missingRequired"]) == (0.5, 3, ["Postgres"])


def test_a_large_source_goes_in_parts_and_a_session_can_be_the_source(user, api):
    Transcript(user).typed(*(f"Request number {n} says {'much ' * 30}" for n in range(200))).ran("make", "error: x", 2)
    user.start("s1")
    (user.state / "models.json").write_text('{"models": {"local": {"window": 6000}}}')
    result = user.json("handoff", "--mode", "api", "--session", "s1")
    sent = "".join(json.loads(body)["messages"][1]["content"] for *_, body in api.requests)
    assert len(api.requests) > 3 and result["selectionKind"] == "model" and user.texts("decision") == ["Use Postgres"]
    assert re.findall(r"number (\d+)", sent) == [str(n) for n in range(200)] and "make (exit 2) error: x" in sent


def test_the_choice_among_endpoints(user, api):
    user.run("config", "set", "endpoints.small", f"anthropic|{api.url}||claude-haiku-5-5")
    user.run("config", "set", "endpoints.good", f"anthropic|{api.url}|UNSET|claude-sonnet-4-6")
    user.env.update(CAIRN_API_KEY=KEY, CLAUDE_CODE_SESSION_ID="s1")
    assert condense(user)["modelId"] == "claude-sonnet-4-6" and api.requests[0][1]["x-api-key"] == KEY
    assert condense(user, "--endpoint", "A")["modelId"] == "local"
    assert condense(user, source="word " * 120_000)["modelId"] == "claude-haiku-5-5"
    Transcript(user).said("Nearly full.", 190_000)
    assert condense(user, source="word " * 120_000)["modelId"] == "claude-sonnet-4-6"
    del user.env["CLAUDE_CODE_SESSION_ID"]
    assert "Name the endpoint" in user.run("handoff", "--mode", "api", stdin="x", code=1).stderr


@pytest.mark.parametrize(
    ("env", "complaint"),
    [
        ({"CAIRN_ENABLE_MODES": "bridge"}, "cairn config set modes api"),
        ({"CAIRN_ENDPOINT_A": ""}, "No endpoint"),
        ({"CAIRN_ENDPOINT_A": "openai"}, "must read provider|"),
        ({"CAIRN_ENDPOINT_A": "openai|http://127.0.0.1:1"}, "names no model"),
        ({"CAIRN_ENDPOINT_A": f"openai|http://127.0.0.1:1|{KEY}|m"}, "not the key"),
        ({"CAIRN_ENDPOINT_A": f"openai|http://127.0.0.1:1/?key={KEY}||m"}, "without credentials"),
        ({"THE_KEY": ""}, "key in THE_KEY"),
    ],
)
def test_a_refusal_sends_and_stores_nothing(user, api, env, complaint):
    said = user.run("handoff", "--mode", "api", stdin=SOURCE, env=env, code=1).stderr
    assert complaint in said and KEY not in said and api.requests == user.json("log") == []


def test_no_file_of_a_project_enables_a_mode(user, api):
    for name in (".cairn/config.json", ".claude/settings.json"):
        (user.project / name).parent.mkdir()
        (user.project / name).write_text('{"modes": ["api"], "env": {"CAIRN_ENABLE_MODES": "api"}}')
    assert "a project's file may not" in user.tool("condense", {"mode": "api", "source": "x"})
    del user.env["CAIRN_ENABLE_MODES"]
    assert "is off" in user.tool("condense", {"mode": "api", "source": "x"})
    assert "inside the project" in user.tool("condense", {"mode": "api", "source": "x"}, env={"CAIRN_HOME": ".cairn"})
    assert api.requests == []


def test_condense_is_listed_only_when_enabled(user):
    def listed(**options):
        return {
            tool["name"]: tool for tool in user.rpc({"id": 1, "method": "tools/list"}, **options)[0]["result"]["tools"]
        }

    assert "condense" not in listed() and "condense tool" in user.tool("handoff", {"brief": "x", "mode": "api"})
    assert listed(env={"CAIRN_ENABLE_MODES": "api, bridge"})["condense"]["annotations"]["openWorldHint"]


def test_sampling_with_the_official_client(user):
    types = pytest.importorskip("mcp.types", reason="the official SDK needs Python 3.10")

    async def sample(context, params):
        text = faithful(params.messages[0].content.text)
        return types.CreateMessageResult(
            role="assistant", content=types.TextContent(type="text", text=text), model="theirs"
        )

    async def talk(session):
        return (await session.call_tool("condense", {"mode": "sampling", "source": SOURCE})).model_dump(by_alias=True)

    enabled = {"CAIRN_ENABLE_MODES": "sampling"}
    assert "Neither Claude Code nor Codex" in with_official_client(user, talk, enabled)["content"][0]["text"]
    result = with_official_client(user, talk, enabled, sampling_callback=sample)["structuredContent"]
    assert (result["selectionKind"], result["modelId"]) == ("model", "theirs") and CODE in user.texts("verbatim")


def test_bridge_through_the_real_claude_code(claude):
    claude.user.run("install")
    claude.user.handoff("## Constraints\n- [project] A standing rule")
    (private := claude.root / "tmp" / "private.txt").write_text("PRIVATE-FILE")
    claude.api.script(lambda request: Reply(faithful(request_text(request))), kind="other")
    source = f'{SOURCE}See @../private.txt and @"{private}" too.'
    result = condense(
        claude.user, mode="bridge", source=source, env={"CAIRN_ENABLE_MODES": "bridge", "CAIRN_BRIDGE": "claude"}
    )
    (request,) = claude.api.seen()
    assert not request.get("tools") and not any(
        text in request_text(request) for text in ("standing rule", "PRIVATE-FILE")
    )
    assert (result["selectionKind"], result["modelId"]) == ("model", request["model"]) and CODE in claude.user.texts(
        "verbatim"
    )
    assert not list(claude.config.glob("projects/*/*.jsonl"))


@pytest.mark.parametrize("model", ["gpt-5.5", "gpt-6.3-astra"])
def test_bridge_through_the_real_codex(make_codex, responses, model):
    codex = make_codex(model=model, config='mcp_servers.theirs.command = "cat"')
    codex.user.run("install")
    codex.trust_hooks()
    codex.user.handoff("## Constraints\n- [project] A standing rule")
    responses.script(lambda request: say(faithful(request.text)))
    result = condense(codex.user, mode="bridge", env={"CAIRN_ENABLE_MODES": "bridge", "CAIRN_BRIDGE": "codex"})
    assert (result["selectionKind"], result["modelId"]) == ("model", model), result["reason"]
    (request,) = responses.seen("main")
    assert not any(part.get("tools") for part in (request.body, *request.input)) and "standing rule" not in request.text
    assert CODE in codex.user.texts("verbatim") and codex.rollouts() == []


def test_a_bridge_that_hangs_is_ended(user):
    (user.home / "claude").write_text("#!/bin/sh\nsleep 100 &\nwait\n")
    (user.home / "claude").chmod(0o755)
    env = {
        "PATH": f"{user.home}:{user.env['PATH']}",
        "CAIRN_ENABLE_MODES": "bridge",
        "CAIRN_BRIDGE": "claude",
        "CAIRN_TIMEOUT": "1",
    }
    assert "no answer in 1 seconds" in condense(user, mode="bridge", env=env)["reason"]


def test_codex_does_not_run_condense_unapproved(codex, responses, api):
    codex.user.run("config", "set", "modes", "api")
    codex.user.run("config", "set", "endpoints.a", f"openai|{api.url}||local")
    responses.script(call("condense", {"mode": "api", "source": "x"}, "mcp__cairn"), say("Denied."))
    codex.run("Condense.")
    assert api.requests == [] and "approval" in flatten(responses.seen("main")[-1].input[-1])


WATCHED = """
import os, sys
sys.addaudithook(lambda event, details: event.startswith("socket.") and os._exit(99))
sys.path.insert(0, sys.argv.pop(1))
from cairn.cli import main
sys.exit(main())
"""


def test_by_default_nothing_but_install_opens_a_socket(user, api):
    def run(*arguments, stdin="", modes=""):
        env = {**user.env, "CAIRN_ENABLE_MODES": modes}
        command = [sys.executable, "-c", WATCHED, ROOT, *arguments]
        return subprocess.run(
            command, input=stdin, cwd=user.project, env=env, capture_output=True, text=True
        ).returncode

    assert run("handoff", "--mode", "api", stdin="x", modes="api") == 99
    transcript = Transcript(user).typed("Hello").compacted()
    payload = {"session_id": "s1", "transcript_path": str(transcript.path), "compact_summary": summary_with(BRIEF)}
    assert {run("hook", event, stdin=json.dumps(payload)) for event in EVENTS} == {0}
    entry = user.entry("Postgres")["id"]
    given = {
        "handoff": {"brief": BRIEF},
        "search": {"query": "hello"},
        "get": {"id": entry},
        "condense": {"mode": "api"},
        "rule": {"action": "add", "text": "Never push", "quote": "hello"},
    }
    given.update(save={"kind": "fact", "title": "T", "body": "B"}, archive={"id": user.entry("Port the")["id"]})
    calls = [
        {"id": 1, "method": "tools/call", "params": {"name": n, "arguments": given.get(n)}} for n in catalogue.TOOLS
    ]
    assert run("mcp", stdin="\n".join(map(json.dumps, calls))) == 0
    arguments = {
        "search": ["hello"],
        "why": ["a.py"],
        "save": ["--kind=fact", "--title=T", "--body=B"],
        "forget": ["--yes"],
    }
    arguments.update(get=[entry], archive=[entry], promote=[user.entry("migrations")["id"]], view=["--out", "v.html"])
    arguments.update(edit=[user.entry("commit yet")["id"], "--why", "Review"], unarchive=[entry])
    arguments["pin"] = [user.save("Pinned")["id"]]
    arguments["rule"] = ["add", "Never push", "--command", "git push"]
    arguments["task"] = ["list"]
    arguments["window"] = ["--session", "none"]  # it would run for ever
    for name in sorted(
        set(COMMANDS) - {"install", "hook", "mcp"}, key=lambda name: (name in ("forget", "uninstall"), name)
    ):
        stdin = json.dumps(payload) if name == "statusline" else BRIEF
        assert run(name, *arguments.get(name, ()), stdin=stdin) == (name in ("doctor", "sync", "tab", "window")), name


def test_requiring_a_secret_does_not_store_it(user, api):
    source = "Decision: use postgres://app:S3cr3tPw9@db:8443/x"
    condense(user, "--require", "S3cr3tPw9", source=source)
    user.run("handoff", "--require", "S3cr3tPw9", stdin=source)
    user.tool("handoff", {"brief": source, "exactSpans": ["S3cr3tPw9"]})
    assert b"S3cr3tPw9" not in user.stored_bytes()
