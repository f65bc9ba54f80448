"""A transcript is read or sent only for a session of this project, named by its id or a unique prefix."""

import pytest

from tests.commands.test_condense import api  # noqa: F401
from tests.support.transcripts import Rollout, Transcript
from tests.support.user import BRIEF, User

pytestmark = pytest.mark.usefixtures("api")
PRIVATE = "The client's build is 3f9a1c7e5b2d8046"
CONDENSE = ("handoff", "--mode", "api", "--session")


@pytest.fixture
def sent(request):
    requests = request.getfixturevalue("api").requests
    return lambda: "".join(body for *_, body in requests)


@pytest.fixture
def neighbour(user):
    """Another project, with a session that hooks saw and one of each host that they did not."""
    other = User(user.home, user.repository("client-auth"), user.env)
    Transcript(other, "hooked").typed(PRIVATE)
    other.start("hooked")
    Transcript(other, "unhooked").typed(PRIVATE)
    Rollout(other, "rolled").typed(PRIVATE)
    return other


@pytest.mark.parametrize("name", ["auth", "hooked", "hook", "unhooked", "rolled", "jsonl"])
def test_another_projects_session_is_no_source(user, neighbour, sent, name):
    callers = [{}, {"CLAUDE_CODE_SESSION_ID": "mine"}, {"CODEX_THREAD_ID": "mine"}]
    for env in callers:
        assert "no session" in user.run(*CONDENSE, name, env=env, code=1).stderr
        assert "no session" in user.tool("condense", {"mode": "api", "session_id": name}, env=env)
    for variable in ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID"):
        assert "no session" in user.run("handoff", "--mode", "api", env={variable: name}, code=1).stderr
    meta = {"sessionId": name, "codex/sandbox-state-meta": {"sandboxCwd": user.project.as_uri()}}
    assert "no session" in user.tool("condense", {"mode": "api"}, meta)
    assert sent() == "" and user.found("build") == []


@pytest.mark.parametrize("name", ["auth", "hooked", "unhooked"])
def test_a_brief_takes_any_id_and_is_not_checked_against_another_project(user, neighbour, name):
    brief = "## Verbatim\n- 3f9a1c7e5b2d8047"
    env = {"CLAUDE_CODE_SESSION_ID": "mine"}
    assert user.json("handoff", "--session", name, stdin=brief, env=env)["corrections"] == []
    assert user.entry("3f9a1c7e5b2d8047")["session"] == name
    assert neighbour.json("handoff", "--session", "unhooked", stdin=brief, env=env)["corrections"]


def test_a_new_id_is_not_taken_for_a_prefix(user, sent):
    Transcript(user, "night-2").typed(PRIVATE)
    user.handoff(BRIEF, "night")
    user.run(*CONDENSE, "nigh", "--source", "-", stdin="Some text.")
    assert {entry["session"] for entry in user.json("log", "--all")} == {"night", "nigh"}
    assert "No such session" in user.run(*CONDENSE, "night", code=1).stderr
    assert "build" not in sent()


def test_an_id_or_a_unique_prefix_names_a_session_of_either_host(user, sent):
    Transcript(user, "abc").typed("Words of the first").subagent("a1").typed("Words of a subagent")
    Rollout(user, "abc-def").typed("Words of the second")
    assert "fits several ids: abc, abc-def" in user.run(*CONDENSE, "ab", code=1).stderr
    assert "no session" in user.run(*CONDENSE, "def", code=1).stderr
    user.run(*CONDENSE, "abc-", env={"CLAUDE_CODE_SESSION_ID": "abc"})
    assert "second" in sent() and "first" not in sent()
    assert user.entry("Use Postgres")["session"] == "abc-def"
    assert user.tool("condense", {"mode": "api", "session_id": "abc"})["egress"]
    assert "first" in sent() and "subagent" not in sent()


def test_a_session_whose_file_is_gone_is_condensed_from_the_history(user, sent):
    transcript = Transcript(user).typed("Words that were recorded")
    user.hook("stop")
    transcript.path.unlink()
    user.run(*CONDENSE, "s1")
    assert "Words that were recorded" in sent()


def test_where_cairn_is_off_audit_and_condensing_record_no_turn(user, sent):
    user.run("config", "set", "enabled", "false", "--project")
    Transcript(user).typed("Never mention the zebra").compacted()
    assert "zebra" in user.run("audit").stdout
    user.run(*CONDENSE, "s1")
    assert "zebra" in sent() and b"zebra" not in user.stored_bytes()


@pytest.mark.parametrize("change", [("set", "endpoints.x", "openai|http://127.0.0.1:1||new"), ("unset", "endpoints.x")])
def test_an_endpoint_cannot_be_changed_for_one_project(user, change):
    user.run("config", "set", "endpoints.x", "openai|http://127.0.0.1:1||old")
    assert "shared by all projects" in user.run("config", *change, "--project", code=1).stderr
    assert user.run("config", "get", "endpoints.x").stdout.endswith("||old\n")
