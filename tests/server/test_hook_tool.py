"""Claude Code's frequent hooks are answered by the running server."""

import json

from bench.idle import arguments_of
from tests.sessions.test_fixes import AGAIN, overcome
from tests.support.transcripts import Transcript
from tests.tasks.test_recalling import later  # noqa: F401


def served(user, event, session, env=None, **fields):
    """Through the manifest's own arguments, as the host fills them in."""
    payload = {"session_id": session, "cwd": str(user.project), "transcript_path": str(user.transcript_path(session))}
    params = {"name": "hook", "arguments": arguments_of(event, {"hook_event_name": event, **payload, **fields})}
    (answer,) = user.rpc({"id": 1, "method": "tools/call", "params": params}, env=env)
    return json.loads(answer["result"]["content"][0]["text"] or "{}").get("hookSpecificOutput", {})


def test_a_prompt_and_an_edit_bring_a_decision(later):  # noqa: F811
    assert served(later, "UserPromptSubmit", "new", {"CAIRN_OFF": "1"}, prompt="Upgrade BullMQ") == {}
    assert "tried five times" in served(later, "UserPromptSubmit", "new", prompt="Upgrade BullMQ")["additionalContext"]
    edit = {"file_path": str(later.project / "a.ts"), "new_string": "amountCents = 1"}
    assert "Amounts" in served(later, "PostToolUse", "new", tool_name="Edit", tool_input=edit)["additionalContext"]


def test_a_failure_brings_its_fix(user):
    overcome(user)
    user.hook("stop")
    for session, event, outcome in (
        ("s2", "PostToolUseFailure", {"error": f"Exit code 2\n{AGAIN}"}),
        ("s3", "PostToolUse", {"tool_response": {"stdout": AGAIN}}),
    ):
        user.start(session)
        reply = served(
            user, event, session, tool_name="Bash", tool_input={"command": "npm run build | tail"}, **outcome
        )
        assert reply["hookEventName"] == event and "npm install" in reply["additionalContext"]


def test_a_turns_end_is_recorded_and_no_model_sees_the_tool(user):
    Transcript(user).typed("Mend the turnstile")
    served(user, "Stop", "s1")
    assert [event.text for event in user.events("user")] == ["Mend the turnstile"]
    assert "hook" not in [tool["name"] for tool in user.rpc({"id": 1, "method": "tools/list"})[0]["result"]["tools"]]


def test_a_fault_is_logged_and_answered_with_nothing(unlucky):
    assert served(unlucky, "PostToolUse", "") == {} and "session_id" in unlucky.errors()
