"""Forks, rewinds and /clear in Copilot CLI, made up. Its hooks run side by side, so either may come first."""

import pytest

from tests.support.copilot_events import Events

ORDERS = [("session-start", "prompt"), ("prompt", "session-start")]
RULE = "Do not push"


@pytest.fixture
def parent(user):
    log = Events(user).add("user.message", content="Fix the queue, and do not push.")
    log.hook("session-start", source="new")
    user.run("rule", "add", RULE, "--command", "git push", "--session", "p1")
    return log


def given_at(log, *events):
    return "".join(log.hook(event, source="resume").get("additionalContext", "") for event in events)


def stops_a_push(log):
    return "Cairn stopped" in str(log.hook("pre-tool", tool_name="Bash", tool_input={"command": "git push"}))


def test_a_rewind_brings_the_standing_entries_once(parent):
    assert RULE in given_at(parent.rewound(), "prompt")
    assert given_at(parent, "prompt") == ""


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("went_on", [True, False])
def test_the_fork_of_a_rewound_session_keeps_its_guards(user, parent, order, went_on):
    parent.rewound()
    if went_on:
        parent.hook("prompt")
    fork = parent.fork("p2")
    assert given_at(fork, *order).count(RULE) == 1
    assert stops_a_push(fork) and not stops_a_push(Events(user, "unrelated"))


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("is_forked", [True, False])
def test_a_start_makes_up_for_a_rewind_after_a_compaction(parent, order, is_forked):
    parent.hook("pre-compact")
    parent.add("session.compaction_complete", success=True, summaryContent="Short.")
    assert RULE in given_at(parent, "prompt")
    parent.rewound()
    assert given_at(parent.fork("p2") if is_forked else parent, *order).count(RULE) == 1


@pytest.mark.parametrize("later_records", [[], ["hook.end"], ["hook.start", "hook.end"]])
def test_a_clear_keeps_the_guards_whatever_is_logged_after_the_old_sessions_end(user, parent, later_records):
    cleared = Events(user, "p2").opened_now()
    parent.ended_now()
    for kind in later_records:
        parent.add(kind, hookType="sessionEnd")
    cleared.hook("session-start", source="new")
    assert stops_a_push(cleared)


@pytest.mark.parametrize("has_ended", [True, False])
def test_a_session_that_is_merely_the_next_takes_no_guards(user, parent, has_ended):
    if has_ended:
        parent.ended_now()
    following = Events(user, "p2").opened_now()
    following.hook("session-start", source="new")
    assert not stops_a_push(following)
