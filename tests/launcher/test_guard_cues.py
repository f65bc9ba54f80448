"""The launcher starts Python for every call that matches a guard, and for few others."""

import json
import os
import random
import subprocess

import pytest

from bench import sessions
from cairn.base import project
from cairn.core.rules.act import Act
from cairn.core.session.host import Call
from tests.conftest import shared
from tests.launcher.test_idle import rest
from tests.rules import test_guards
from tests.support.transcripts import Rollout
from tests.support.user import LAUNCHER


def waking(user, calls, shell="sh", session="s2"):
    """For each tool and input, whether the launcher's own test finds work. One shell runs them all."""
    functions = LAUNCHER.read_text().partition("\npayload=\n")[0]
    script = f"{functions}\nset -f\nwhile IFS= read -r payload; do is_idle pre-tool && echo idle || echo work; done"
    payloads = [
        {"session_id": session, "cwd": str(user.project), "tool_name": name, "tool_input": given}
        for name, given in calls
    ]
    sent = "".join(json.dumps(each, separators=(",", ":"), ensure_ascii=False) + "\n" for each in payloads)
    done = subprocess.run(
        [shell, "-c", script, LAUNCHER], input=sent.encode(errors="replace"), env=user.env, capture_output=True
    )
    assert len(done.stdout.split()) == len(calls) and not done.stderr
    return [answer == b"work" for answer in done.stdout.split()]


def guarded(user, *flags, **payload):
    rule = user.json("rule", "add", "A rule", *flags)["id"]
    rest(user, **payload)
    return rule


def missed(user, scripts, shell="sh"):
    """The scripts that match a standing rule, but for which the launcher would start no Python."""
    (rule,) = user.json("rule", "list")
    wakes = waking(user, [("Bash", {"command": script}) for script in scripts], shell)
    found = []
    for script in (script for script, does in zip(scripts, wakes) if not does):
        call = Call("pre-tool", "s2", str(user.project), "")
        call.command = script
        found += [script] * bool(Act(project.of_session(call.folder), call).breaks(rule["commands"], rule["paths"]))
    return found


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_every_spelling_of_a_guarded_command_starts_python(user, shell):
    split = ["g\\it push", "git 'pu'sh", 'git "pu""sh"', "c=push; git $c", "echo a\ngit\tpush", "cmd /c GIT.EXE push"]
    for guard, stopped, _ in [
        ("git push", split, []),
        *test_guards.test_options_may_stand_anywhere.pytestmark[0].args[1],
    ]:
        rule = guarded(user, "--command", guard)
        assert missed(user, stopped, shell) == []
        user.run("rule", "lift", rule)


GUARDS = """git commit --amend, git commit --no-verify, git commit -a, git add --all, git branch -D, git branch --delete,
    git --force, git push -f, git push --delete, git checkout -- ., rm -rf, rm --force, tar -xf, npm i --global,
    find -delete, make deploy -j4, docker-compose down -v, curl --request=DELETE"""
OPTIONS = """--amend --'amend' -n -"n" -an -qvan --no-verify --all -A -D -d -f --force --delete +main :old -- . -r -R -vfR
    --recursive -xzf -x --global -delete -j4 -v --request=DELETE --force-with-lease"""


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_any_mix_of_options_that_matches_starts_python(user, shell):
    dice = random.Random(1)
    for guard in map(str.strip, GUARDS.split(",")):
        rule = guarded(user, f"--command={guard}")
        starts = [guard.partition(" -")[0], "git push origin", "git branch", "git commit", "npm add"]
        scripts = [" ".join([dice.choice(starts), *dice.sample(OPTIONS.split(), 4)]) for _ in range(200)]
        assert missed(user, scripts, shell) == []
        user.run("rule", "lift", rule)


def test_a_command_without_the_guarded_option_starts_none(user):
    guarded(user, "--command", "git commit --amend", "--command", "git commit --no-verify", "--command", "git stash")
    scripts = {
        "git commit -m 'Mend the parser'": False,
        "git diff -- auto_stash.go stash_test.go": False,
        "cat .git/refs/stash": False,
        "git commit -qn": True,
        "git commit --amend": True,
    }
    assert dict(zip(scripts, waking(user, [("Bash", {"command": script}) for script in scripts]))) == scripts


def test_every_write_starts_python(user):
    (user.project / "db" / "migrations").mkdir(parents=True)
    (user.project / "db" / "migrations" / "1.sql").touch()
    guarded(user, "--path", "db/migrations/")
    assert missed(user, test_guards.WRITES) == []


def test_no_real_command_that_matches_is_missed(user):
    shared("sessions", "truth.py")
    truth, replay = sessions.script("truth"), sessions.script("replay")
    scripts = sorted({call.command for path in sessions.paths()[::8] for call in truth.read(replay.load(path)).calls})
    guarded(
        user,
        "--path",
        "*.go",
        "--path",
        "cmd/",
        *(f"--command={each}" for each in ("git commit", "go test", "bun add", "rm -r")),
    )
    assert len(scripts) > 300 and missed(user, scripts) == []


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_other_calls_start_none(user, shell):
    for name in ("src", "Migrations"):
        (user.project / name).mkdir()
    (user.project / "link").symlink_to("Migrations")
    (user.project / "src" / "b.sql").symlink_to("../Migrations/b.sql")
    guarded(user, "--command", "git push", "--path", "migrations/", "--tool", "create_issue")
    edits = {"src/a.py": False, "Migrations/a.sql": True, "link/a.sql": True, "src/b.sql": True, "new/a.py": True}
    calls = {
        ("Bash", json.dumps({"command": "git status 2>&1 >/dev/null", "description": "Then git push"})): False,
        ("Bash", json.dumps({"command": "git add . && git commit -m 'form'"})): False,
        ("Bash", json.dumps({"command": "echo x > migrations/a"})): True,
        ("Bash", json.dumps({"command": "git commit -m \"$(cat <<'EOF'\nDon't git push > x\nEOF\n)\""})): False,
        ("Bash", json.dumps({"command": "git commit -m \"$(cat <<'EOF'\nText\nEOF\n)\" && git push"})): True,
        ("PowerShell", json.dumps({"command": "GIT push"})): True,
        ("mcp__wiki__read", "{}"): False,
        ("mcp__tracker__Create-Issue", "{}"): True,
        **{
            ("Write", json.dumps({"file_path": os.path.join(user.project, path), "content": "git push > x"})): does
            for path, does in edits.items()
        },
    }
    assert dict(zip(calls, waking(user, [(name, json.loads(given)) for name, given in calls], shell))) == calls


def test_codex_starts_python_for_a_shell_and_a_patch(user):
    guarded(user, "--path", "*.lock", session="c1", **Rollout(user).payload)
    calls = [("Bash", {"command": "zsh"}), ("apply_patch", {"command": "x"}), ("Bash", {"command": "ls"})]
    assert waking(user, calls, session="c1") == [True, True, False]


def test_a_reminder_that_was_given_costs_nothing_until_the_next_context(user):
    guarded(user, "--command", "git commit", "--mode", "remind")
    assert user.denial("git commit", "s2")
    rest(user, starts=False)
    assert waking(user, [("Bash", {"command": "git commit"})]) == [False]
    user.launcher = LAUNCHER
    assert user.denial("git commit", "s2", agent_id="a1")
    user.compact("s2", "Short.")
    assert user.denial("git commit", "s2")
