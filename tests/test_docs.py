"""The commands in the docs run, and their links lead somewhere."""

import re
import subprocess

import pytest

from bench import compare_reading, fixes, fuzz, idle, reading, recall, startup, stress, viewer
from cairn.brief import explicit
from tests import browser
from tests.conftest import LAST_RELEASE, require, shared
from tests.transcripts import Rollout, Transcript
from tests.user import BRIEF, LAUNCHER, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), ROOT / "integration" / "README.md"]
# These need a host, a registry or minutes. The named tests run them.
ELSEWHERE = {
    "codex plugin": "test_real_codex",
    "copilot plugin": "test_real_chat_hosts",
    "claude mcp add": "test_real_codex",
    "pipx install": "test_packaging",
    "./scripts/test": ".ci/run",
    ".venv/bin/python -m bench.": "the tests below, test_work, test_guards and test_secrets",
    ".venv/bin/python -m scripts.generate": "test_plugin_files",
}
# What each command prints, by the start of its line. The longest start that fits counts, and "" stands for silence.
PRINTS = {
    "./plugin/cairn demo": "Cairn kept 1 decision, 2 constraints",
    "./plugin/cairn install": "✓ Write the launcher",
    "cairn audit": "Compaction 1 of session s1",
    "cairn check": "Every anchor is unchanged.",
    "cairn config set enabled": "enabled = false",
    "cairn config set endpoints.local": "my-model",
    "cairn config set history": "history = false",
    "cairn config set modes": "modes = api",
    "cairn export --markdown": "Why: Redis lost jobs on failover",
    "cairn export >": "",
    "cairn forget --session": "Erased session s1.",
    "cairn forget --yes": "Erased all of",
    "cairn get h2 --output": "Redirect refused",
    "cairn import": "Sessions read: 1.",
    "cairn import ledger.jsonl": "new ledger entries: 0.",
    "cairn init --share": "Commit that folder to share it.",
    "cairn list": "c1",
    "cairn log": "Queue jobs in Postgres",
    "cairn edit": "Edited ",
    "cairn archive": "Archived ",
    "cairn unarchive": "Unarchived ",
    "cairn preview": "Queue jobs in Postgres",
    "cairn render": "gotcha: Callback URLs need the slash",
    "cairn rule add": "Added rule",
    "cairn rule list": "guards migrations/, *.lock; calls stopped: 0",
    "cairn save": "Saved ",
    "cairn search": "Why does the oauth callback fail?",
    "cairn status": "🟢 21% ctx · gpt-5.5",
    "cairn uninstall --purge": "✓ Erase the data",
    "cairn view": ".view.html",
    "cairn why": "Request: Why does the oauth callback fail?",
    'echo "We chose Postgres': "Stored brief",
}


def expected_of(line):
    starts = [start for start in PRINTS if line.startswith(start)]
    assert starts, f"PRINTS does not say what `{line}` prints"
    return PRINTS[max(starts, key=len)]


def blocks(page, language):
    return re.findall(rf"^(`{{3,4}}){language}\n(.*?)^\1$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: str(page.relative_to(ROOT))
)
def test_the_commands_run(user, page):
    Transcript(user).typed("Why does the oauth callback fail?").ran("make", "Redirect refused").edited(
        "src/auth.py"
    ).compacted()
    user.start("s1")
    user.handoff(BRIEF)
    (user.project / "plugin").symlink_to(LAUNCHER.parent)
    (user.project / "src").mkdir()
    (user.project / "src" / "auth.py").write_text("line\n" * 60)
    lines = [
        line for _, block in blocks(page, "sh") for line in block.splitlines() if not line.startswith(tuple(ELSEWHERE))
    ]
    env = {**user.env, "PATH": f"{LAUNCHER.parent}:{user.env['PATH']}", "BROWSER": "true"}
    for line in lines:
        if line.startswith("cairn status"):
            Rollout(user).counted(42_000)
        if "a1b2c3d4" in line:
            line = line.replace("a1b2c3d4", user.entry("Postgres")["id"])
        done = subprocess.run(["sh", "-ec", line], cwd=user.project, env=env, input="", capture_output=True, text=True)
        assert done.returncode == 0, (line, done.stderr)
        expected = expected_of(line)
        assert expected in done.stdout and bool(expected) == bool(done.stdout), (line, done.stdout)


def test_links_and_the_sample_brief():
    for page in PAGES:
        targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
        assert [target for target in targets if not (page.parent / target).exists()] == [], page
    assert all(explicit.read(blocks(ROOT / "docs" / "formats.md", "markdown")[0][1]).buckets.values())


def test_the_benchmarks_run_at_a_small_size(monkeypatch, capsys):
    for name, value in {"SIZES": (100,), "ROLLOUT_MB": (1,), "ROUNDS": 1}.items():
        monkeypatch.setattr(startup, name, value)
    monkeypatch.setattr(fuzz, "FRAGMENTS", ["a"])
    monkeypatch.setattr(startup, "on_real_history", lambda rounds: None)
    startup.main([])
    fuzz.main(1)
    assert stress.main("1", "damage") == 0
    assert "| hook session-start |" in capsys.readouterr().out


def test_the_hooks_are_timed_on_real_sessions(monkeypatch, capsys):
    shared("sessions", "truth.py")
    monkeypatch.setattr(startup, "REAL_PROJECTS", ["context-evaluator"])
    monkeypatch.setattr(idle, "ROUNDS", 1)
    monkeypatch.setattr(idle, "SAMPLE", 60)
    startup.on_real_history(1)
    idle.main()
    assert re.search(r"session-start [\d.]+×.*Any tool: [\d.]+×", capsys.readouterr().out, re.DOTALL)


def test_start_up_is_compared_with_the_release(released, monkeypatch, capsys):
    monkeypatch.setattr(startup, "QUICK_ROUNDS", 1)
    startup.main(["--quick", LAST_RELEASE])
    assert re.search(r"\| hook session-start \| [\d.]+× \([+-]\d+%\) \|", capsys.readouterr().out)


def test_reading_is_compared_with_the_release(released, monkeypatch, capsys):
    shared("sessions", "truth.py")
    some = compare_reading.sessions.paths("agentv/*.gz")[:1]
    monkeypatch.setattr(compare_reading.sessions, "paths", lambda pattern: some)
    monkeypatch.setattr(compare_reading, "LONG_BYTES", 1)
    compare_reading.main(LAST_RELEASE, 1)
    assert capsys.readouterr().out.count("× the time of") == 3


def test_the_benchmarks_on_outside_data_run(monkeypatch, capsys):
    shared("samples", "recall.jsonl")
    monkeypatch.setenv("CAIRN_HOME", "")  # the benchmark sets it, and this restores it
    reading.main(2)
    monkeypatch.setattr("sys.argv", ["recall"])
    monkeypatch.setattr(recall, "TIMED_PROJECTS", ["context-evaluator"])
    monkeypatch.setattr(recall, "ROUNDS", 1)
    monkeypatch.setattr(fixes.sessions, "projects", lambda: [shared("sessions", "context-evaluator")])
    recall.main()
    fixes.main()
    printed = capsys.readouterr().out
    assert float(re.search(r"LoCoMo: .* = ([\d.]+)%", printed)[1]) >= 73
    assert float(re.search(r"questions.jsonl: .* = ([\d.]+)%", printed)[1]) >= 80
    assert int(re.search(r"(\d+) of \d+ failed commands", printed)[1]) >= 90


def test_the_viewers_benchmark_runs(capsys):
    shared("sessions", "truth.py")
    require(browser.PATH, "Chromium")
    viewer.main(["1"])
    assert capsys.readouterr().out.startswith("97 sessions")
