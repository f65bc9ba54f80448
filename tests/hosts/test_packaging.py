"""Installed copies work without the checkout."""

import shutil
import subprocess
import sys

import pytest

from cairn import api
from tests.conftest import package_index_settings
from tests.hosts.test_real_claude import last_request
from tests.hosts.test_real_codex import last
from tests.kit.mock_anthropic import Reply
from tests.kit.mock_responses import call, say
from tests.support.user import BRIEF, CODE, injected, summary_with


def build(user, *command, **env):
    done = subprocess.run(
        [sys.executable, "-m", *map(str, command)],
        env={**user.env, **package_index_settings(), **env},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_an_installed_wheel_runs_the_loop_in_both_hosts(
    claude, make_codex, responses, repository, bare_python, tmp_path
):
    checkout, codex = shutil.copytree(repository, tmp_path / "checkout"), make_codex()
    build(claude.user, "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, checkout)
    shutil.rmtree(checkout)
    build(claude.user, "venv", tmp_path / "venv")
    build(claude.user, "pip", "--python", tmp_path / "venv" / "bin" / "python", "install", *tmp_path.glob("*.whl"))
    claude.project = claude.user.project = codex.project
    claude.env["CAIRN_HOME"] = str(codex.user.state)
    for host in (claude, codex):
        host.env["PATH"] = f"{bare_python}:{host.env['PATH']}"
        host.user.run("install", launcher=tmp_path / "venv" / "bin" / "cairn")
    codex.trust_hooks()

    session = claude.ask("Start.")["session_id"]
    claude.api.script(Reply(summary_with(BRIEF)), kind="compact")
    claude.compact(session)
    assert codex.user.json("log")[0]["validation"] == "valid"
    responses.script(call("handoff", {"brief": "Next: Back again"}, "mcp__cairn"), say("Saved."))
    codex.run("Go on.")
    assert CODE in injected(last(responses))[0]
    claude.ask("And on.")
    assert "Back again" in injected(last_request(claude))[0]


@pytest.mark.host
def test_pipx_from_git(user, repository):
    build(user, "pipx", "install", f"git+file://localhost{repository}")  # an older pipx wants a host
    command = user.home / ".local" / "bin" / "cairn"
    assert "SKIP LOCKED" in user.run("demo", launcher=command).stdout
    assert "left alone" in user.run("install", launcher=command).stdout
    assert user.json("handoff", stdin=BRIEF, launcher=user.state / "bin" / "cairn")["validation"] == "valid"


def test_the_library(user):
    folder = str(user.project)
    api.handoff(BRIEF, folder=folder)
    note = api.save("fact", "Postgres runs on 5433", "Since the move.", folder=folder)
    assert {hit["source"] for hit in api.search("postgres", folder=folder)} == {"memory", "ledger"}
    assert CODE in api.resume(folder=folder) and api.get(note["id"], folder=folder)["body"] == "Since the move."
