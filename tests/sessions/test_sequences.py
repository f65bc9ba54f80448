"""Whatever sessions have done, everything that reads succeeds and ends. SEQUENCE_SEEDS=100 plays more sequences."""

import os

import pytest

from cairn.cli.commands import COMMANDS
from tests.hosts.test_real_claude import install_from_git
from tests.support import sequences
from tests.support.mcp_client import Client
from tests.support.transcripts import Rollout

SEEDS = range(int(os.environ.get("SEQUENCE_SEEDS", "1")))


def test_every_command_is_played_or_excluded_for_a_reason():
    excluded = [name for names in sequences.EXCLUDED_COMMANDS.values() for name in names]
    assert sorted([*sequences.READING_COMMANDS, *excluded]) == sorted(COMMANDS)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("host", ["claude", "codex", "both"] if len(SEEDS) > 1 else ["both"])
def test_everything_reads_after_every_step(user, host, seed):
    sequences.play(user, host, seed)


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
