"""The tools, called as Cairn 1.4's were."""

import json

import pytest

from tests.commands.test_condense import SOURCE, api  # noqa: F401
from tests.server.test_mcp_stuck import NOTE
from tests.support import old_ledger

CALL = {
    "brief": "## Next steps\n- Ship it",
    "source": SOURCE,
    "host": {"modelId": "claude-opus-4-8", "provider": "anthropic"},
    "sourceZone": "yellow",
    "mode": "account",
    "who": "agent",
    "fidelityFloor": 0.9,
    "exactSpans": [],
    "requiredVerbatim": ["8443"],
    "decisions": [{"decisionId": "d1", "decision": "Use Redis", "rationale": "fast", "alternatives": ["SQS"], "status": "accepted"}],
    "evidence": [{"claim": "It is fast", "sourceRef": "bench.log", "type": "file", "verbatim": "2 ms"}],
    "expectedBriefTokens": 2000,
    "estInputTokens": 0,
    "endpointKey": "a",
}  # fmt: skip


def decide(user, *decisions):
    return user.tool("handoff", {"brief": CALL["brief"], "decisions": list(decisions)})


def logged(user):
    rows = user.tool("decision_log", {"view": "all"})["decisions"]
    return {row["decision"]: row for row in rows if row["kind"] == "decision"}


def test_every_argument_is_taken_and_no_model_is_asked(user, api):  # noqa: F811
    result = user.tool("handoff", CALL)
    assert (result["egress"], result["validation"], api.requests) == (False, "valid", [])
    assert "not the source" in result["warnings"][0] and user.texts("decision") == ["Use Redis"]


def test_an_enabled_mode_condenses_the_source(user, api):  # noqa: F811
    result = user.tool("handoff", {**CALL, "mode": "api"})
    assert (result["mode"], result["egress"], result["selectionKind"]) == ("api", True, "model")
    assert sorted(user.texts("decision")) == ["Use Postgres", "Use Redis"] and user.texts("evidence") == ["It is fast"]
    ((*_, sent),) = api.requests
    assert "We chose Postgres" in sent and "Redis" not in sent


def test_a_mode_that_is_off_sends_and_stores_nothing(user, api):  # noqa: F811
    assert "is off" in user.tool("handoff", {**CALL, "mode": "api"}, env={"CAIRN_ENABLE_MODES": "bridge"})
    assert api.requests == [] and user.json("log") == []


@pytest.mark.parametrize(("client", "sends"), [("claude-code", False), ("codex-mcp-client", False), ("other", True)])
def test_handoff_sends_only_where_it_is_declared_to(user, api, client, sends):  # noqa: F811
    """The hosts run it without asking their user."""
    (answer,) = user.rpc({"id": 1, "method": "tools/list"}, client=client)
    assert answer["result"]["tools"][0]["annotations"]["openWorldHint"] == sends
    said = user.tool("handoff", {**CALL, "mode": "api"}, client=client)
    assert (bool(api.requests), "condense tool" in said) == (sends, not sends)


def test_a_decision_is_superseded_by_the_id_that_its_caller_gave_it(user):
    decide(user, {"decisionId": "d1", "decision": "Use Redis"})
    decide(
        user,
        {"decisionId": "d2", "decision": "Use SQS", "supersedes": "d1"},
        {"decision": "Use Kafka", "supersedes": "d2"},
    )
    rows = logged(user)
    assert [text for text, row in rows.items() if row["status"] == "accepted"] == ["Use Kafka"]
    assert rows["Use Redis"]["supersededBy"] == rows["Use SQS"]["id"]
    assert rows["Use SQS"]["supersededBy"] == rows["Use Kafka"]["id"]
    assert "no entry d9" in decide(user, {"decision": "Use NATS", "supersedes": "d9"})


def test_a_superseded_decision_is_only_history(user):
    decide(user, {"decision": "Use Redis", "status": "superseded"}, {"decision": "Use SQS"})
    assert {text: row["status"] for text, row in logged(user).items()} == {
        "Use Redis": "superseded",
        "Use SQS": "accepted",
    }
    injection = user.start("s2")
    assert "Use SQS" in injection and "Use Redis" not in injection


OLD = {"decisionId": "x1", "decision": "Use Postgres", "rationale": "cheap", "status": "superseded"}
NEW = {"decisionId": "x2", "decision": "Use Postgres", "rationale": "safe", "status": "proposed", "supersedes": "x1"}
BETWEEN = {"decisionId": "y", "decision": "Use Redis", "supersedes": "x1"}


@pytest.mark.parametrize(
    "decisions",
    [[OLD, NEW], [NEW, OLD], [{**OLD, "status": "accepted"}, BETWEEN, {**NEW, "supersedes": "y"}]],
    ids=["after", "before", "there and back"],
)
def test_a_standing_decision_wins_over_a_superseded_one_in_the_same_words(user, decisions):
    decide(user, *decisions)
    row = logged(user)["Use Postgres"]
    assert (row["status"], row["rationale"], user.texts("decision")) == ("proposed", "safe", ["Use Postgres"])
    decide(user, {"decision": "Use SQS", "supersedes": "x2"})
    assert user.texts("decision") == ["Use SQS"]


@pytest.mark.parametrize("mode", ["account", "api"])
def test_the_brief_wins_over_a_superseded_decision_in_the_same_words(user, api, mode):  # noqa: F811
    decisions = [OLD, {"decision": "Use Redis", "status": "superseded"}]
    user.tool("handoff", {"brief": "## Decisions\n- Use Postgres", "decisions": decisions, "mode": mode})
    assert user.texts("decision") == ["Use Postgres"]


def test_the_brief_wins_where_it_restates_the_entry_by_its_id(user):
    decide(user, {"decision": "Use Postgres"})
    brief = f"## Decisions\n- [{logged(user)['Use Postgres']['id']}] Still Postgres"
    user.tool("handoff", {"brief": brief, "decisions": [OLD]})
    assert user.texts("decision") == ["Use Postgres"]


def test_a_decision_is_superseded_by_its_id_in_an_imported_ledger(user):
    old_ledger.write(user.home / "old.sqlite")
    user.run("import", user.home / "old.sqlite")
    decide(user, {"decision": "Use SQS", "supersedes": "d2"})
    rows = logged(user)
    assert rows["Queue jobs in Postgres"]["supersededBy"] == rows["Use SQS"]["id"]


@pytest.mark.parametrize(
    ("provider", "host", "models"),
    [
        ("openai", {"modelId": "gpt-5.5", "provider": "openai"}, ["gpt-5.5"]),
        ("openai", {"modelId": "unheard-of", "provider": "OpenAI"}, ["unheard-of"]),
        ("anthropic", {"modelId": "claude-opus-4-8[1m]"}, ["claude-opus-4-8"]),
        ("openai", {"modelId": "claude-opus-4-8", "provider": "anthropic"}, []),
        ("openai", {"modelId": "unheard-of", "provider": "gemini"}, []),
        ("openai", {"provider": "openai"}, []),
    ],
)
def test_an_endpoint_without_a_model_uses_the_callers_of_the_same_provider(user, api, provider, host, models):  # noqa: F811
    user.env["CAIRN_ENDPOINT_A"] = f"{provider}|{api.url}"
    result = user.tool("handoff", {**CALL, "mode": "api", "host": host})
    assert [json.loads(body)["model"] for *_, body in api.requests] == models
    assert ("names no model" in result) == (not models)


@pytest.mark.parametrize(
    ("given", "limits"),
    [
        ({"surfaceCap": 200_000}, (80_000, 140_000)),
        ({"surfaceCap": 200_000, "noiseFactor": 1}, (40_000, 70_000)),
        ({"surfaceCap": 1001}, (401, 701)),
        ({}, (None, None)),
    ],
)
def test_the_zones_limits_in_tokens(user, given, limits):
    result = user.tool("context_status", {"usedTokens": 1, **given})
    assert (result["greenUntilTokens"], result["yellowUntilTokens"]) == limits


def test_save_takes_keywords(user):
    assert user.tool("save", {**NOTE, "keywords": ["socket", "firewall"]})["created"]
    assert [hit["title"] for hit in user.tool("search", {"query": "firewall"})["hits"]] == ["Ports"]
    assert "keywords must be of type array" in user.tool("save", {**NOTE, "keywords": "socket"})
