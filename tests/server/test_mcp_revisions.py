"""Each revision of the protocol that the server names."""

import asyncio
import json

import pytest

from cairn.mcp import catalogue, revisions
from tests.commands.test_condense import SOURCE, faithful
from tests.server.test_mcp_stuck import NOTE
from tests.support.mcp_client import Client
from tests.support.user import BRIEF, CODE, LAUNCHER

PREFIX = "io.modelcontextprotocol/"
SAMPLING = {"CAIRN_ENABLE_MODES": "sampling"}
CONDENSE = {"name": "condense", "arguments": {"mode": "sampling", "source": "We chose SQS."}}
SAMPLED = {"role": "assistant", "content": {"type": "text", "text": "## Decisions\n- Use SQS"}, "model": "theirs"}


def meta(version="2026-07-28", client=None, **capabilities):
    found = {PREFIX + "protocolVersion": version, PREFIX + "clientCapabilities": capabilities}
    if client:
        found[PREFIX + "clientInfo"] = {"name": client, "version": "1"}
    return found


def exchange(user, *messages):
    """Without a handshake, unless it is among the messages."""
    lines = user.run("mcp", stdin="\n".join(map(json.dumps, messages))).stdout.splitlines()
    return [json.loads(line) for line in lines]


def request(request_id, method, **params):
    return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}


@pytest.mark.parametrize("revision", ["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"])
def test_the_official_client_speaks_each_revision(user, monkeypatch, revision):
    mcp = pytest.importorskip("mcp", reason="the official SDK needs Python 3.10")
    monkeypatch.setattr("mcp.client.session.LATEST_HANDSHAKE_VERSION", revision)
    asked = []

    async def sample(context, params):
        asked.append(params)
        text = faithful(params.messages[0].content.text) if len(asked) > 1 else "Not a brief."
        return mcp.types.CreateMessageResult(role="assistant", content={"type": "text", "text": text}, model="theirs")

    async def talk():
        env = {**user.env, **SAMPLING}
        server = mcp.StdioServerParameters(command=str(LAUNCHER), args=["mcp"], env=env, cwd=str(user.project))
        mode = "auto" if revision == revisions.STATELESS else "legacy"
        async with mcp.Client(mcp.stdio_client(server), mode=mode, sampling_callback=sample) as client:
            assert (client.protocol_version, client.server_info.name) == (revision, "cairn")
            assert "Cairn resume" in client.instructions
            assert [tool.name for tool in (await client.list_tools()).tools] == list(catalogue.TOOLS)
            assert (await client.call_tool("get", {"id": "nope"})).is_error
            assert not (await client.call_tool("handoff", {"brief": BRIEF})).is_error
            assert CODE in (await client.call_tool("resume", {})).structured_content["text"]
            return (await client.call_tool("condense", {"mode": "sampling", "source": SOURCE})).structured_content

    result = asyncio.run(talk())
    assert (result["selectionKind"], result["modelId"], len(asked)) == ("model", "theirs", 2)


def test_stateless_results_have_what_the_revision_requires(user):
    found, listed, called = exchange(
        user,
        request(1, "server/discover", _meta=meta()),
        request(2, "tools/list", _meta=meta()),
        request(3, "tools/call", name="context_status", _meta=meta()),
    )
    assert found["result"]["supportedVersions"] == [
        "2026-07-28",
        "2025-11-25",
        "2025-06-18",
        "2025-03-26",
        "2024-11-05",
    ]
    for answer in (found, listed, called):
        assert answer["result"]["resultType"] == "complete"
        assert answer["result"]["_meta"][PREFIX + "serverInfo"]["name"] == "cairn"
    for answer in (found, listed):
        assert (answer["result"]["ttlMs"], answer["result"]["cacheScope"]) == (0, "private")


def test_a_bad_envelope_is_refused(user):
    unknown, partial = exchange(
        user,
        request(1, "tools/list", _meta=meta("2099-01-01")),
        request(2, "tools/list", _meta={PREFIX + "protocolVersion": "2026-07-28"}),
    )
    assert (unknown["error"]["code"], partial["error"]["code"]) == (-32022, -32602)
    assert unknown["error"]["data"] == {"supported": list(revisions.SUPPORTED), "requested": "2099-01-01"}


def test_the_clients_name_tells_the_host_without_a_handshake(user):
    answers = exchange(
        user,
        request(0, "server/discover", _meta=meta(client="claude-code")),
        request(1, "tools/call", name="host_status", _meta=meta(client="codex-mcp-client")),
        request(2, "tools/call", name="host_status", _meta=meta()),
    )
    hosts = {answer["id"]: answer["result"]["structuredContent"]["activeHost"] for answer in answers[1:]}
    assert hosts == {1: "codex", 2: "claude"}


def test_a_stateless_call_goes_on_only_with_its_own_state_and_only_once(user):
    def call(**params):
        return client.request("tools/call", {**CONDENSE, "_meta": meta(sampling={}), **params})

    with Client(user, env=SAMPLING) as client:
        asking = client.result(call())
        state = asking["requestState"]
        reply = dict.fromkeys(asking["inputRequests"], SAMPLED)
        refused = [call(requestState="made-up", inputResponses=reply)]
        refused.append(call(requestState=state, inputResponses=reply, arguments={"mode": "sampling", "source": "x"}))
        assert client.result(call(requestState=state)) == asking
        assert client.content(call(requestState=state, inputResponses=reply))["modelId"] == "theirs"
        refused.append(call(requestState=state, inputResponses=reply))
        client.close()
    assert [client.answers[each]["error"]["code"] for each in refused] == [-32602] * 3


def test_a_stateless_question_that_is_declined_stores_nothing(user):
    with Client(user, env=SAMPLING) as client:
        call = client.request("tools/call", {**CONDENSE, "_meta": meta(sampling={})})
        assert client.result(call)["resultType"] == "input_required"
        client.close()
    assert user.json("log") == []


def in_revision(user, revision, *messages):
    return exchange(user, request("hello", "initialize", protocolVersion=revision), *messages)[1:]


def test_a_batch_gets_one_array(user):
    notice = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    batch = [
        request(1, "tools/call", name="save", arguments=NOTE),
        notice,
        request(2, "tools/call", name="search", arguments={"query": "worker"}),
        request(3, "ping"),
        request(4, "initialize"),
        7,
    ]
    empty, answers = in_revision(user, "2025-03-26", [notice], [], batch)
    by_id = {answer["id"]: answer for answer in answers}
    assert len(answers) == 5 and {answer["jsonrpc"] for answer in answers} == {"2.0"}
    assert by_id[2]["result"]["structuredContent"]["hits"][0]["title"] == "Ports" and by_id[3]["result"] == {}
    assert [answer["error"]["code"] for answer in (empty, by_id[4], by_id[None])] == [-32600] * 3


def test_a_cancelled_call_does_not_hold_up_its_batch(user):
    hello = request("hello", "initialize", protocolVersion="2025-03-26", capabilities={"sampling": {}})
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    user.env.update(SAMPLING)
    answers = exchange(user, hello, [request(1, "tools/call", **CONDENSE), request(2, "ping")], cancel)
    assert [[each["id"] for each in answer] for answer in answers if isinstance(answer, list)] == [[2]]


def test_later_revisions_have_no_batches(user):
    (answer,) = in_revision(user, "2025-06-18", [request(1, "ping")])
    assert answer["error"]["code"] == -32600
