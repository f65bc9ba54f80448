import asyncio
import json
import os
import subprocess
import sys
import time

import pytest

from cairn.base.brief import KINDS
from tests.support.transcripts import Rollout, Transcript
from tests.support.user import BRIEF, CODE, LAUNCHER


def with_official_client(user, talk, env=None, **options):
    mcp = pytest.importorskip("mcp", reason="the official SDK needs Python 3.10")

    async def run():
        server = mcp.StdioServerParameters(
            command=str(LAUNCHER), args=["mcp"], env={**user.env, **(env or {})}, cwd=str(user.project)
        )
        async with mcp.stdio_client(server) as streams, mcp.ClientSession(*streams, **options) as session:
            await session.initialize()
            return await talk(session)

    return asyncio.run(run())


def test_the_official_client_lists_and_calls_every_tool(user):
    """The client checks each result against the tool's output schema."""
    user.handoff("## Decisions\n- An old one", "old")
    old = {"id": user.entry("An old one")["id"]}
    calls = {"handoff": {"brief": BRIEF}, "search": {"query": "postgres"}, "get": old, "archive": old}
    calls["save"] = {"kind": "fact", "title": "T", "body": "B"}
    calls["decide"] = {"text": "Use cents"}
    calls["rule"] = calls["task"] = {"action": "list"}

    async def talk(session):
        tools = (await session.list_tools()).tools
        return {
            t.name: (await session.call_tool(t.name, calls.get(t.name, {}))).model_dump(by_alias=True) for t in tools
        }

    results = with_official_client(user, talk)
    assert [name for name, result in results.items() if result["isError"]] == []
    assert CODE in results["resume"]["structuredContent"]["text"]
    assert results["context_status"]["structuredContent"]["zone"] == "unknown"


def test_handoff_with_every_argument(user):
    user.handoff("## Decisions\n- Use Redis", "old")
    result = user.tool(
        "handoff",
        {
            "brief": {**{bucket: [] for bucket in KINDS}, "verbatim": ["PORT=8080"]},
            "requiredVerbatim": ["PORT=8080", "TTL=45"],
            "decisions": [{"decision": "Use SQS", "rationale": "managed", "supersedes": user.entry("Redis")["id"]}],
            "evidence": [{"claim": "It lost jobs", "sourceRef": "drill.log", "type": "file", "verbatim": "lost=17"}],
            "who": "agent",
            "sourceZone": "red",
        },
    )
    wanted = {"missingRequired": ["TTL=45"], "decisionsStored": 1, "evidenceStored": 1, "verbatimHolds": 2}
    assert result.items() >= {**wanted, "mode": "account", "egress": False}.items()
    assert user.texts("verbatim") == ["PORT=8080", "TTL=45"]
    brief, decision = user.tool("decision_log", {"withEvidence": True})["decisions"]
    assert (brief["id"], brief["who"], decision["rationale"]) == (result["storedDecisionId"], "agent", "managed")
    assert decision["evidence"][0]["verbatim"] == "lost=17"
    assert [row["decision"] for row in user.tool("decision_log", {"status": "superseded"})["decisions"]] == [
        "Use Redis"
    ]
    assert user.tool("decision_log", {"view": "all", "since": decision["ts"], "until": decision["ts"]})["count"] == 2
    assert user.tool("decision_log", {"until": "2020-01-01"})["count"] == 0


def test_prose_from_an_agent_is_kept_with_a_warning(user):
    assert "plain summary" in user.tool("handoff", {"brief": "Use SQLite."})["warnings"][0]
    assert "Use SQLite." in user.start("s2")


def test_long_results_are_paged(user):
    user.handoff("## Decisions\n" + "".join(f"- Größe {n} {'x' * 100}\n" for n in range(400)))
    for tool, key, whole in (
        ("decision_log", "decisions", 401),
        ("resume", "text", len(user.run("resume").stdout) - 1),
    ):
        pages = [user.tool(tool)]
        while pages[-1]["nextCursor"]:
            pages.append(user.tool(tool, {"cursor": pages[-1]["nextCursor"]}))
        assert len(pages) > 1 and sum(len(page[key]) for page in pages) == whole


@pytest.mark.parametrize(
    ("given", "colour", "window"),
    [
        ({"usedTokens": 79_999, "surfaceCap": 200_000}, "green", 200_000),
        ({"usedTokens": 80_000, "host": {"modelId": "claude-haiku-4-5-20251001"}}, "yellow", 200_000),
        ({"usedTokens": 70_000, "surfaceCap": 200_000, "userOverride": 100_000}, "red", 100_000),
        ({"usedTokens": 70_000, "surfaceCap": 200_000, "noiseFactor": 1}, "red", 200_000),
        ({"usedTokens": 1, "host": {"modelId": "unheard-of"}}, "unknown", None),
    ],
)
def test_context_status_from_arguments(user, given, colour, window):
    result = user.tool("context_status", given)
    assert (result["zone"], result["window"]) == (colour, window)


def test_context_status_measures_the_calling_session(user):
    transcript = Transcript(user).said("Hi", 100_000, "new-model")
    user.start("s1")
    context = {"used_percentage": 25, "total_input_tokens": 100_000, "context_window_size": 1_000_000}
    user.run(
        "statusline", stdin=json.dumps({"session_id": "s1", "model": {"id": "new-model"}, "context_window": context})
    )
    result = user.tool("context_status", {"session_id": "s1"})
    assert (result["window"], result["usedPct"]) == (400_000, 0.25)
    transcript.compacted()
    assert user.tool("context_status", {"session_id": "s1"})["zone"] == "unknown"
    Rollout(user).counted(150_000)
    assert user.tool("context_status", meta={"sessionId": "c1"})["usedPct"] == 0.75
    assert user.tool("host_status", meta={"sessionId": "c1"})["activeModel"] == "gpt-5.5"


@pytest.mark.parametrize(
    ("tool", "given", "remedy"),
    [
        ("handoff", {}, "handoff needs brief"),
        ("handoff", {"brief": 5}, "must be of type string | object"),
        ("handoff", {"brief": {"decisions": []}}, "'evidence' is a required"),
        (
            "handoff",
            {"brief": "x", "evidence": [{"claim": "c", "type": "web"}]},
            "evidence[0].type must be one of: msg",
        ),
        ("context_status", {"usedTokens": -1}, "from 0 to"),
        ("context_status", {"noiseFactor": 2}, "from 0 to 1"),
        ("context_status", {"usedTokens": True}, "type integer"),
        ("decision_log", {"since": "yesterday"}, "like 2026-01-31"),
        ("resume", {"brief": "x"}, "It takes: id, cursor"),
    ],
)
def test_a_bad_call_says_how_to_fix_it(user, tool, given, remedy):
    assert remedy in user.tool(tool, given)


def test_a_call_acts_on_its_sessions_project(user):
    other = user.repository("Zoë's other")
    user.tool("handoff", {"brief": "Decision: A"}, {"codex/sandbox-state-meta": {"sandboxCwd": other.as_uri()}})
    user.start("live", cwd=other)
    user.tool("handoff", {"brief": "Decision: B", "session_id": "live"}, env={"CLAUDE_CODE_SESSION_ID": "stale"})
    assert user.json("log") == [] and user.json("log", cwd=other)[-1]["session"] == "live"
    assert user.texts("decision", cwd=other) == ["A", "B"]


def test_protocol_errors_do_not_end_the_server(user):
    answers = user.rpc(
        "{broken", "[]", "", "[" * 100_000, {"method": "notifications/x"}, {"id": "a", "method": "server/discover"},
        {"id": 2, "method": "tools/call", "params": {"name": "nope"}}, {"id": 3}, {"id": 0, "method": "ping"},
    )  # fmt: skip
    assert [answer.get("error", {}).get("code") for answer in answers] == [
        -32700,
        -32600,
        -32700,
        -32601,
        -32602,
        -32600,
        None,
    ]


def test_the_server_ends_with_its_parent(user):
    reading, writing = os.pipe()  # held open here, so only the parent's end can stop the server
    parent = "import subprocess, sys; subprocess.Popen(sys.argv[1:]); sys.stdin.close(); import time; time.sleep(60)"
    with subprocess.Popen(
        [sys.executable, "-c", parent, LAUNCHER, "mcp"], stdin=reading, stdout=subprocess.PIPE, env=user.env
    ) as process:
        os.write(writing, b'{"id": 1, "method": "ping"}\n')
        assert b"result" in process.stdout.readline()
        process.kill()
        os.set_blocking(process.stdout.fileno(), False)
        deadline = time.monotonic() + 20
        while (rest := process.stdout.read()) is None and time.monotonic() < deadline:
            time.sleep(0.05)
    os.close(writing)
    os.close(reading)
    assert rest == b""
