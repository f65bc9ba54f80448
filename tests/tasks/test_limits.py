"""A usage limit that is near, and one that has cut a turn off."""

import json
import time

import pytest

from tests.support.tasks import begin, notice, task_of, work
from tests.support.transcripts import Rollout


def status_line(user, percent, resets_in=3600):
    limit = {"used_percentage": percent, "resets_at": int(time.time() + resets_in) // 600 * 600}
    limits = {"five_hour": limit, "seven_day": {**limit, "used_percentage": 5}}
    payload = {"session_id": "s1", "cwd": str(user.project), "rate_limits": limits}
    return user.run("statusline", stdin=json.dumps(payload)).stdout


@pytest.mark.launcher
def test_claude_codes_status_line_shows_it_and_the_agent_is_asked_once(user):
    work(user, "s1", "Migrate the invoices")
    assert "limit" not in status_line(user, 89) + status_line(user, 99, -3600) and user.hook("prompt") == ""
    assert "92% of the limit" in status_line(user, 92)
    reply = user.hook("tool", tool_name="Bash")
    assert "cairn__handoff" in reply and f"cairn resume {task_of(user, 's1')['id']} --in codex" in notice(reply)
    user.compact("s1", "Short.")
    assert "cairn resume --in codex" in status_line(user, 100) and "limit" not in user.hook("prompt")


@pytest.mark.parametrize("percent", [50, 95, 100])
def test_codex_reports_it_in_its_rollout(user, percent):
    rollout = Rollout(user).typed("Migrate the invoices")
    user.start("c1", **rollout.payload)
    limit = {"used_percent": percent, "resets_at": time.time() + 3600}
    rollout.event("token_count", info=None, rate_limits={"primary": limit, "secondary": None})
    reply = user.hook("prompt", "c1", **rollout.payload)
    assert ("cairn__handoff" in reply, "--in claude" in notice(reply)) == (percent == 95, percent > 90)
    assert user.hook("prompt", "c1", **rollout.payload) == ""
    assert ("limit" in user.run("status", "--host", "codex").stdout) == (percent > 90)


def test_a_turn_that_fails_is_recorded_and_the_user_is_told_how_to_go_on(user):
    begin(user, "s1", "Migrate the invoices").refused()
    assert "--in codex" in notice(user.hook("stop-failure", error="rate_limit"))
    assert [event.text for event in user.events("user")] == ["Migrate the invoices"]
    assert "--in codex" in notice(user.hook("prompt"))
