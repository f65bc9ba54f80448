"""How full a context is, and of which window."""

import json
import subprocess
import sys
from dataclasses import dataclass

import pytest

from cairn.base import models
from cairn.hosts.claude import usage
from cairn.hosts.codex import launch, settings
from tests.kit import mock_responses
from tests.kit.mock_anthropic import Reply, Usage
from tests.support.transcripts import Rollout, Transcript
from tests.support.user import BRIEF, ROOT

LIMIT = "model_auto_compact_token_limit"
ITERATIONS = (
    {"type": "message", "input_tokens": 75_002, "output_tokens": 10},
    {"type": "advisor_message", "input_tokens": 90_000, "output_tokens": 500},
    {"type": "message", "input_tokens": 2, "cache_read_input_tokens": 76_000, "output_tokens": 20},
)
SUMMED = {"input_tokens": 75_004, "cache_read_input_tokens": 76_000, "output_tokens": 30}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def status(user, session="s1"):
    return user.tool("context_status", {"session_id": session})


def told(user, model, size, **payload):
    started = {"CLAUDE_PROJECT_DIR": str(user.project)}
    user.hook("tool", model=model, context_window={"context_window_size": size}, env=started, **payload)


def test_the_context_is_that_of_the_last_message_iteration(user):
    message = {"model": "claude-sonnet-4-6", "content": [], "usage": {**SUMMED, "iterations": ITERATIONS}}
    Transcript(user).add("assistant", message=message)
    user.hook("prompt")
    found = status(user)
    assert (found["usedTokens"], found["zone"]) == (76_002, "green")


@pytest.mark.parametrize(
    ("iterations", "tokens"),
    [([], 151_004), (None, 151_004), ("x", 151_004), ([None, 3], 151_004), (list(ITERATIONS[:2]), 75_002)],
)
def test_odd_iterations(iterations, tokens):
    assert usage.tokens_in({"usage": {**SUMMED, "iterations": iterations}}) == tokens


def test_a_real_fork_finds_a_parent_whose_reply_had_iterations(claude, anthropic):
    @dataclass(frozen=True)
    class Iterated(Usage):
        iterations: tuple = ()

    zeros = {"cache_read_input_tokens": 0, "cache_creation_input_tokens": 0}
    claude.user.run("install", "--host", "claude")
    anthropic.script(Reply("Done.", usage=Iterated(**SUMMED, iterations=tuple({**zeros, **i} for i in ITERATIONS))))
    parent = claude.ask("Start.")["session_id"]
    assert status(claude.user, parent)["usedTokens"] == 76_002
    claude.user.handoff(BRIEF, parent)
    fork = claude.ask("Fork.", parent, args=("--fork-session",))["session_id"]
    assert "Don't commit yet" in claude.user.context("subagent-start", fork, agent_id="a")


def cap(tokens):
    return {"autoCompactWindow": tokens}


def cap_for(model, tokens):
    return {"modelSettings": {model: cap(tokens)}}


LARGE = "claude-opus-4-8"
CLAUDE_CASES = [  # model; user, project and local settings; the window
    (LARGE, {}, {}, {}, 400_000),
    (LARGE, cap(150_000), {}, {}, 150_000),
    (LARGE, cap(150_000), cap(250_000), {}, 250_000),
    (LARGE, cap_for(LARGE, 300_000), cap(250_000), cap(600_000), 600_000),
    (LARGE, {**cap_for(LARGE, 300_000), **cap(200_000)}, {}, {}, 300_000),
    (LARGE, {**cap_for(LARGE, "auto"), **cap(200_000)}, {}, {}, 400_000),
    (LARGE, cap(150_000), cap("250000"), cap(50_000), 150_000),
    (LARGE, {"autoCompactEnabled": False, **cap(150_000)}, {}, {}, 1_000_000),
    ("claude-sonnet-4-6[1m]", {}, {}, {}, 1_000_000),
    ("claude-opus-4-5-20251101", cap_for("claude-opus-4-5", 150_000), {}, {}, 150_000),
    ("claude-opus-4-6", cap(600_000), {}, {}, 200_000),
]


def write_claude_settings(user, *layers):
    paths = [user.home / ".claude/settings.json", user.project / ".claude/settings.json"]
    for path, layer in zip([*paths, user.project / ".claude/settings.local.json"], layers):
        write(path, json.dumps(layer))


@pytest.mark.parametrize("case", CLAUDE_CASES)
def test_claude_codes_window_without_the_status_line(user, case):
    model, *layers, window = case
    write_claude_settings(user, *layers)
    Transcript(user).said("Hi", 90_000, model.removesuffix("[1m]"))
    told(user, model, models.profile(model).window or 200_000)
    assert status(user)["window"] == window


def test_the_real_claude_code_has_those_windows(claude):
    for model, *layers, window in CLAUDE_CASES:
        write_claude_settings(claude.user, *layers)
        shown = "1m" if window == 1_000_000 else f"{window // 1000}k"
        assert f" / {shown} (" in claude.ask("/context", args=("--model", model))["result"], layers


def test_the_real_claude_code_tells_hooks_a_size_that_its_transcript_hides(claude):
    claude.user.run("install", "--host", "claude")
    session = claude.ask("Hi.", args=("--model", "claude-sonnet-4-6[1m]"))["session_id"]
    assert status(claude.user, session)["window"] == 1_000_000


def test_the_told_size_is_not_a_subagents_or_an_earlier_models(user):
    transcript = Transcript(user).said("Hi", 50_000, "my-own-model")
    told(user, "my-own-model", 128_000)
    told(user, "claude-haiku-4-5", 200_000, agent_id="a")
    assert status(user)["window"] == 128_000
    transcript.said("Hi", 50_000, LARGE)
    write(user.project / ".claude/settings.json", "{broken")
    assert status(user)["window"] == 400_000


@pytest.mark.parametrize("model", ["claude-opus-4-5", "claude-opus-4-6", "claude-opus-4-7", "claude-sonnet-5"])
def test_profiles_agree_with_the_real_claude_code(claude, model):
    reported = claude.ask("Hi.", args=("--model", model))["modelUsage"][model]
    profile = models.profile(model)
    assert (profile.window, profile.output) == (reported["contextWindow"], reported["maxOutputTokens"])


def trust(user, level="trusted"):
    return f'[projects.{json.dumps(str(user.project))}]\ntrust_level = "{level}"\n'


def codex_window(user):
    return user.tool("context_status", {}, {"sessionId": "c1"})["window"]


@pytest.mark.parametrize(
    ("text", "window"),
    [
        (f'notes = """\n[steps]\n{LIMIT} = 1\n"""\n{LIMIT} = 50_000\n', 50_000),
        (f"notes = '''\n{LIMIT} = 1\n'''\n", 200_000),
        (f'\ufeff"{LIMIT}" = 50000\r\n', 50_000),
        (f'profile = "low"\n{LIMIT} = 90000\n[profiles.low]\n{LIMIT} = 50000\n', 50_000),
        (f"[profiles.low]\n{LIMIT} = 50000\n", 200_000),
        (f"{LIMIT} = true\n", 200_000),
    ],
)
def test_codexs_limit_is_read_as_toml(user, text, window):
    user.start("c1", **Rollout(user).counted(40_000).payload)
    write(user.home / ".codex/config.toml", text)
    assert codex_window(user) == window


def test_the_nearest_limit_of_a_trusted_project_wins(user):
    (below := user.project / "api").mkdir()
    user.start("c1", cwd=below, **Rollout(user, cwd=str(below)).counted(40_000).payload)
    write(user.project / ".codex/config.toml", f"{LIMIT} = 50000")
    for listing, window in [("", 90_000), (trust(user, "untrusted"), 90_000), (trust(user), 50_000)]:
        write(user.home / ".codex/config.toml", f"{LIMIT} = 90000\n{listing}")
        assert codex_window(user) == window
    write(below / ".codex/config.toml", f"{LIMIT} = 80000")
    assert codex_window(user) == 80_000
    assert "50% ctx" in user.run("status").stdout


@pytest.mark.parametrize("place", ["project", "profile"])
def test_the_real_codex_compacts_at_the_limit_that_cairn_finds(codex, responses, place):
    flags = []
    if place == "project":
        write(codex.project / ".codex/config.toml", f"{LIMIT} = 50000")
    elif sys.platform == "linux":
        write(codex.codex_home / "low.config.toml", f"{LIMIT} = 50000")
        flags = ["--profile", "low"]
    else:
        pytest.skip("only Linux shows the profile")
    listing = mock_responses.call("exec_command", {"cmd": "ls"})
    responses.script(mock_responses.say("One.", tokens=40_000), listing, mock_responses.say("Two.", tokens=51_000))
    thread = json.loads(codex.cli("exec", *flags, "--json", "Go.").stdout.partition("\n")[0])["thread_id"]
    assert "80% ctx" in codex.user.run("status").stdout
    codex.cli("exec", *flags, "resume", thread, "More.")
    assert "80% full" in responses.seen("main")[-1].text and not responses.seen("compact")
    codex.cli("exec", *flags, "resume", thread, "Again.")
    assert responses.seen("compact")


@pytest.mark.parametrize("line", ["-p low", "exec --profile low Go", "--profile=low", "-plow", "-p=low -- -p other"])
def test_the_ways_to_name_a_profile(line):
    assert launch.profile_in(line.split()) == "low"
    assert launch.profile_in(["--", *line.split()]) == ""


def test_an_idle_hook_parses_no_toml(user):
    rollout = Rollout(user).counted(1000)

    def parses():
        boot = [sys.executable, "-I", "-S", "-X", "importtime", ROOT / "plugin" / "boot.py", "known", user.state]
        payload = json.dumps({"session_id": "c1", "cwd": str(user.project), **rollout.payload})
        done = subprocess.run([*boot, "hook", "tool"], input=payload, env=user.env, capture_output=True, text=True)
        assert "subprocess" not in done.stderr
        return "toml" in done.stderr

    write(user.home / ".codex/config.toml", 'model = "gpt-5.5"')
    assert not parses()
    write(user.home / ".codex/config.toml", f"{LIMIT} = 50000")
    assert [parses(), parses()] == [True, False]


def test_broken_toml_is_reported_once(unlucky):
    rollout = Rollout(unlucky).counted(150_000)
    write(unlucky.home / ".codex/config.toml", f"{LIMIT} = ")
    assert codex_window(unlucky) == 200_000
    assert "75% full" in unlucky.context("tool", "c1", **rollout.payload)
    assert unlucky.errors().count("config.toml is not valid TOML") == 1


def test_the_bridges_model_may_follow_a_multi_line_string(tmp_path):
    write(tmp_path / "home/.codex/config.toml", 'notes = """\n[steps]\n"""\nmodel = "gpt-6-sol"\n')
    assert settings.model() == "gpt-6-sol"
