"""Whatever sessions have done, everything that reads succeeds and ends. SEQUENCE_SEEDS=100 plays more sequences."""

import os
import subprocess
import sys

import pytest

from cairn.cli.commands import COMMANDS
from tests import sequences
from tests.mcp_client import Client
from tests.test_real_claude import install_from_git
from tests.transcripts import Rollout
from tests.user import ROOT

SEEDS = range(int(os.environ.get("SEQUENCE_SEEDS", "3")))


def test_every_command_is_played_or_excluded_for_a_reason():
    excluded = [name for names in sequences.EXCLUDED_COMMANDS.values() for name in names]
    assert sorted([*sequences.READING_COMMANDS, *excluded]) == sorted(COMMANDS)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("host", ["claude", "codex", "both"])
def test_everything_reads_after_every_step(tmp_path, host, seed):
    command = [sys.executable, "-m", "tests.sequences", tmp_path.resolve() / "home", host, str(seed)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    lines = done.stdout.splitlines()
    steps = [line for line in lines if not line.startswith(" ")]
    assert done.returncode == 0, f"after {steps}, in {lines[-1:]}:\n{done.stderr}"
    assert len(steps) == sequences.LENGTH


def test_a_fork_of_a_session_that_was_given_nothing_hears_the_news(user):
    user.start("c1", **Rollout(user, "c1").payload)
    user.handoff("## Constraints\n- [project] Never edit vendor/", "other")
    fork = Rollout(user, "c2", forked_from_id="c1")
    assert "Never edit vendor/" in user.start("c2", "fork", **fork.payload)


def test_resume_after_a_prompt_a_compaction_and_the_exit_in_the_real_claude_code(claude, repository):
    install_from_git(claude, repository)
    session = claude.ask("Move the queue to Postgres.")["session_id"]
    claude.compact(session)
    assert "Move the queue to Postgres." in claude.user.run("resume").stdout
    with Client(claude.user) as client:
        assert "Move the queue to Postgres." in client.content(client.call("resume", {"session_id": session}))["text"]
