"""Each benchmark runs, at a small size."""

import re

import pytest

from bench import compare_reading, fixes, fuzz, idle, reading, recall, starts, startup, stress, sync, viewer
from tests.conftest import LAST_RELEASE, require, shared
from tests.support import browser

pytestmark = pytest.mark.bench


def test_the_benchmarks_run_at_a_small_size(monkeypatch, capsys):
    for name, value in {"SIZES": (100,), "ROLLOUT_MB": (1,), "ROUNDS": 1}.items():
        monkeypatch.setattr(startup, name, value)
    monkeypatch.setattr(fuzz, "FRAGMENTS", ["a"])
    monkeypatch.setattr(startup, "on_real_history", lambda rounds: None)
    startup.main([])
    fuzz.main(1)
    monkeypatch.setattr(sync, "DECISIONS", 10)
    monkeypatch.setattr(sync, "ROUNDS", 1)
    sync.main()
    assert stress.main("1", "damage") == 0
    assert "| hook session-start |" in capsys.readouterr().out


def test_the_hooks_are_timed_on_real_sessions(monkeypatch, capsys):
    shared("sessions", "truth.py")
    monkeypatch.setattr(startup, "REAL_PROJECTS", ["context-evaluator"])
    monkeypatch.setattr(idle, "SESSIONS", 1)
    startup.on_real_history(1)
    idle.main()
    assert re.search(r"session-start [\d.]+×.*A tool call or a prompt: [\d.]+×", capsys.readouterr().out, re.DOTALL)


def test_start_up_is_compared_with_another_revision(released, monkeypatch, capsys):
    monkeypatch.setattr(startup, "QUICK_ROUNDS", 1)
    startup.main(["--quick", "HEAD"])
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
    assert int(re.search(r"\d+ of (\d+) failed commands", printed)[1]) >= 90


def test_the_viewers_benchmark_runs(capsys):
    shared("sessions", "truth.py")
    require(browser.PATH, "Chromium")
    viewer.main(["1"])
    assert capsys.readouterr().out.startswith("97 sessions")


def test_the_benchmark_of_starts_runs(tmp_path, monkeypatch, capsys):
    for path in sorted(shared("sessions", "context-evaluator").glob("claude-*"))[:8]:
        (tmp_path / path.name).symlink_to(path)
    monkeypatch.setattr(starts.sessions, "projects", lambda: [tmp_path])
    starts.main([])
    assert 0 < int(re.search(r"continues nothing: mean (\d+) bytes", capsys.readouterr().out)[1]) <= 800
