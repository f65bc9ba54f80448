"""What providers and local servers do at their limits, played by a server on loopback."""

import json
import random
import re
from email.message import Message

import pytest

from tests.commands import test_condense
from tests.commands.test_condense import KEY, condense
from tests.support.mcp_client import Client
from tests.support.transcripts import Transcript

api = test_condense.api
NOW = {"Retry-After": "0"}
LONG = "".join(f"Line {n} says that the queue stays in the old database.\n" for n in range(900))  # 50 kB


def bodies(api):
    return [json.loads(body) for *_, body in api.requests]


def caps(api):
    return [int(re.search(r'"max\w*okens": (\d+)', body)[1]) for *_, body in api.requests]


def failing(status, body, headers=NOW):
    return {"status": status, "raw": json.dumps(body), "headers": headers}


@pytest.mark.parametrize(
    ("provider", "model", "expected"),
    [
        ("anthropic", "claude-opus-5-5", [32_000, 64_000]),
        ("anthropic", "claude-haiku-4-5", [32_000, 32_000]),
        ("openai", "gpt-5.5", [32_000, 64_000]),
        ("gemini", "gemini-2.5-pro", [32_000, 64_000]),
        ("openai", "local", [8000, 31_498]),
    ],
)
def test_the_cap_has_room_for_reasoning_and_rises_within_the_models_limits(user, api, provider, model, expected):
    user.env["CAIRN_ENDPOINT_A"] = f"{provider}|{api.url}||{model}"
    api.script.append({"cut": True})
    assert condense(user, source="Hello")["selectionKind"] == "model"
    assert caps(api) == expected


def test_a_cap_that_the_server_refuses_is_taken_back(user, api):
    api.script += [{"cut": True}, failing(400, {"error": {"message": "max_tokens must be at most 8192"}})]
    assert condense(user, source="Hello")["selectionKind"] == "model"
    assert caps(api) == [8000, 31_498, 8000]


TOO_LARGE = "Request too large for gpt-5.5 on tokens per min (TPM): Limit 30000, Requested 32150."


@pytest.mark.parametrize(
    ("status", "message", "expected"),
    [
        (429, TOO_LARGE, [32_000, 8000]),
        (400, "Output limit of 16384 exceeded", [32_000, 8000]),
        (413, "", [32_000, 8000]),
        (422, "Input should be at most 16384", [32_000, 8000]),
        (402, "You can afford only 9000 tokens", [32_000, 8000]),
        (429, "Rate limit reached on tokens per min", [32_000] * 3 + [8000] * 3),
        (429, "Rate limit reached on requests per min", [32_000] * 3),
        (401, "Invalid token", [32_000]),
        (400, "API key not valid", [32_000]),
    ],
)
def test_a_refusal_that_may_concern_the_cap_lowers_it_once(user, api, status, message, expected):
    user.env["CAIRN_ENDPOINT_A"] = f"openai|{api.url}||gpt-5.5"
    api.script += [failing(status, {"error": {"message": message}})] * 9
    assert message in condense(user, source="Hello")["reason"]
    assert caps(api) == expected


def test_a_refused_cap_is_not_asked_for_again_after_a_cut_or_for_the_next_part(user, api):
    user.env["CAIRN_ENDPOINT_A"] = f"openai|{api.url}||gpt-5.5"
    user.state.mkdir()
    (user.state / "models.json").write_text('{"models": {"gpt-5.5": {"window": 32000}}}')
    api.script += [failing(429, {"error": {"message": TOO_LARGE}}), {"cut": True}]
    assert condense(user, source=LONG * 2)["selectionKind"] == "model"
    refused, *later = caps(api)
    assert refused > 8000 and later == [8000] * 3


@pytest.mark.parametrize(
    ("provider", "usage"),
    [
        ("openai", {"usage": {"prompt_tokens": 4096}}),
        ("openai", {"usage": {"prompt_tokens": 2050}}),
        ("anthropic", {"usage": {"input_tokens": 4096}}),
        ("gemini", {"usageMetadata": {"promptTokenCount": 4096}}),
    ],
)
def test_an_answer_to_a_cut_prompt_is_discarded_for_parts_that_fit(user, api, provider, usage):
    user.env["CAIRN_ENDPOINT_A"] = f"{provider}|{api.url}||local"
    api.script.append({"beside": usage, "text": "Decision: From the tail alone"})
    result = condense(user, source=LONG)
    assert result["selectionKind"] == "model" and "The server read only" in result["reason"]
    assert user.texts("decision") == ["Use Postgres"]
    again = [body for *_, body in api.requests[1:]]
    assert max(map(len, again)) < 8000
    assert re.findall(r"Line (\d+)", "".join(again)) == [str(n) for n in range(900)]


def test_a_prompt_that_is_cut_again_stores_the_source(user, api):
    api.script += [{"beside": {"usage": {"prompt_tokens": count}}} for count in (4096, 300)]
    result = condense(user, source=LONG)
    assert (result["selectionKind"], len(api.requests)) == ("verbatim-fallback", 2)
    assert "only 300 tokens" in result["reason"]


@pytest.mark.parametrize(
    ("provider", "source", "usage"),
    [
        ("openai", LONG, {"prompt_tokens": 12_000}),
        ("openai", LONG, {"prompt_tokens": 0}),
        ("openai", f"a{' ' * 60}{'-' * 60}\n" * 400, {"prompt_tokens": 1700}),
        ("anthropic", LONG, {"input_tokens": 1000, "cache_read_input_tokens": 11_000}),
    ],
    ids=["whole", "uncounted", "padding", "cached"],
)
def test_a_whole_prompt_is_not_taken_for_a_cut_one(user, api, provider, source, usage):
    user.env["CAIRN_ENDPOINT_A"] = f"{provider}|{api.url}||local"
    api.script.append({"beside": {"usage": usage}})
    assert (condense(user, source=source)["selectionKind"], len(api.requests)) == ("model", 1)


BROKEN_OFF = {"message": {"content": "Decision: Half"}, "finish_reason": "error", "error": {"message": "Lost"}}


@pytest.mark.parametrize(
    ("fault", "reason", "requests"),
    [
        (failing(503, {}, {**NOW, "x-should-retry": "false"}), "HTTP 503", 1),
        (failing(403, {}, {**NOW, "x-should-retry": "true"}), "HTTP 403", 3),
        (failing(429, {}, {"retry-after-ms": "1", "Retry-After": "3600"}), "HTTP 429", 3),
        (failing(429, {}, {"retry-after-ms": "31000"}), "HTTP 429", 1),
        (failing(429, [{"error": {"message": "Slow", "details": [{"retryDelay": "50s"}]}}], {}), "HTTP 429: Slow", 1),
        (failing(400, [{"error": {"code": 400, "message": "No such field"}}]), "HTTP 400: No such field", 1),
        (failing(400, {"errors": [{"message": "One"}, {"message": "Two"}]}), "HTTP 400: One; Two", 1),
        (failing(422, {"detail": [{"msg": "Field required"}]}), "HTTP 422: Field required", 1),
        (failing(400, {"object": "error", "message": "Too many tokens"}), "HTTP 400: Too many tokens", 1),
        (failing(200, {"error": {"code": 401, "message": f"Bad {KEY}"}}), "HTTP 200: Bad [redacted: api-key]", 1),
        (failing(200, {"error": {"code": 502, "message": "Down"}}), "HTTP 200: Down", 3),
        (failing(200, {"error": "Not loaded"}), "HTTP 200: Not loaded", 3),
        (failing(200, {"choices": [BROKEN_OFF]}), "HTTP 200: Lost", 3),
    ],
)
def test_an_error_keeps_its_message_and_is_retried_as_told(user, api, fault, reason, requests):
    api.script += [fault] * 9
    result = condense(user)
    assert (result["selectionKind"], result["reason"], len(api.requests)) == ("verbatim-fallback", reason, requests)


def test_an_answer_beside_a_message_is_no_error(user, api):
    api.script.append({"beside": {"error": None, "message": "success"}})
    assert (condense(user)["selectionKind"], len(api.requests)) == ("model", 1)


def test_any_response_can_be_read():
    from cairn.extras.condense.writers.response import Response

    chance = random.Random(1)
    keys = ["error", "errors", "message", "detail", "details", "retryDelay", "code", "choices"]
    texts = ["", "nan", "-1", "1e999", "2s", "token", "Wed, 21 Oct 99999 07:28:00 GMT", "Wed, 21 Oct 2015 07:28:00 GMT"]

    def value(depth):
        kind = chance.randrange(4) if depth else 0
        if kind == 0:
            return chance.choice([None, True, 429, -1.5, *texts])
        if kind == 1:
            return [value(depth - 1) for _ in range(chance.randrange(3))]
        return {key: value(depth - 1) for key in chance.sample(keys, 3)}

    for _ in range(1000):
        headers = Message()
        headers[chance.choice(["retry-after", "retry-after-ms"])] = chance.choice(texts)
        status = chance.choice([200, 400, 503])
        response = Response(status, headers, json.dumps(value(4)).encode())
        assert response.wait(default=1) >= 0
        assert status == 200 or not response.succeeded()
        assert status == 200 or response.may_be_retried() == (status == 503)
        assert str(response.error()).startswith(f"HTTP {status}")


@pytest.mark.parametrize("model", ["gemini-2.5-pro", "models/gemini-3.8-flash"])
def test_gemini_takes_800_kb_in_one_call(user, api, model):
    user.env["CAIRN_ENDPOINT_A"] = f"gemini|{api.url}||{model}"
    assert (condense(user, source=LONG * 16)["selectionKind"], len(api.requests)) == ("model", 1)


@pytest.mark.parametrize("code", [-1, -32603])
def test_a_rejected_sampling_request_is_not_sent_again(user, code):
    with Client(user, env={"CAIRN_ENABLE_MODES": "sampling"}, capabilities={"sampling": {}}) as client:
        call = client.call("condense", {"mode": "sampling", "source": "We chose SQS."})
        client.send(id=client.question()["id"], error={"code": code, "message": "The user said no"})
        result = client.content(call)  # a second request would go unanswered
    assert (result["selectionKind"], result["reason"]) == ("verbatim-fallback", "The user said no")


@pytest.mark.parametrize("ending", ["", "|THE_KEY", "|THE_KEY|"])
def test_an_endpoint_without_a_model_uses_the_sessions(user, api, ending):
    user.run("config", "set", "endpoints.b", f"anthropic|{api.url}{ending}")
    user.env["CLAUDE_CODE_SESSION_ID"] = "s1"
    Transcript(user).said("Hello.", model="claude-sonnet-4-5-20250929")
    assert condense(user)["modelId"] == bodies(api)[0]["model"] == "claude-sonnet-4-5-20250929"


def test_the_sessions_model_is_not_asked_of_another_provider(user, api):
    user.env.update(CLAUDE_CODE_SESSION_ID="s1", CAIRN_ENDPOINT_A=f"openai|{api.url}")
    Transcript(user).said("Hello.")
    assert (
        "endpoint a names no model" in user.run("handoff", "--mode", "api", "--source", "-", stdin="x", code=1).stderr
    )
    assert api.requests == []
