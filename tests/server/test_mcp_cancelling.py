"""A cancelled call asks no model again, stores nothing and gets no answer."""

import os
import select
import time

import pytest

from tests.commands.test_condense import api  # noqa: F401
from tests.server.test_mcp_stuck import NOTE, SAMPLING, changed_server, condense
from tests.support.mcp_client import PATIENCE, Client
from tests.support.user import LAUNCHER

LONG_SOURCE = "We chose Postgres for the queue.\n" * 8000
PAUSE = """
from cairn.core.capture import handoff
from cairn.mcp import tool_call

def pausing(*arguments, original={function}):
    with open({sign!r}) as sign:
        sign.read()
    return original(*arguments)

{function} = pausing
"""
SLOW_START = """
import subprocess, time

def start_slowly(*arguments, original=subprocess.Popen.__init__, **named):
    original(*arguments, **named)
    time.sleep(1)

subprocess.Popen.__init__ = start_slowly
"""


def cancel(client, call):
    client.send(method="notifications/cancelled", params={"requestId": call})
    client.result(client.request("ping"))


@pytest.mark.parametrize(
    "first_reply",
    [{"delay": 2}, {"status": 529, "headers": {"Retry-After": "2"}}],
    ids=["more parts to come", "a retry to come"],
)
def test_an_api_is_asked_nothing_more(user, api, first_reply):  # noqa: F811
    api.script.append(first_reply)
    with Client(user) as client:
        call = client.call("condense", {"mode": "api", "source": LONG_SOURCE})
        deadline = time.monotonic() + PATIENCE
        while not api.requests and time.monotonic() < deadline:
            time.sleep(0.01)
        cancel(client, call)
        assert client.content(client.call("search", {"query": "postgres"}))["hits"] == []
        client.close()
    assert len(api.requests) == 1 and call not in client.answers and user.json("log") == []


def test_an_open_sampling_request_is_withdrawn(user):
    with Client(user, **SAMPLING) as client:
        call = condense(client, "We chose SQS.")
        question = client.question()
        cancel(client, call)
        client.close()
        assert call not in client.answers and user.json("log") == []
        assert client.question()["params"] == {"requestId": question["id"]}


@pytest.mark.parametrize(
    ("function", "tool", "given"),
    [("handoff._check_quotes", "handoff", {"brief": "Decision: Use a worker"}), ("tool_call._workspace", "save", NOTE)],
)
def test_a_call_that_has_begun_stores_nothing(user, function, tool, given):
    sign = user.home / "sign"
    os.mkfifo(sign)
    with Client(user, changed_server(PAUSE.format(function=function, sign=str(sign)))) as client:
        call = client.call(tool, given)
        with sign.open("w"):
            cancel(client, call)
        client.close()
    assert call not in client.answers and user.tool("search", {"query": "worker"})["hits"] == []


@pytest.mark.parametrize(
    "server", [(LAUNCHER, "mcp"), changed_server(SLOW_START)], ids=["once it runs", "while it is being started"]
)
def test_a_bridges_program_is_ended(user, server):
    sign = user.home / "sign"
    os.mkfifo(sign)
    program = user.home / "codex"
    program.write_text(f"#!/bin/sh\nexec sleep 600 3>{sign}\n")
    program.chmod(0o755)
    user.env.update(PATH=f"{user.home}:{user.env['PATH']}", CAIRN_ENABLE_MODES="bridge", CAIRN_BRIDGE="codex")
    with Client(user, server) as client:
        call = client.call("condense", {"mode": "bridge", "source": LONG_SOURCE})
        with sign.open() as held_by_the_program:
            cancel(client, call)
            closed, _, _ = select.select([held_by_the_program], [], [], PATIENCE)
        assert closed
    assert user.json("log") == []
