"""A tool call that is slow or never ends costs only itself."""

import os
import sys

import pytest

from cairn.core.session.state import path_of
from tests.support.mcp_client import Client
from tests.support.user import ROOT

NOTE = {"kind": "fact", "title": "Ports", "body": "The worker listens on 8080."}
SAMPLING = {"env": {"CAIRN_ENABLE_MODES": "sampling"}, "capabilities": {"sampling": {}}}
SPIN_IN_A_TRANSACTION = """
from cairn.base import errors
from cairn.mcp import tools

def spin():
    while True:
        pass

def resume(workspace, given):
    with workspace.ledger.database:
        while True:
            errors.attempt("resume", spin)

tools.resume = resume
"""
WAIT_FOR_A_SIGN = """
from cairn.mcp import tools

def resume(workspace, given):
    open(given["id"]).close()
    return tools.get(workspace, {"id": "nope"})

tools.resume = resume
"""


def changed_server(*changes):
    """The command of a server that runs some statements first."""
    start = f"import sys; sys.path.insert(0, {str(ROOT)!r}); from cairn.mcp import job, server"
    return [sys.executable, "-c", "\n".join([start, *changes, "sys.exit(server.Server().serve())"])]


def in_folder(folder):
    return {"codex/sandbox-state-meta": {"sandboxCwd": folder.as_uri()}}


@pytest.fixture
def stuck(unlucky):
    """Arguments that make any call wait for ever: their session's state is a FIFO that nobody writes to."""
    path = path_of("stuck")
    os.makedirs(os.path.dirname(path))
    os.mkfifo(path)
    return {"session_id": "stuck"}


def test_ping_and_later_calls_pass_a_stuck_call(unlucky, stuck):
    with Client(unlucky) as client:
        first = client.call("resume", stuck)
        assert client.result(client.request("ping")) == {}
        client.call("save", NOTE)
        assert client.content(client.call("search", {"query": "worker"}))["hits"][0]["title"] == "Ports"
        assert first not in client.answers


def test_a_stuck_call_gets_an_error_at_the_limit(unlucky, stuck):
    with Client(unlucky, changed_server("job.TIME_LIMIT = 1")) as client:
        assert "resume gave no result in" in client.complaint(client.call("resume", stuck))
        client.close()
    assert "resume gave no result in" in unlucky.errors()


def test_a_spinning_call_is_stopped_and_frees_the_ledger(unlucky):
    with Client(unlucky, changed_server("job.TIME_LIMIT = 3", SPIN_IN_A_TRANSACTION)) as client:
        spinning = client.call("resume")
        assert client.result(client.request("ping")) == {}
        assert "was stopped" in client.complaint(spinning)
        unlucky.handoff("## Decisions\n- Use SQS")
    assert unlucky.texts("decision") == ["Use SQS"]


def test_closing_the_input_answers_every_call_and_ends_the_server(unlucky, stuck):
    # Not through the launcher's Python: traced for coverage, 3.11 hangs while a blocked thread has yet to be stopped.
    untraced = [sys.executable, "-I", "-S", ROOT / "plugin" / "boot.py", "known", unlucky.state, "mcp"]
    with Client(unlucky, untraced) as client:
        first = client.call("resume", stuck)
        second = client.call("save", NOTE)
        client.close()
        assert "was stopped" in client.complaint(first)
        assert client.content(second)["created"]


def test_calls_sent_together_take_effect_in_order(user):
    with Client(user) as client:
        searches = []
        for number in range(20):
            client.call("save", {**NOTE, "title": f"Port {number}", "topic": "port"})
            searches.append(client.call("search", {"query": "worker"}))
        client.close()
        titles = [[hit["title"] for hit in client.content(search)["hits"]] for search in searches]
    assert titles == [[f"Port {number}"] for number in range(20)]


def test_a_call_that_is_cancelled_before_its_turn_does_nothing(unlucky, stuck):
    with Client(unlucky) as client:
        client.call("resume", stuck)
        save = client.call("save", NOTE)
        client.send(method="notifications/cancelled", params={"requestId": save})
        assert client.content(client.call("search", {"query": "worker"}))["hits"] == []
        assert save not in client.answers


def test_calls_side_by_side_keep_their_projects_languages(user):
    german = user.repository("german")
    user.run("config", "set", "lang", "de", "--project", cwd=german)
    sign = user.home / "sign"
    os.mkfifo(sign)
    with Client(user, changed_server(WAIT_FOR_A_SIGN)) as client:
        slow = client.call("resume", {"id": str(sign)}, in_folder(german))
        assert "nichts" not in client.complaint(client.call("get", {"id": "nope"}))
        sign.write_text("")
        assert "nichts mit der ID" in client.complaint(slow)


def condense(client, source):
    return client.call("condense", {"mode": "sampling", "source": source})


def reply_to(client, question, model):
    content = {"type": "text", "text": "## Decisions\n- Use SQS"}
    client.send(id=question["id"], result={"role": "assistant", "content": content, "model": model})


def test_each_sampling_reply_reaches_its_own_call_however_late(user):
    with Client(user, changed_server("job.TIME_LIMIT = 1"), **SAMPLING) as client:
        first = condense(client, "We chose SQS.")
        first_question = client.question()
        second = condense(client, "We chose SQS again.")
        reply_to(client, client.question(), "second")
        assert client.content(second)["modelId"] == "second"
        reply_to(client, first_question, "first")
        assert client.content(first)["modelId"] == "first"


def test_cancelling_one_call_leaves_the_others_question_open(user):
    with Client(user, **SAMPLING) as client:
        kept = condense(client, "We chose SQS.")
        question = client.question()
        cancelled = condense(client, "We chose Redis.")
        client.question()
        client.send(method="notifications/cancelled", params={"requestId": cancelled})
        reply_to(client, question, "theirs")
        client.close()
        assert client.content(kept)["modelId"] == "theirs"
        assert cancelled not in client.answers


def test_an_open_question_does_not_keep_the_server_alive(user):
    with Client(user, **SAMPLING) as client:
        call = condense(client, "We chose SQS.")
        client.question()
        client.close()
        assert "The client gave no answer." in str(client.result(call))
