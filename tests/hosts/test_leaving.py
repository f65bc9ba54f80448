"""`cairn uninstall` in the real hosts: an open session goes on, and nothing of Cairn comes back."""

import shutil

import pytest

from tests.hosts.test_real_claude import install_from_git
from tests.kit import mock_anthropic, mock_responses
from tests.support import chat_hosts
from tests.support.user import BRIEF

PURGE = ("uninstall", "--purge", "--yes")


def around_a_purge(user, running):
    """Replies that run a command, purge Cairn while its guard is in force, and run the guarded command."""
    user.run("rule", "add", "No folders", "--command", "mkdir")

    def purging(request):
        assert user.json("rule", "list")[0]["stops"] == 1
        user.run(*PURGE)
        return running("mkdir after")

    return running("mkdir before"), purging


def has_left(user):
    assert (user.project / "after").exists() and not (user.project / "before").exists()
    assert list(user.state.rglob("*")) == [] and not user.state.exists()


@pytest.mark.parametrize("from_git", [False, True])
def test_an_open_session_of_claude_code_goes_on(claude, repository, from_git):
    def running(command):
        return mock_anthropic.Reply(tool_calls=[mock_anthropic.ToolCall("Bash", {"command": command})])

    if from_git:
        install_from_git(claude, repository)
    claude.user.run("install", "--host", "claude")
    handoff = mock_anthropic.ToolCall("mcp__plugin_cairn_cairn__handoff", {"brief": BRIEF})
    claude.update_settings({"permissions": {"allow": ["Bash", handoff.name]}})
    claude.api.script(*around_a_purge(claude.user, running), mock_anthropic.Reply(tool_calls=[handoff]))
    claude.ask("Make two folders.")
    has_left(claude.user)


def test_the_same_version_works_again_after_a_purge(claude, repository):
    install_from_git(claude, repository)
    claude.user.run(*PURGE)
    claude.run("plugin", "install", "cairn@cairn")
    claude.ask("Hello.")
    assert (claude.user.state / "hosts" / "claude.last-hook").exists()


def test_installs_in_projects_are_removed_too(claude, repository):
    user = claude.user
    install_from_git(claude, repository)
    folders = {"project": claude.project, "local": user.repository("other")}
    for scope, claude.project in [("local", user.repository("gone")), *folders.items()]:
        claude.run("plugin", "install", "cairn@cairn", "--scope", scope)
    shutil.rmtree(user.home / "gone")
    files = [folders["project"] / ".claude" / "settings.json", folders["local"] / ".claude" / "settings.local.json"]
    user.run(*PURGE, "--dry-run")
    assert all("cairn@cairn" in file.read_text() for file in files)
    said = user.run(*PURGE, cwd=user.home).stdout
    assert all(str(file) in said and "cairn@cairn" not in file.read_text() for file in files)
    for claude.project in folders.values():
        claude.ask("Hello.")
    assert not user.state.exists()


def test_a_host_that_is_off_the_path_is_named_as_left(user):
    user.start("s1")
    said = user.run(*PURGE).stdout
    assert "the plugin stays in Claude Code" in said and "Codex" not in said


def test_an_open_session_of_codex_goes_on(codex, responses):
    responses.script(*around_a_purge(codex.user, lambda command: mock_responses.call("exec_command", {"cmd": command})))
    codex.run("Make two folders.")
    has_left(codex.user)


def go_on_in(host):
    host.user.run("install", "--host", host.name)
    try:
        host.turn("Make two folders.", *around_a_purge(host.user, host.running))
    finally:
        host.close()
    has_left(host.user)


def test_an_open_session_of_copilot_goes_on(copilot):
    go_on_in(chat_hosts.Copilot(copilot))


def test_an_open_session_of_opencode_goes_on(opencode):
    go_on_in(chat_hosts.OpenCode(opencode))
