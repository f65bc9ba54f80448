"""The real Codex against a scripted API, alone and together with the real Claude Code."""

import json
import re
import shlex
import shutil
import subprocess
import time

import pytest

from cairn import __version__
from tests.hosts.test_real_claude import last_request
from tests.kit import mock_anthropic
from tests.kit.mock_anthropic import Reply, ToolCall, request_text
from tests.kit.mock_responses import call, custom_call, flatten, say
from tests.support.user import BRIEF, CODE, LAUNCHER, ROOT, injected


def last(responses):
    return flatten(responses.seen("main")[-1].input)


def share_a_project(claude, codex):
    claude.project = claude.user.project = codex.project
    claude.env["CAIRN_HOME"] = str(codex.user.state)
    claude.user.run("install", "--host", "claude")


def test_a_handoff_crosses_between_the_hosts_without_a_prompt(claude, codex, responses):
    share_a_project(claude, codex)
    responses.script(call("handoff", {"brief": BRIEF}, "mcp__cairn"), say("Saved."))
    thread = codex.run("$cairn:handoff").thread_id
    assert "Write the brief from this conversation" in last(responses)
    assert '"Cairn resume", "Cairn Handoff", "Cairn Help": resume handoff' in last(responses)
    assert codex.user.json("log")[0]["session"] == thread

    tool = ToolCall("mcp__plugin_cairn_cairn__handoff", {"brief": "## Next steps\n- Back to Codex"})
    claude.api.script(Reply(tool_calls=[tool]), Reply("Saved."))
    result = claude.ask("/cairn:handoff")
    first = request_text(claude.api.seen("main")[0])
    assert CODE in injected(first)[0] and ", Codex, branch main" in first and "Write the brief from this" in first
    assert result["permission_denials"] == [] and "storedDecisionId" in last_request(claude)
    assert codex.user.entry("Back to Codex")["session"] == result["session_id"]

    responses.script(call("resume", {}, "mcp__cairn"), call("host_status", {}, "mcp__cairn"), say("Resumed."))
    codex.run("Cairn resume")
    assert "Back to Codex" in injected(last(responses))[0] and "has taken over the task" in last(responses)
    assert '"name":"codex","installed":true,"login":"no"' in last(responses)


def test_a_task_keeps_its_constraints_from_claude_code_to_codex_and_back(claude, codex, responses):
    share_a_project(claude, codex)
    user = codex.user
    claude.api.script(Reply(tool_calls=[ToolCall("mcp__plugin_cairn_cairn__handoff", {"brief": BRIEF})]), Reply("Ok."))
    claude.ask("Cairn Handoff")

    responses.script(call("resume", {}, "mcp__cairn"), say("Resumed."))
    thread = codex.run("Cairn resume").thread_id
    assert "This session has taken over the task" in last(responses)
    codex.compact(thread, then="Go on.")
    assert "Don't commit yet" in injected(last(responses))[0]
    responses.script(call("handoff", {"brief": "## Next steps\n- Ship the worker"}, "mcp__cairn"), say("Saved."))
    codex.run("Cairn Handoff", thread)
    assert user.texts("brief") == ["## Next steps\n- Ship the worker"]

    claude.api.script(Reply(tool_calls=[ToolCall("mcp__plugin_cairn_cairn__resume", {})]), Reply("Resumed."))
    result = claude.ask("Cairn resume")
    assert result["permission_denials"] == []
    claude.auto_compact(result["session_id"])
    (text,) = injected(last_request(claude))
    assert "Don't commit yet" in text and CODE in text and "Port the worker" not in text


def test_the_nudge_comes_once_and_the_brief_after_the_compaction(codex, responses):
    def step(tokens):
        return call("exec_command", {"cmd": "true"}, tokens=tokens)

    handoff = call("handoff", {"brief": BRIEF}, "mcp__cairn", tokens=210_000)
    responses.script(step(100_000), step(190_000), step(200_000), handoff, step(250_000), say("The answer."))
    turn = codex.run("A long task.")
    requests = [flatten(request.input) for request in responses.seen("main")]
    assert [text.count("will soon be compacted") for text in requests] == [0, 0, 1, 1, 1, 0]
    assert len(responses.seen("compact")) == 1 and "The answer." in json.dumps(turn.events[-2])
    (text,) = injected(requests[-1])
    assert CODE in text and "Port the worker" in text
    assert codex.user.run("status").stdout == "🟢 0% ctx · gpt-5.5\n"

    codex.compact(turn.thread_id, then="Both starts fire.")
    assert len(injected(last(responses))) == 1
    codex.compact(turn.thread_id)
    codex.run("No start fired.", turn.thread_id)
    assert [CODE in text for text in injected(last(responses))] == [True]


def test_a_handoff_in_code_mode_with_unapproved_hooks(make_codex, responses):
    codex = make_codex(model="gpt-6.3-astra")
    codex.user.run("install")
    responses.script(
        custom_call("exec", f"await tools.mcp__cairn__handoff({json.dumps({'brief': BRIEF})})"), say("Ok.")
    )
    codex.run("Cairn Handoff")
    assert codex.user.texts("verbatim") == [CODE]


def test_subagents_get_the_constraints_in_both_hosts(claude, codex, responses):
    share_a_project(claude, codex)
    codex.user.handoff(BRIEF)

    def once_the_subagent_has_asked(request):
        deadline = time.monotonic() + 20
        while not responses.seen("other") and time.monotonic() < deadline:
            time.sleep(0.1)
        return say("Done.")

    responses.script(call("spawn_agent", {"message": "Look around."}, "multi_agent_v1"), once_the_subagent_has_asked)
    codex.run("Delegate.")
    task = {
        "description": "Look",
        "prompt": "Look around.",
        "subagent_type": "general-purpose",
        "run_in_background": False,
    }
    claude.api.script(Reply(tool_calls=[ToolCall("Agent", task)]))
    claude.ask("Delegate.")
    theirs = next(text for text in map(mock_anthropic.request_text, claude.api.seen("main")) if "Delegate." not in text)
    for request in (responses.seen("other")[0].text, theirs):
        (text,) = injected(request)
        assert "migrations/" in text and "Postgres" not in text


def test_install_doctor_and_uninstall(make_codex, responses):
    codex = make_codex(config="# my comment")
    user, settings = codex.user, codex.codex_home / "config.toml"
    original = settings.read_text()
    assert "Would: Install the plugin in Codex" in user.run("install", "--dry-run").stdout
    assert settings.read_text() == original and not (user.state / "plugin").exists()
    assert "approve Cairn's hooks" in user.run("install").stdout and "trusted_hash" not in settings.read_text()
    (copy,) = codex.codex_home.glob("plugins/cache/cairn/cairn/*")
    assert not {"tests", ".venv", ".git"} & {path.name for path in copy.iterdir()}
    codex.run("Not approved yet.")
    assert "/hooks" in user.run("doctor", code=1).stdout
    codex.trust_hooks()
    codex.run("Approved.")
    user.run("install")
    user.run("doctor")
    assert {hook["trustStatus"] for hook in codex.hooks()["hooks"]} == {"trusted"}
    user.run("uninstall")
    assert settings.read_text() == original


def test_a_config_that_does_not_parse_is_left_alone(make_codex):
    codex = make_codex(config="broken = [")
    original = (codex.codex_home / "config.toml").read_text()
    assert "config" in codex.user.run("install", code=1).stderr
    assert (codex.codex_home / "config.toml").read_text() == original


def test_the_codex_snippet(make_codex, responses):
    codex = make_codex()
    (codex.home.parent / "programs" / "cairn").symlink_to(LAUNCHER)
    with (codex.codex_home / "config.toml").open("a") as file:
        file.write((ROOT / "integration" / "codex-config.toml").read_text())
    (codex.project / "AGENTS.md").write_text((ROOT / "integration" / "AGENTS.tools.md").read_text())
    responses.script(call("handoff", {"brief": BRIEF}, "mcp__cairn"), say("Saved."))
    codex.run("Cairn Handoff")
    assert codex.user.texts("verbatim") == [CODE] and 'says "Cairn resume"' in last(responses)


@pytest.mark.parametrize("snippet", ["command", "file"])
def test_the_claude_snippets(claude, snippet):
    (claude.root / "programs" / "cairn").symlink_to(LAUNCHER)
    if snippet == "file":
        (claude.project / ".mcp.json").write_text((ROOT / "integration" / "mcp.json").read_text())
    else:
        claude.run(
            *shlex.split((ROOT / "integration" / "README.md").read_text().split("```sh\n")[1].split("\n")[0])[1:]
        )
    claude.update_settings({"enableAllProjectMcpServers": True, "permissions": {"allow": ["mcp__cairn"]}})
    claude.api.script(Reply(tool_calls=[ToolCall("mcp__cairn__handoff", {"brief": BRIEF})]), Reply("Saved."))
    claude.ask("Cairn Handoff")
    assert claude.user.texts("verbatim") == [CODE]


def test_a_memory_merged_from_another_clone_reaches_both_hosts(claude, codex, responses):
    share_a_project(claude, codex)
    user, other = codex.user, codex.home / "other"
    (user.project / "auth.py").write_text("SLASH = True\n")
    user.run("init", "--share")
    user.git("add", "-A")
    user.git("commit", "-qm", "Start")
    user.git("clone", "-q", user.project, other)
    user.save("Callbacks need the slash", "--anchor", "auth.py", cwd=other)
    user.save("Our own note")
    for clone in (other, user.project):
        user.git("commit", "-qam", "Remember", cwd=clone)
    user.git("pull", "-q", "--no-rebase", "--no-edit", other, "main")

    edit = {"file_path": str(user.project / "auth.py"), "content": "SLASH = False\n"}
    claude.update_settings({"permissions": {"allow": ["Write", "Read"]}})
    claude.api.script(Reply(tool_calls=[ToolCall("Read", {"file_path": edit["file_path"]})]))
    claude.api.script(Reply(tool_calls=[ToolCall("Write", edit)]), Reply("Edited."))
    claude.ask("Change it.")
    at_start, at_edit = injected(last_request(claude))
    assert "Our own note" in at_start and "the slash" in at_start and "STALE" not in at_start and "the slash" in at_edit

    patch = "*** Begin Patch\n*** Update File: auth.py\n@@\n-SLASH = False\n+SLASH = None\n*** End Patch\n"
    responses.script(custom_call("apply_patch", patch), say("Edited."))
    codex.run("Change it again.")
    claude.ask("And now?")
    assert ["the slash — The body. [STALE" in text for text in injected(last(responses) + last_request(claude))] == [
        True
    ] * 3


def test_the_trail_survives_an_encrypted_compaction_a_rewind_and_the_session(codex, responses):
    patch = "*** Begin Patch\n*** Add File: src/store.py\n+import sqlite3\n*** End Patch\n"
    check = call("exec_command", {"cmd": "python3 -m py_compile src/store.py"}, tokens=250_000)
    responses.script(custom_call("apply_patch", patch), check, say("Done."))
    thread = codex.run("Store the notes in SQLite. Never use an ORM.").thread_id
    (text,) = injected(last(responses))
    assert "- src/store.py" in text and "- python3 -m py_compile src/store.py" in text
    assert "The request under way\n- Store the notes in SQLite. Never use an ORM." in text
    (report,) = codex.user.json("audit")
    fates = {fact["kind"]: (fact["host"], fact["fate"]) for fact in report["facts"]}
    assert (fates["file"], fates["command"], fates["message"]) == (
        (None, "restored"),
        (None, "restored"),
        (True, "kept"),
    )
    assert "summary is encrypted" in codex.user.run("audit").stdout

    codex.run("A wrong turn.", thread)
    records = map(json.loads, codex.rollouts()[0].read_bytes().splitlines())
    turn = [record["payload"]["turn_id"] for record in records if record["payload"].get("type") == "task_started"][-1]
    codex.rpc(("thread/resume", {"threadId": thread}), ("thread/revert", {"threadId": thread, "beforeTurnId": turn}))
    codex.run("A better turn.", thread)
    responses.script(call("resume", {}, "mcp__cairn"), say("Resumed."))
    codex.run("Cairn resume")
    resumed = flatten(responses.seen("main")[-1].input[-1])
    assert "Store the notes in SQLite. Never use an ORM." in resumed and "A better turn." in resumed
    assert "A wrong turn." not in last(responses)


def test_the_manuals_own_commands_for_codex(make_codex, responses, repository):
    codex = make_codex()
    for line in re.findall(r"^codex plugin .*", (ROOT / "docs" / "hosts.md").read_text("utf-8"), re.MULTILINE):
        codex.cli(*shlex.split(line.replace("<this repository>", str(repository)))[1:])
    codex.trust_hooks()
    codex.user.handoff(BRIEF)
    for _ in range(2):  # running must not change the approved copy
        codex.run("Hello.")
        assert CODE in injected(last(responses))[0]


def test_doctor_fails_where_codex_runs_no_hooks_or_an_older_cairn(codex):
    def failing():
        return {
            check["name"]: check["fix"] for check in codex.user.json("doctor", code=None)["checks"] if not check["ok"]
        }

    codex.run("Hello.")
    assert failing() == {}
    newer = codex.home / "newer"
    shutil.copytree(codex.user.state / "plugin", newer)
    for path in (newer / "cairn" / "__init__.py", newer / ".codex-plugin" / "plugin.json"):
        path.write_text(path.read_text().replace(__version__, "99.0.0"))
    codex.user.launcher = newer / "plugin" / "cairn"
    assert failing() == {"codex version": "Run `cairn install`."}
    codex.user.run("install")
    assert list(failing()) == ["codex hooks"]
    subprocess.run([codex.binary, "features", "disable", "hooks"], env=codex.env, check=True)
    assert list(failing()) == ["codex"]
