"""The commands in the docs run, and their links lead somewhere."""

import re
import subprocess

import pytest

from bench import compare_reading, fuzz, reading, recall, startup, stress
from cairn.brief import explicit
from tests.conftest import LAST_RELEASE, shared
from tests.transcripts import Transcript
from tests.user import BRIEF, LAUNCHER, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), ROOT / "integration" / "README.md"]
# These need a host, a registry or minutes. The named tests run them.
ELSEWHERE = {
    "codex plugin": "test_real_codex",
    "claude mcp add": "test_real_codex",
    "pipx install": "test_packaging",
    "./scripts/test": ".ci/run",
    ".venv/bin/python -m bench.": "the tests below, test_trail and test_secrets",
    ".venv/bin/python -m scripts.generate": "test_plugin_files",
}


def blocks(page, language):
    return re.findall(rf"^(`{{3,4}}){language}\n(.*?)^\1$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: str(page.relative_to(ROOT))
)
def test_the_commands_run(user, page):
    Transcript(user).typed("Why does the oauth callback fail?").compacted()
    user.start("s1")
    user.handoff(BRIEF)
    (user.project / "plugin").symlink_to(LAUNCHER.parent)
    (user.project / "src").mkdir()
    (user.project / "src" / "auth.py").write_text("line\n" * 60)
    lines = [
        line for _, block in blocks(page, "sh") for line in block.splitlines() if not line.startswith(tuple(ELSEWHERE))
    ]
    env = {**user.env, "PATH": f"{LAUNCHER.parent}:{user.env['PATH']}", "BROWSER": "true"}
    done = subprocess.run(
        ["sh", "-ec", "\n".join(lines)], cwd=user.project, env=env, input="yes\n", capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_links_and_the_sample_brief():
    for page in PAGES:
        targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
        assert [target for target in targets if not (page.parent / target).exists()] == [], page
    assert all(explicit.read(blocks(ROOT / "docs" / "formats.md", "markdown")[0][1]).buckets.values())


def test_the_benchmarks_run_at_a_small_size(monkeypatch, capsys):
    for name, value in {"SIZES": (100,), "ROLLOUT_MB": (1,), "ROUNDS": 1}.items():
        monkeypatch.setattr(startup, name, value)
    monkeypatch.setattr(fuzz, "FRAGMENTS", ["a"])
    startup.main()
    fuzz.main(1)
    assert stress.main("1", "damage") == 0
    assert "| hook session-start |" in capsys.readouterr().out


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
    recall.main()
    assert float(re.search(r"all: .* = ([\d.]+)%", capsys.readouterr().out)[1]) >= 65
