"""Which project a folder belongs to, and where its memory is kept."""

import json
import shutil

import pytest

from tests.kit.mock_anthropic import Reply, ToolCall, request_text
from tests.support.user import BRIEF


@pytest.fixture(params=["bare", "separate"])
def checkouts(user, request):
    """Two worktrees of a repository whose git directory is in neither."""
    git_dir, first, second = (user.home / name for name in ("app.git", "first", "second"))
    if request.param == "bare":
        user.git("clone", "--bare", user.project, git_dir)
        user.git("worktree", "add", first, "main", cwd=git_dir)
    else:
        user.git("clone", "--separate-git-dir", git_dir, user.project, first)
    user.git("worktree", "add", second, cwd=first)
    return first, second


def leave_memory_in(user, checkout, title):
    """As the first release did."""
    user.save(title)
    shutil.move(user.project / ".cairn", checkout / ".cairn")


def test_private_memory_outlives_the_worktree_that_saved_it(user, checkouts):
    first, second = checkouts
    user.start("s1", cwd=second)
    user.save("Ports are fixed", cwd=second)
    user.git("worktree", "remove", second, cwd=first)
    assert user.found("ports", cwd=first) == ["Ports are fixed"]
    assert "Ports are fixed" in user.start("s2", cwd=first)
    assert "Ports are fixed" in user.start("s1", "compact", cwd=second)


def test_memory_that_was_left_in_worktrees_is_gathered(user, checkouts):
    first, second = checkouts
    leave_memory_in(user, first, "Ports are fixed")
    leave_memory_in(user, second, "Ports of the proxy vary")
    (first / ".cairn" / "mine.txt").write_text("Not Cairn's")
    assert "Ports of the proxy vary" in user.start("s1", cwd=first)
    user.git("worktree", "remove", second, cwd=first)
    assert sorted(user.found("ports", cwd=first)) == ["Ports are fixed", "Ports of the proxy vary"]
    assert (first / ".cairn" / "mine.txt").exists() and user.git("status", "--porcelain", cwd=first) == ""


def test_memory_that_cannot_be_moved_still_serves(unlucky):
    unlucky.git("clone", "--separate-git-dir", git_dir := unlucky.home / "app.git", unlucky.project, "../first")
    leave_memory_in(unlucky, first := unlucky.home / "first", "Ports are fixed")
    (git_dir / ".cairn").write_text("In the way")
    assert unlucky.found("ports", cwd=first) == ["Ports are fixed"] and "memory" in unlucky.errors()


def test_shared_memory_stays_in_its_worktree(user, checkouts):
    first, _ = checkouts
    user.save("Ports are fixed", cwd=first)
    user.run("init", "--share", cwd=first)
    assert user.found("ports", cwd=first) == ["Ports are fixed"]
    assert "Ports are fixed" in (first / ".cairn" / "events.jsonl").read_text()


def test_a_submodules_memory_is_in_its_own_checkout(user):
    user.git("-c", "protocol.file.allow=always", "submodule", "add", user.repository("library"), "lib")
    user.git("worktree", "add", linked := user.home / "linked", cwd=user.project / "lib")
    user.save("Ports are fixed", cwd=linked)
    assert "Ports are fixed" in (user.project / "lib" / ".cairn" / "events.jsonl").read_text()


@pytest.fixture
def below(user):
    """A subfolder of a folder without git."""
    (folder := user.home / "notes" / "deep").mkdir(parents=True)
    return folder


def test_without_git_everything_in_a_subfolder_agrees_on_the_project(user, below):
    user.save("Ports are fixed", cwd=below.parent)
    user.handoff(BRIEF, cwd=below.parent)
    user.run("config", "set", "window", "100000", "--project", cwd=below.parent)
    text = user.start("s2", cwd=below, env={"CLAUDE_PROJECT_DIR": str(below)})
    assert "Ports are fixed" in text and "Port the worker" in text
    user.tool("save", {"session_id": "s2", "kind": "fact", "title": "Ports by tool", "body": "One."}, cwd=below)
    user.save("Ports by command", cwd=below)
    assert {"Ports by tool", "Ports by command"} <= set(user.found("ports", cwd=below.parent))
    assert not (below / ".cairn").exists()
    context = {"used_percentage": 25, "total_input_tokens": 50_000, "context_window_size": 200_000}
    assert "50%" in user.run("statusline", stdin=json.dumps({"cwd": str(below), "context_window": context})).stdout


def test_a_subfolder_that_was_a_project_keeps_its_data_and_shares_the_memory(user, below):
    user.start("s1", cwd=below)
    user.handoff(BRIEF, cwd=below)
    (below.parent / "ports.txt").write_text("8080\n")
    user.save("Ports are fixed", "--anchor", "ports.txt", cwd=below.parent)
    text = user.start("s2", cwd=below)
    assert "Ports are fixed" in text and "Port the worker" in text
    assert "Port the worker" in str(user.tool("resume", {"session_id": "s2"}))
    assert "Port the worker" in user.run("resume", cwd=below).stdout
    user.save("Ports by command", cwd=below)
    assert not (below / ".cairn").exists()
    assert user.run("check", cwd=below).stdout == user.run("check", cwd=below.parent).stdout


def test_a_subfolders_own_memory_stays_its_own(user, below):
    user.save("Ports below", cwd=below)
    user.save("Ports above", cwd=below.parent)
    text = user.start("s1", cwd=below)
    assert "Ports below" in text and "Ports above" not in text


def test_a_session_finds_what_a_command_stored_from_its_folder(user, below):
    user.start("s1", cwd=below.parent)
    user.handoff(BRIEF, cwd=below)
    assert "Port the worker" in user.start("s2", cwd=below)
    (unrelated := below.parent / "other").mkdir()
    assert user.start("s3", cwd=unrelated) == ""
    assert user.texts("decision", cwd=unrelated) == []


def test_the_real_claude_code_in_a_subfolder_without_git(claude, anthropic):
    (below := claude.home / "notes" / "deep").mkdir(parents=True)
    claude.user.run("install", "--host", "claude")
    claude.user.save("Ports are fixed", cwd=below.parent)
    claude.project = below
    save = ToolCall("mcp__plugin_cairn_cairn__save", {"kind": "fact", "title": "Backups are daily", "body": "At two."})
    anthropic.script(Reply(tool_calls=[save]), Reply("Saved."))
    claude.ask("Remember that.")
    assert "Ports are fixed" in request_text(anthropic.seen("main")[0])
    assert "Backups are daily" in (below.parent / ".cairn" / "events.jsonl").read_text()
    assert not (below / ".cairn").exists()
