"""A hook with nothing to do starts no Python, and every hook that has something to do still does it."""

import json
import os
import random
import re
import shlex
import shutil
import sys

import pytest

from cairn.base.shell import failures
from tests.hosts.test_real_chat_hosts import installed
from tests.kit import mock_anthropic
from tests.sessions.test_fixes import AGAIN, overcome
from tests.support.transcripts import Rollout, Transcript
from tests.support.user import BRIEF, LAUNCHER, ROOT

pytestmark = pytest.mark.launcher

MAKE = {"tool_name": "Bash", "tool_input": {"command": "make"}}
MADE = {**MAKE, "tool_response": {"stdout": "Compiled error.c"}}


def rest(user, session="s2", starts=True, **payload):
    """Starts a session, and lets its first hook find that there is nothing to do."""
    if starts:
        user.start(session, **payload)
    for path in filter(os.path.isfile, user.state.rglob("*")):
        os.utime(path, (path.stat().st_mtime - 5,) * 2)  # some shells compare whole seconds
    user.hook("pre-tool", session, **MAKE, **payload)


def starts_python(user, event, session="s2", shell="sh", env=None, **payload):
    """With a stand-in for Python, so the call changes nothing."""
    known = user.state / "python"
    real, stand_in = known.read_text(), user.home / "stand-in"
    stand_in.write_text("#!/bin/sh\ncat\n")
    stand_in.chmod(0o755)
    known.write_text(f"{stand_in}\n")
    sent = json.dumps({"session_id": session, "cwd": str(user.project), **payload})
    passed_on = user.run(LAUNCHER, "hook", event, stdin=sent, launcher=shutil.which(shell), env=env).stdout
    known.write_text(real)
    assert passed_on in ("", sent)
    return bool(passed_on)


@pytest.fixture
def resting(user):
    user.launcher = None
    overcome(user)
    user.hook("stop")
    user.handoff(BRIEF)
    (user.project / "a.py").write_text("a\n")
    user.save("Mind the lock", "--anchor", "a.py")
    user.launcher = LAUNCHER
    rest(user)
    assert not starts_python(user, "tool", **MADE)
    return user


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_idle_hooks_start_no_python(resting, shell):
    piped = {"tool_input": {"command": "make | tail"}, "tool_response": {"stdout": "größe $(x) \\n * done"}}
    assert not starts_python(resting, "prompt", shell=shell, prompt="Go on")
    assert not starts_python(resting, "pre-tool", shell=shell, **MAKE)
    assert not starts_python(resting, "tool", shell=shell, **MADE)
    assert not starts_python(resting, "tool", shell=shell, tool_name="Bash", **piped)
    assert starts_python(resting, "stop", shell=shell) and starts_python(resting, "prompt", "other", shell=shell)


def test_tools_that_only_look_call_no_hook():
    hooks = json.loads((ROOT / "hooks" / "hooks.json").read_text())["hooks"]
    for tool, is_called in {"Read": False, "Grep": False, "Bash": True, "Write": True}.items():
        matchers = [hooks[event][0]["matcher"] for event in ("PreToolUse", "PostToolUse", "PostToolUseFailure")]
        assert [bool(re.search(matcher, tool)) for matcher in matchers] == [is_called] * 3


@pytest.mark.parametrize("clock_shift", [0, 3600], ids=["as it is", "after the clock went back"])
def test_a_rule_added_meanwhile_stops_the_next_call(resting, clock_shift):
    marker = resting.state / "idle" / "s2.tests"
    os.utime(marker, (marker.stat().st_mtime + clock_shift,) * 2)
    resting.run("rule", "add", "Never push", "--command", "git push")
    assert "Never push" in resting.denial("git push", "s2")
    rest(resting)
    assert not starts_python(resting, "tool", **MADE) and "Never push" in resting.denial("git push", "s2")


def test_an_imported_rule_stops_the_next_call(resting):
    elsewhere = {"CAIRN_HOME": str(resting.home / "other")}
    resting.run("rule", "add", "Never push", "--command", "git push", env=elsewhere)
    (resting.home / "export.jsonl").write_text(resting.run("export", env=elsewhere).stdout)
    resting.run("import", resting.home / "export.jsonl")
    assert "Never push" in resting.denial("git push", "s2")


@pytest.mark.parametrize(
    "failure",
    [
        {"tool_input": {"command": "npm run build"}, "error": f"Exit code 2\n{AGAIN}"},
        {"tool_input": {"command": "npm run build | tail"}, "tool_response": {"stdout": AGAIN}},
        {"tool_input": {"command": "npm run build\necho done"}, "tool_response": {"stdout": AGAIN}},
    ],
    ids=["failed", "piped", "two lines"],
)
def test_a_failed_command_gets_its_fix(resting, failure):
    assert "npm install" in resting.context("tool", "s2", tool_name="Bash", **failure)


def test_every_sign_of_a_failure_starts_python_in_any_letter_case(resting):
    dice = random.Random(1)
    for sign in failures.SIGNS:
        spelled = "".join(dice.choice((letter, letter.upper())) for letter in sign)
        call = {"tool_input": {"command": "make; true"}, "tool_response": {"stdout": f"a {spelled} b"}}
        assert starts_python(resting, "tool", tool_name="Bash", **call), spelled


def test_an_anchored_edit_gets_its_note(resting):
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(resting.project / "a.py")}}
    assert "Mind the lock" in resting.context("tool", "s2", **edit)


def test_cairns_own_tool_is_told_its_session(resting):
    assert "s2" in resting.hook("pre-tool", "s2", tool_name="mcp__plugin_cairn_cairn__search", tool_input={})


@pytest.mark.parametrize("scope", [[], ["--project"]])
def test_a_nudge_that_is_switched_on_meanwhile_arrives(resting, scope):
    resting.run("config", "set", "nudge", "true", *scope)
    resting.run("config", "set", "window", "200000", *scope)
    rest(resting)
    Transcript(resting, "s2").said("Full.", 190_000)
    assert "handoff" in resting.context("tool", "s2", **MADE)


def test_codex_is_idle_before_a_call_and_is_given_what_it_is_owed(user):
    user.handoff(BRIEF)
    rollout = Rollout(user).typed("Work").counted(190_000)
    rest(user, "c1", **rollout.payload)
    assert not starts_python(user, "pre-tool", "c1", **MAKE)
    assert "handoff" in user.context("tool", "c1", **MAKE, **rollout.payload)
    assert not starts_python(user, "tool", "c1", **MAKE, tool_response="Compiled")
    rollout.compacted()
    user.hook("post-compact", "c1", **rollout.payload)
    assert "migrations/" in user.context("tool", "c1", **MAKE, **rollout.payload)


@pytest.mark.parametrize("content", ["", "older /nowhere\n", "\0\xff garbage", "tool [\n"])
def test_a_damaged_marker_means_work(resting, content):
    (resting.state / "idle" / "s2.tests").write_text(content)
    assert starts_python(resting, "tool", **MADE)


@pytest.mark.parametrize("session", ["../idle/s2", "s2 ", "*", "$(echo s2)", ""])
def test_a_sessions_id_is_never_a_path_or_a_command(resting, session):
    assert starts_python(resting, "prompt", session)


def test_a_long_payload_arrives_whole(resting):
    assert starts_python(resting, "prompt", prompt="é%s\\ " * 100_000)


def test_a_macs_stub_is_not_run(user):
    system = user.home / "system"
    system.mkdir()
    for name, script in {"xcode-select": "exit 2", "python3": f"touch {shlex.quote(str(user.home))}/dialog"}.items():
        (system / name).write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n")
        (system / name).chmod(0o755)
    assert "Python 3.9" in user.hook("session-start", env={"PATH": str(system)})
    user.run("log", env={"PATH": f"{system}:{os.path.dirname(sys.executable)}"})
    assert not (user.home / "dialog").exists()


def logging_python(user):
    """Returns a function that lists the hooks for which Python was started."""
    user.before_python('echo "$hook" >> "$HOME/started"')
    return lambda: (user.home / "started").read_text().split()


def test_the_real_claude_code_starts_no_python_for_its_later_calls(claude):
    claude.user.run("install", "--host", "claude")
    claude.update_settings({"permissions": {"allow": ["Bash"]}})
    claude.user.run("rule", "add", "Never push", "--command", "git push", "--path", "migrations/")
    started = logging_python(claude.user)
    calls = [mock_anthropic.ToolCall("Bash", {"command": command}) for command in ["sleep 2", *["true"] * 8]]
    claude.api.script(*[mock_anthropic.Reply(tool_calls=[call]) for call in calls])
    claude.ask("Work.")
    assert len(claude.api.seen("main")) == 10 and claude.user.events("command")
    assert started().count("pre-tool") <= 2 and not {"prompt", "tool", "stop"} & set(started())


@pytest.mark.parametrize(("name", "idle_events"), [("opencode", ["pre-tool", "tool"]), ("copilot", ["pre-tool"])])
@pytest.mark.host
def test_nor_do_the_real_opencode_and_copilot(request, name, idle_events):
    host = installed(request, name)
    started = logging_python(host.user)
    host.turn("Work.", host.running("sleep 2"), *[host.running("true")] * 8)
    assert len(host.api.seen("main")) == 10 and "session-start" in started()
    assert sum(map(started().count, idle_events)) <= 2
