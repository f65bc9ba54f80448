"""Each shape of record that Claude Code writes, and what the history makes of it."""

import pytest

from tests.kit.mock_anthropic import Reply, ToolCall
from tests.support.transcripts import Transcript

REFUSAL = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
PLAN = "# Plan: refunds\n\n## Step 1\nAdd the column."
FOOTER = "\n\nIf you need specific details from before exiting plan mode, read the full transcript at: /a.jsonl"


def words(user):
    user.hook("stop")
    return [event.text for event in user.events("user")]


def outcomes(user):
    user.hook("stop")
    return [(c.text, "running" if c.is_running else c.exit_code) for c in user.events("command")]


def slash(name, arguments=""):
    return f"<command-name>{name}</command-name>\n<command-args>{arguments}</command-args>"


def test_a_message_that_is_only_in_the_queue(user):
    transcript = Transcript(user).typed("Go").queue("enqueue", '{"task_id":"b1"}').queue("enqueue", "Round last")
    assert words(user) == ["Go"]
    transcript.queue("remove").queue("enqueue", "Never mind").queue("popAll", "Never mind").queue("remove")
    transcript.queue("enqueue", "/model").queue("remove").queue("enqueue", "/src/a.py is wrong").queue("remove")
    assert words(user) == ["Go", "Round last", "/src/a.py is wrong"]


def test_a_queued_message_counts_once_however_it_arrives(user):
    transcript = Transcript(user).typed("Go").queue("enqueue", "Next turn").queue("dequeue").typed("Next turn")
    for _ in range(2):
        transcript.queue("enqueue", "Mid-turn").queue("remove", "Mid-turn", reason="absorbed_mid_turn")
        transcript.add("attachment", attachment={"type": "queued_command", "prompt": "Mid-turn"}).said("Noted.")
    transcript.queue("enqueue", "Dropped").queue("remove", "Dropped", reason="cancelled")
    transcript.queue("enqueue", "Lost in a crash").typed("After the crash").queue("remove")
    assert words(user) == ["Go", "Next turn", "Mid-turn", "Mid-turn", "After the crash"]


def test_words_beside_a_tool_call_a_slash_command_or_a_bang(user):
    transcript = Transcript(user).used("Read", {"file_path": "/a"}, "text", comment="Keep the old column")
    transcript.used("Read", {}, REFUSAL + "tests first\n\nNote: The user's next message may correct you.", failed=True)
    transcript.add("user", "<command-message>x</command-message>\n" + slash("/plan-work", "Use a queue"))
    transcript.add("user", "<command-message>x</command-message>\n<command-name>/review</command-name>")
    transcript.add("user", slash("/compact", "keep the ports")).add("user", slash("/model", "opus"))
    transcript.add("user", slash("/clear")).add("user", "<bash-input>make seed</bash-input>")
    transcript.add("user", "<bash-stdout>seeded</bash-stdout>")
    assert words(user) == [
        *("Keep the old column", "tests first", "/plan-work Use a queue", "/review", "/compact keep the ports"),
        "! make seed",
    ]


def test_the_hosts_own_text_is_never_the_users(user):
    transcript = Transcript(user).add("user", "Operation stopped by hook: Another session is active.")
    transcript.used("AskUserQuestion", {}, REFUSAL + "The user wants to clarify these questions.\n More.", failed=True)
    transcript.add("user", f"Implement the following plan:\n\n{PLAN}{FOOTER}", planContent=PLAN)
    transcript.used("Read", {}, comment="<system-reminder>Careful.</system-reminder>")
    assert words(user) == [] and user.found("transcript details") == []


def test_plans(user):
    (plans := user.home / ".claude" / "plans").mkdir(parents=True)
    (plans / "otter.md").write_text(PLAN + "\n")
    transcript = Transcript(user).used("ExitPlanMode", {"plan": "# Rejected"}, REFUSAL + "no", failed=True)
    transcript.used("ExitPlanMode", {"plan": "# Draft"}, toolUseResult={"plan": "# Edited", "filePath": "/p.md"})
    prompt = f"Implement the following plan:\n\n{PLAN}{FOOTER}\n\nUser feedback on this plan: go slowly"
    transcript.add("user", prompt, planContent=PLAN, slug="otter")
    assert words(user) == ["no", "go slowly"]
    assert [(plan.text, plan.file) for plan in user.events("plan")] == [
        ("# Edited", "/p.md"),
        (PLAN, str(plans / "otter.md")),
    ]
    (hit,) = user.json("search", "refunds")
    assert user.json("get", hit["id"]).items() >= {"kind": "plan", "text": PLAN, "approved": True}.items()


def test_tasks_have_their_state(user):
    todos = [{"content": "Add the column", "status": "completed"}, {"content": "Backfill", "status": "pending"}]
    transcript = Transcript(user).used("TodoWrite", {"todos": todos})
    transcript.used("TaskCreate", {"subject": "Mend the invoice"}, "Task #1 created successfully: Mend the invoice")
    transcript.used("TaskCreate", {"subject": "Refused"}, "<tool_use_error>No such tool", failed=True)
    user.hook("stop")
    transcript.used("TaskUpdate", {"taskId": 1, "status": "completed"}, "Updated task #1 status")
    user.hook("stop")
    assert [(task.text, task.status) for task in user.events("tasks")[0].tasks] == [
        ("Add the column", "completed"),
        ("Backfill", "pending"),
    ]
    (hit,) = user.json("search", "invoice")
    assert user.json("get", hit["id"])["status"] == "completed" and user.found("refused") == []


def test_a_background_command_runs_until_its_end_is_reported(user):
    transcript = Transcript(user).typed("Go")
    for job in ("b1", "b2", "b3", "b4"):
        transcript.in_background(f"make {job}", job)
    transcript.used("Bash", {"command": "slow"}, "Command did not complete within its 1s timeout and was moved to the background (ID: b5). More.")  # fmt: skip
    assert {state for _, state in outcomes(user)} == {"running"}
    assert user.json("get", user.json("search", "slow")[0]["id"])["job"] == "b5"
    transcript.notified("b1", "failed", 'Background command "make" failed with exit code 3')
    transcript.used("TaskOutput", {"task_id": "b2"}, "<status>failed</status><exit_code>2</exit_code><output>\nerror: no linker\n</output>")  # fmt: skip
    transcript.used("TaskStop", {"task_id": "b3"}).used("TaskOutput", {"task_id": "b4"}, "<status>running</status>")
    assert outcomes(user)[:4] == [("make b1", 3), ("make b2", 2), ("make b3", None), ("make b4", "running")]
    assert user.found("linker") == ["make b2"]


def test_subagents_edits_and_reports_are_imported_and_marked(user):
    transcript = Transcript(user).typed("Go")
    for kind, block in (
        ("assistant", {"type": "tool_use", "id": "t", "name": "Edit", "input": {"file_path": "/inline.py"}}),
        ("user", {"type": "tool_result", "tool_use_id": "t"}),
    ):
        inner = {"type": kind, "message": {"content": [block]}}
        transcript.add("progress", data={"type": "agent_progress", "agentId": "a1", "message": inner})
    transcript.used("Task", {}, "The cause is a stale lock.\nagentId: a1 (for resuming)")
    transcript.subagent("a2").add("user", "Orders for it").edited("apart.py").used("Write", {"file_path": "/no"}, failed=True)  # fmt: skip
    transcript.notified("a2", "completed", result="The index is missing.")
    user.run("import")
    assert {(event.text.rpartition("/")[2], event.agent) for event in user.events("edit", "report", "user")} == {
        *(("Go", ""), ("inline.py", "a1"), ("apart.py", "a2")),
        *(("The cause is a stale lock.", "a1"), ("The index is missing.", "a2")),
    }
    assert "subagent" in user.run("search", "stale lock").stdout and "apart.py" in user.run("resume").stdout
    user.run("forget", "--session", "s1", "--yes")
    user.run("import")
    assert b"apart" not in user.stored_bytes()


@pytest.mark.parametrize(("entrypoint", "is_offered"), [("claude-vscode", True), ("sdk-ts", False), ("cli", False)])
def test_an_ide_is_interactive(user, entrypoint, is_offered):
    user.start("s1")
    Transcript(user, "s1", entrypoint).add("user", "Port the worker", promptSource="sdk")
    assert ("Port the worker" in user.start("s2")) == is_offered


def test_in_the_real_claude_code(claude, tmux):
    def call(name, **given):
        return Reply(tool_calls=[ToolCall(name, given)])

    claude.update_settings({"permissions": {"allow": ["Bash"]}})
    release = claude.project / "release"
    claude.api.script(
        call("Bash", command="exit 3", run_in_background=True),
        call("Bash", command=f"until test -e {release.name}; do sleep 0.1; done # waiting"),
        Reply("Finished."),
    )
    with claude.interactive() as terminal:
        terminal.send("Start the job")
        terminal.wait_for("waiting")
        terminal.send("Round last")
        terminal.wait_for("queued")
        release.touch()
        terminal.wait_for("Finished.")
        terminal.send("/compact keep the ports")
        terminal.wait_for("Compacted")
    claude.user.run("import")
    assert [event.text for event in claude.user.events("user")] == ["Start the job", "Round last", "/compact keep the ports"]  # fmt: skip
    assert [command.exit_code for command in claude.user.events("command")] == [3, 0]
