import os
import shlex
import shutil
import tempfile
import time

import pytest

from tests.conftest import shared
from tests.kit.claude_driver import Terminal
from tests.support.transcripts import Rollout, Transcript
from tests.support.user import LAUNCHER, ROOT


def status(user, *args, **options):
    return user.run("status", *args, **options).stdout.strip()


def test_status_follows_this_projects_newest_session(user):
    assert status(user) == "⚪ ctx unknown · no session in this project"
    os.utime(Rollout(user, "old").counted(90_000).path, (1, 1))
    Rollout(user, "mine").counted(42_000)
    Rollout(user, "helper", thread_source="subagent").counted(190_000)
    Rollout(user, "foreign", cwd="/elsewhere").counted(190_000)
    assert status(user) == "🟢 21% ctx · gpt-5.5"
    assert (
        status(user, "--session", "old")
        == status(user, env={"CAIRN_CODEX_SESSION": "05/rollout-t-o"})
        == "🟡 45% ctx · gpt-5.5"
    )
    assert "No session" in user.run("status", "--session", "nope", code=1).stderr
    assert sorted(line.split()[0] for line in user.run("list").stdout.splitlines()) == ["foreign", "mine", "old"]
    moved = shutil.move(user.home / ".codex" / "sessions", user.home / "moved")
    assert status(user, env={"CAIRN_CODEX_SESSIONS": str(moved), "CAIRN_WINDOW": "84000"}).startswith("🟡 50%")


def test_status_and_list_serve_every_host(user):
    os.utime(Rollout(user).counted(42_000).path, (1, 1))
    as_codex_alone = user.run("list").stdout
    Transcript(user, "claude-1").typed("Hello").said("Hi", 100_000).subagent("a").said("Busy", 190_000)
    assert status(user) == status(user, "--session", "claude-1") == "🟡 50% ctx · claude-sonnet-4-6"
    assert status(user, "--host", "codex") == status(user, env={"CODEX_THREAD_ID": "c1"}) == "🟢 21% ctx · gpt-5.5"
    first, second = user.run("list").stdout.splitlines()
    assert first.startswith("claude-1") and first.endswith("Claude Code") and second.endswith("Codex")
    assert user.run("list", "--host", "codex").stdout == as_codex_alone
    os.utime(Rollout(user, "today").counted(20_000).path, (time.time() - 600,) * 2)
    assert status(user) == "🟢 10% ctx · gpt-5.5"


def test_only_a_count_that_holds_is_shown(user):
    rollout = Rollout(user).counted(42_000).add("event_msg", type="token_count", info=None)
    rollout.item("CommandExecution", aggregated_output="x" * 5_000_000)
    assert status(user).startswith("🟢 21%")
    rollout.add("token_usage_record", usage={"total_tokens": 100_000})
    with rollout.path.open("a") as file:
        file.write('{"type":"token_usage_record","payload":{"usage":{"total_tokens":19')
    assert status(user).startswith("🟡 50%")
    rollout.write({}).compacted()
    assert status(user).startswith("⚪")
    rollout.counted(42_000).add("event_msg", type="token_count", info={"renamed": 5})
    assert status(user) == "⚪ ctx unknown · gpt-5.5"


def test_captured_rollouts(user):
    for name, model in (("rollout", "gpt-5.5"), ("rollout-code-mode", "gpt-6.3-astra")):
        line = status(user, "--session", shared("hosts", "codex", "captured", f"{name}.jsonl"))
        assert line.startswith("🟢") and line.endswith(model)


@pytest.fixture
def terminal(user, tmux):
    (programs := user.home / "programs").mkdir()
    (programs / "cairn").symlink_to(LAUNCHER)
    env = {**user.env, "PATH": f"{programs}:{os.path.dirname(shutil.which('tmux'))}:{user.env['PATH']}"}
    with tempfile.TemporaryDirectory(prefix="tmux", dir="/tmp") as folder:
        terminal = Terminal(os.path.join(folder, "s"), env)
        terminal.tmux("new-session", "-d", "-x", "100", "-y", "20", "-c", str(user.project), "sh")
        yield terminal
        terminal.close()


def eventually(look, wanted):
    deadline = time.monotonic() + 30
    while not wanted(seen := look()):
        assert time.monotonic() < deadline, seen
        time.sleep(0.1)


def test_window_opens_a_live_pane(user, terminal):
    rollout = Rollout(user).counted(42_000)
    terminal.send("cairn window")
    for tokens, text in ((42_000, "████░░░░░░░░░░░░░░░░ 🟢 21%"), (150_000, "🔴 75%")):
        rollout.counted(tokens)
        eventually(
            lambda: terminal.tmux("capture-pane", "-p", "-t", ":.1", check=False), lambda seen, text=text: text in seen
        )


def test_tab_runs_until_stop_or_until_the_terminal_closes(user, terminal):
    Rollout(user).counted(42_000)
    for command, shown in (("tab", True), ("stop", False), ("tab", True)):
        terminal.send(f"cairn {command}")
        eventually(
            lambda: terminal.tmux("display", "-p", "#{pane_title}"),
            lambda seen, shown=shown: ("21% ctx" in seen) == shown,
        )
    terminal.close()
    eventually(lambda: list((user.state / "tabs").iterdir()), lambda markers: not markers)


def test_the_tmux_snippet(user, terminal):
    Rollout(user).counted(42_000)
    socket = terminal.tmux("display", "-p", "#{socket_path}").strip()
    terminal.tmux("new-session", "-d", "-s", "inner", "-c", str(user.project), "sh")
    terminal.tmux("source-file", str(ROOT / "integration" / "tmux.conf"))
    terminal.tmux("send-keys", "-t", "0:", f"TMUX= tmux -u -S {shlex.quote(socket)} attach -t inner", "Enter")
    eventually(lambda: terminal.tmux("capture-pane", "-p", "-t", "0:"), lambda seen: "21% ctx" in seen)


def test_the_zellij_snippet_and_pane(user, terminal):
    if not (zellij := shutil.which("zellij")):
        pytest.skip("zellij is not installed")
    Rollout(user).counted(42_000)
    (settings := user.home / "zellij.kdl").write_text(
        'show_startup_tips false\nshow_release_notes false\non_force_close "quit"\ndefault_shell "sh"'
    )
    layout = ROOT / "integration" / "zellij.kdl"
    terminal.send("TMUX= " + shlex.join([zellij, "--config", str(settings), "--layout", str(layout)]))
    terminal.wait_for("21% ctx")
    terminal.send(f"PATH={shlex.quote(os.path.dirname(zellij))}:$PATH cairn window")
    eventually(terminal.screen, lambda seen: seen.count("21% ctx") == 2)
    terminal.keys("C-q")
    eventually(terminal.screen, lambda seen: "21% ctx" not in seen)
