"""Each shape of record that Codex writes or once wrote, and what the history makes of it."""

import itertools
import json
import random

import pytest

from cairn.hosts.codex import script
from tests.kit.mock_responses import call, custom_call, flatten, say
from tests.support.transcripts import Rollout
from tests.support.user import injected

PATCH = "*** Begin Patch\n*** Update File: cart.go\n@@\n-a\n+b\n*** End Patch"
APPLIED = "Success. Updated the following files:\nM cart.go\n"
RUNNING = "Wall time: 1 seconds\nProcess running with session ID 4711\nOutput:\n"
FAILED = "Wall time: 1 seconds\nProcess exited with code 2\nOutput:\nerror: no linker\n"


def outcomes(user):
    user.run("import")
    return [(c.text, "running" if c.is_running else c.exit_code, c.failure) for c in user.events("command")]


def texts(user, *kinds):
    user.run("import")
    return [event.text for event in user.events(*kinds)]


def end(rollout, as_item):
    fields = {"command": ["zsh", "-lc", "make"], "process_id": "4711", "exit_code": 2}
    fields["aggregated_output"] = "error: no linker"
    if as_item:
        rollout.item("CommandExecution", id="c1", **fields)
    else:
        rollout.event("exec_command_end", call_id="c1", **fields)


STEPS = {
    "output": lambda rollout: rollout.output("c1", FAILED),
    "running": lambda rollout: rollout.output("c1", RUNNING),
    "poll": lambda rollout: rollout.call("c2", "write_stdin", {"session_id": 4711}).output("c2", FAILED),
    "event": lambda rollout: end(rollout, as_item=False),
    "item": lambda rollout: end(rollout, as_item=True),
}


def test_failed_jobs_get_their_ids_in_the_order_that_they_ran(user):
    rollout = Rollout(user)
    for job in range(8):
        rollout.call(f"start{job}", "exec_command", {"cmd": f"make part{job}"})
        rollout.output(f"start{job}", RUNNING.replace("4711", str(job)))
        rollout.call(f"poll{job}", "write_stdin", {"session_id": job}).output(f"poll{job}", FAILED)
    assert outcomes(user) == [(f"make part{job}", 2, "error: no linker") for job in range(8)]
    numbers = [command.seq for command in user.events("command")]
    assert numbers == sorted(numbers)


@pytest.mark.parametrize(
    "order",
    [
        *("output", "event output", "output event", "item output", "event running poll", "running event"),
        *("running item", "running poll", "running poll event", "running event poll", "running poll item"),
    ],
)
def test_a_command_is_stored_once_with_its_exit_code(user, order):
    rollout = Rollout(user).call("c1", "exec_command", {"cmd": "make"})
    for name in order.split():
        STEPS[name](rollout)
        expected = ("make", "running", "") if order.startswith(name) and name == "running" else ("make", 2, "error: no linker")  # fmt: skip
        assert outcomes(user) == [expected]


def test_the_oldest_shell_tools_and_commands_that_never_ran(user):
    rollout = Rollout(user).call("a", "shell", {"command": ["bash", "-lc", "make a"], "workdir": "web"})
    rollout.output("a", json.dumps({"output": "fine", "metadata": {"exit_code": 0}}))
    rollout.call("b", "shell_command", {"command": "make b"}).output("b", "Exit code: 7\nWall time: 1\nOutput:\nbad")
    rollout.call("c", "exec_command", {"cmd": "rm -rf x"}).output("c", "exec_command failed for `rm`: Rejected")
    rollout.call("d", "exec_command", {"cmd": "make d"}).output("d", "aborted by user after 2.0s")
    assert outcomes(user) == [("make a", 0, ""), ("make b", 7, "bad"), ("make d", None, "")]
    assert user.events("command")[0].folder == str(user.project / "web")


@pytest.mark.parametrize(("with_event", "through_shell"), list(itertools.product([True, False], repeat=2)))
def test_an_edit_is_stored_once(user, with_event, through_shell):
    rollout, path = Rollout(user), str(user.project / "cart.go")
    tool = ("exec_command", {"cmd": f"apply_patch <<'E'\n{PATCH}\nE"}) if through_shell else ("apply_patch", PATCH)
    rollout.call("c1", *tool)
    if with_event:
        rollout.event("patch_apply_end", call_id="c1", success=True, changes={path: {"type": "update"}})
    rollout.output("c1", APPLIED).call("c2", *tool).output("c2", "apply_patch verification failed")
    assert texts(user, "edit", "command") == [path]


def test_code_mode_gives_only_the_exit_codes_that_it_shows(user):
    rollout = Rollout(user).call("a", "exec", 'text((await tools.exec_command({cmd: "make a"})).output)')
    rollout.output("a", "Script completed\nOutput:\n", "error: no linker")
    rollout.call("b", "exec", "for (const r of [await tools.exec_command({cmd:'make b'}), await tools.exec_command({cmd:`serve`})]) text(r)")  # fmt: skip
    rollout.output("b", "Script completed\nOutput:\n", '{"exit_code":0,"output":""}', '{"session_id":9,"output":""}')
    assert outcomes(user) == [("make a", None, "error: no linker"), ("make b", 0, ""), ("serve", "running", "")]


@pytest.mark.parametrize(
    ("source", "argument"),
    [
        ('tools.run({\n cmd: "a \\"b\\"\\n", n: 5,\n})', {"cmd": 'a "b"\n', "n": 5}),
        ("// tools.run(1)\nconst cmd = 'x'; tools.run({cmd})", {"cmd": "x"}),
        ("tools.run({cmd: `ls ${d}`, a: 'x' + y, b: f(1, 2), c: 'ok'})", {"cmd": None, "a": None, "b": None, "c": "ok"}),
        ("'tools.run(2)'; tools.run({plan: [{step: 'A'}, {step: 'B'},], e: []})", {"plan": [{"step": "A"}, {"step": "B"}], "e": []}),
    ],
)  # fmt: skip
def test_a_scripts_literals(source, argument):
    assert script.calls_in(source) == [("run", argument)]


def test_any_json_is_read_back_and_no_script_breaks_the_parser():
    rng = random.Random(3)

    def value(depth):
        text = "".join(rng.choices("a\"'`\\\n é🙂{}[],:/*$", k=rng.randint(0, 8)))
        lists = [[value(depth - 1) for _ in range(rng.randint(0, 2))], {"k": value(depth - 1), "l": 1}, {}] if depth else []  # fmt: skip
        return rng.choice([text, rng.randint(1, 99), *lists])

    for _ in range(300):
        source = f"await tools.run({json.dumps(argument := value(3))});"
        assert script.calls_in(source) == [("run", argument)]
        cut = rng.randrange(len(source))
        assert isinstance(script.calls_in(source[:cut] + rng.choice("{[(`'\"") + source[cut:]), list)


def test_plans_answers_and_the_goal_are_searchable(user):
    rollout = Rollout(user).item("Plan", text="# Refunds\n- step")
    rollout.call("p", "update_plan", {"plan": [{"step": "Backfill carts", "status": "pending"}]}).output("p", "Plan updated")  # fmt: skip
    question = {"questions": [{"id": "db", "question": "Which store?"}]}
    rollout.call("q", "request_user_input", question)
    rollout.add("retained_context", type="verified_answer", call_id="q", questions=[{"question": "Which store?\nSQLite: a", "answer": "SQLite"}])  # fmt: skip
    rollout.output("q", '{"answers":{"db":{"answers":["SQLite"]}}}')
    rollout.call("r", "request_user_input", question).output("r", '{"answers":{"db":{"answers":["Redis"]}}}')
    for used in (0, 500):
        rollout.event("thread_goal_updated", goal={"objective": "Ship it", "status": "active", "tokensUsed": used})
    assert texts(user, "user", "goal") == ["(Which store?) SQLite", "(Which store?) Redis", "Ship it"]
    assert [user.json("search", word)[0]["kind"] for word in ("refunds", "backfill", "ship")] == ["plan", "tasks", "goal"]  # fmt: skip


def test_the_ides_preamble_is_not_the_users(user):
    message = "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nMend it\n"
    rollout = Rollout(user).event("user_message", message=message).typed(message.replace("it", "that"))
    assert texts(user, "user") == ["Mend it", "Mend that"]
    assert "Mend it" not in user.start("c1", "compact", **rollout.compacted(message).payload)


def test_subagents(user):
    parent = Rollout(user).typed("Review it").call("w", "wait_agent", {})
    parent.output("w", json.dumps({"status": {"02": {"completed": "The lock is stale."}}}))
    notice = json.dumps({"agent_path": "02", "status": {"completed": "The lock is stale."}})
    parent.add("response_item", type="message", role="user", content=[{"text": f"<subagent_notification>\n{notice}\n</subagent_notification>"}])  # fmt: skip
    child = Rollout(user, "02", source={"subagent": {"thread_spawn": {"parent_thread_id": "c1"}}})
    child.add("session_meta", id="c1", cwd="/elsewhere")
    for turn, name in (("01", "/inherited.py"), ("03", "/own.py")):
        child.event("task_started", turn_id=turn).item("FileChange", changes={name: {}})
    user.run("import")
    assert {(event.text, event.agent) for event in user.events("report", "edit")} == {
        ("The lock is stale.", "02"),
        ("/inherited.py", ""),
        ("/own.py", "02"),
    }
    resumed = user.run("resume").stdout
    assert len(user.events("report")) == 1 and "/own.py" in resumed and "/inherited.py" not in resumed


@pytest.mark.parametrize("model", ["gpt-5.5", "gpt-6.3-astra"])
def test_an_old_thread_resumed_in_the_real_codex(make_codex, responses, model):
    codex = make_codex(model=model, remote_compaction=True)
    codex.user.run("install", "--host", "codex")
    codex.trust_hooks()
    thread, moment = "019d7d08-46c9-7f73-affe-4e6ca9852d56", "2026-01-05T10:00:00.000Z"
    meta = {"timestamp": moment, "originator": "codex-tui", "cli_version": "0.118.0", "model_provider": "mock"}
    old = Rollout(codex.user, thread, **meta)
    old.path.write_text(old.path.read_text().splitlines(True)[0])
    old.event("user_message", message="Old work").call("c1", "apply_patch", PATCH).output("c1", APPLIED)
    old.path.rename(old.path.with_name(f"rollout-2026-01-05T10-00-00-{thread}.jsonl"))

    patch, check = "*** Begin Patch\n*** Add File: new.py\n+x = 1\n*** End Patch\n", {"cmd": "python3 -m py_compile new.py"}  # fmt: skip
    if model == "gpt-5.5":
        responses.script(custom_call("apply_patch", patch), call("exec_command", check))
    else:
        source = f"await tools.apply_patch({json.dumps(patch)}); text(await tools.exec_command({json.dumps(check)}))"
        responses.script(custom_call("exec", source))
    responses.script(say("Done."))
    codex.run("Go on.", thread)
    codex.compact(thread, then="And now?")
    text = injected(flatten(responses.seen("main")[-1].input))[-1]
    assert "item_completed" not in codex.rollouts()[0].read_text()
    assert "cart.go" in text and "new.py" in text and check["cmd"] in text
    assert [(command.text, command.exit_code) for command in codex.user.events("command")] == [(check["cmd"], 0)]


def test_a_subagents_answer_is_read_and_a_running_one_is_named(user):
    log = Rollout(user, history_mode="paginated").typed("Have helpers look.")
    for name, kind in (("leak", "started"), ("wren_docs", "started"), ("leak", "completed")):
        log.item("SubAgentActivity", agent_path=f"/root/{name}", kind=kind)
    answer = "Message Type: FINAL_ANSWER\nSender: /root/leak\nPayload:\nIt is the pool."
    log.add(
        "response_item", type="agent_message", author="/root/leak", content=[{"type": "input_text", "text": answer}]
    )
    user.hook("stop", "c1", **log.payload)
    assert [(report.text, report.agent) for report in user.events("report")] == [("It is the pool.", "/root/leak")]
    running = user.run("resume").stdout.partition("Running in the background")[2].partition("\n\n")[0]
    assert "wren_docs" in running and "leak" not in running
