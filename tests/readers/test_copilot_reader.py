"""Copilot CLI's hooks and events, made up."""

import time

import pytest

from cairn.base.plumbing import clock
from tests.support.copilot_events import Events
from tests.support.user import BRIEF, TOKEN

ERROR = "a.ts(1,1): error TS2307: Cannot find module 'left-pad'."


def test_what_is_read(user):
    log = Events(user).add(
        "user.message", content=f"Use {TOKEN}", transformedContent="<cairn-context>x</cairn-context>"
    )
    log.add("user.message", content="The host speaks.", source="system").add("user.message", "a", content="To a helper")
    log.used("bash", {"command": "tsc"}, f"{ERROR}\n<shellId: 0 completed with exit code 2>")
    log.used("bash", {"command": "git push"}, success=False).used("edit", {"path": "/a.ts"}, agent="a")
    log.used("bash", {"command": "serve"}, "<command started in background with shellId: 1>")
    log.add("assistant.message", content="Done.").add(
        "session.compaction_complete", success=True, summaryContent="Short."
    )
    user.run("import")
    found = user.events("user", "command", "edit", "assistant", "summary")
    assert [event.text for event in found] == [
        "Use [redacted: github-token]",
        "tsc",
        "/a.ts",
        "serve",
        "Done.",
        "Short.",
    ]
    assert (found[1].exit_code, found[1].failure, found[2].agent, found[3].job) == (2, ERROR, "a", "1")


def test_sessions_are_apart_though_their_files_have_one_name(user):
    for session in ("p1", "p2"):
        Events(user, session).add("user.message", content=f"Turnstile {session}").hook("stop")
    user.run("forget", "--session", "p1", "--yes")
    Events(user, "p3").add("user.message", content="Turnstile p3")
    user.run("import")
    assert sorted(event.text for event in user.events("user")) == ["Turnstile p2", "Turnstile p3"]


def test_the_zone_is_the_main_agents(user):
    log = Events(user).counted(450).counted(10, agent="a")
    assert user.run("status").stdout.startswith("🟡 45% ctx")
    log.add("session.compaction_complete", success=True)
    assert "unknown" in user.run("status", "--host", "copilot").stdout


@pytest.mark.parametrize("has_succeeded", [True, False])
def test_the_injection_is_owed_until_the_compaction_has_ended(user, has_succeeded):
    user.handoff(BRIEF)
    log = Events(user).add("session.compaction_complete", success=True, summaryContent="An earlier one.")
    assert "migrations/" in log.hook("session-start", source="new")["additionalContext"]
    log.hook("pre-compact")
    assert log.hook("tool") == {}
    log.add("session.compaction_complete", success=has_succeeded, summaryContent="Short.")
    assert ("migrations/" in log.hook("tool").get("additionalContext", "")) == has_succeeded
    assert log.hook("prompt") == {}


def test_no_nudge_comes_while_a_compaction_is_running(user):
    log = Events(user)
    log.hook("session-start", source="new")
    log.counted(980).hook("pre-compact")
    assert log.hook("tool") == {} and log.hook("prompt") == {}
    log.add("session.compaction_complete", success=False)
    assert "98% full" in log.hook("tool")["additionalContext"]


@pytest.mark.parametrize(
    "payload",
    [
        {"conversation_id": "x", "cursor_version": "2"},
        {"hook_event_name": "sessionStart"},
        {"timestamp": "now", "transcript_path": "/chats/session-1.json"},
        {"host": "another"},
    ],
)
def test_an_unknown_host_gets_no_answer_and_doctor_reports_it(user, payload):
    user.handoff(BRIEF)
    assert user.hook("session-start", "s2", source="startup", **payload) == ""
    (check,) = [check for check in user.json("doctor", code=1)["checks"] if check["name"] == "unknown host"]
    assert not check["ok"] and next(iter(payload)) in check["detail"]


def test_a_new_key_or_an_inherited_variable_leaves_a_payload_claude_codes(user):
    user.handoff(BRIEF)
    assert "migrations/" in user.start("s2", timestamp="now", novel=1, env={"COPILOT_CLI": "1"})


def test_only_cairns_own_tools_are_approved(user):
    log = Events(user)

    def decision(tool):
        return log.hook("pre-tool", tool_name=tool, tool_input={}).get("hookSpecificOutput", {})

    assert decision("cairn-search")["permissionDecision"] == "allow" and decision("cairn-mem-search") == {}
    assert decision("cairn-rule") == {"hookEventName": "PreToolUse", "updatedInput": {"session_id": "p1"}}


def test_answers_background_agents_and_the_last_word_are_read(user):
    events = Events(user).add("user.message", content="Find the leak.")
    events.used("ask_user", {"message": "May I\npush?"}, "User responded: yes")
    events.used("ask_user", {"question": "Where?"}, "The user is not available to respond.")
    for name in ("leak", "docs"):
        given = {"name": name, "description": f"Look at the {name}", "mode": "background"}
        events.used("task", given, f"Agent started in background with agent_id: {name}. You'll be notified.")
    events.used("read_agent", {"agent_id": "leak"}, "Idle. agent_id: leak, status: idle\n\n[Turn 0]\nIt is the pool.")
    events.add("session.task_complete", time=clock.iso(time.time()), summary="The pool leaks.")
    user.run("import")
    said = [(event.kind, event.text) for event in user.events("user", "report", "assistant")]
    assert said[1:] == [("user", "(May I push?) yes"), ("report", "It is the pool."), ("assistant", "The pool leaks.")]
    running = user.run("resume").stdout.partition("Running in the background")[2].partition("\n\n")[0]
    assert "Look at the docs" in running and "leak" not in running
