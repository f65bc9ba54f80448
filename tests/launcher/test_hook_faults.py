import json
import os
import shutil
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from cairn.base import errors
from cairn.core.hooks.dispatch import EVENTS
from tests.support.user import BRIEF, CODE, LAUNCHER, ROOT, User, summary_with

pytestmark = pytest.mark.launcher


@pytest.mark.parametrize("stdin", ["", "{broken", "[]", "{}", b"\xff\x00", '{"session_id": 7, "cwd": []}'])
def test_bad_input_never_blocks(unlucky, stdin):
    for arguments in (["hook", "session-start"], ["hook", "nonsense", "--help"], ["hook"]):
        assert unlucky.run(*arguments, stdin=stdin).stdout == ""
    assert unlucky.run("statusline", "--bad", stdin=stdin).stdout == "⚪ ctx unknown\n"
    assert "session-start: The host's payload" in unlucky.errors()


def test_a_corrupt_ledger_is_set_aside_and_the_brief_kept(unlucky):
    unlucky.state.mkdir()
    (unlucky.state / "cairn.sqlite").write_bytes(b"garbage" * 1000)
    assert "set aside" in unlucky.hook("post-compact", trigger="manual", compact_summary=summary_with(BRIEF))
    (aside,) = unlucky.state.glob("cairn.sqlite.corrupt-*")
    assert aside.read_bytes() == b"garbage" * 1000 and "corrupt" in unlucky.errors()
    assert "Postgres" in unlucky.start("s2")


def test_a_brief_that_meets_a_locked_ledger_arrives_later(unlucky):
    unlucky.handoff("## Decisions\n- First")
    with closing(sqlite3.connect(unlucky.state / "cairn.sqlite", isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "<cairn-brief>" in unlucky.hook("pre-compact")
        assert "will try again" in unlucky.hook("post-compact", trigger="manual", compact_summary=summary_with(BRIEF))
    assert "locked" in unlucky.errors()
    assert CODE in unlucky.start("s2")


def test_a_lost_brief_is_told(unlucky):
    (unlucky.home / "file").write_text("")
    nowhere = {"CAIRN_HOME": str(unlucky.home / "file" / "state")}
    assert "could not store the task's state;" in unlucky.hook(
        "post-compact", compact_summary=summary_with(BRIEF), env=nowhere
    )
    assert [unlucky.hook(event, env=nowhere) for event in ("session-start", "prompt", "stop")] == ["", "", ""]


def test_a_newer_ledger_is_left_alone(user):
    user.handoff(BRIEF)
    user.sql("PRAGMA user_version = 99")
    assert "newer Cairn" in user.run("log", code=1).stderr


def test_first_start_races_lose_no_write(user):
    for number in range(5):
        store = {"CAIRN_DB": str(user.home / f"{number}.sqlite")}
        with ThreadPoolExecutor() as pool:
            jobs = [pool.submit(user.handoff, "Decision: D0", "s0", env=store)]
            jobs.append(pool.submit(user.tool, "handoff", {"brief": "Decision: D1"}, env=store))
            jobs.append(pool.submit(user.hook, "post-compact", compact_summary=summary_with("Decision: D2"), env=store))
            jobs.append(pool.submit(user.start, "reader", env=store))
        for job in jobs:
            job.result()
        assert sorted(user.texts("decision", env=store)) == ["D0", "D1", "D2"]


@pytest.mark.parametrize("switch", ["variable", "project"])
def test_the_off_switch_is_whole(user, switch):
    user.handoff(BRIEF)
    if switch == "project":
        user.run("config", "set", "enabled", "false", "--project")
    before, env = user.stored_bytes(), {"CAIRN_OFF": "1"} if switch == "variable" else {}
    for event in EVENTS:
        assert user.hook(event, "s2", source="startup", compact_summary=summary_with("Decision: x"), env=env) == ""
    assert user.stored_bytes() == before


def test_the_error_log_is_capped(tmp_path):
    for _ in range(1500):
        errors.log("test", "x" * 500)
    assert sum(path.stat().st_size for path in (tmp_path / "home" / ".cairn").iterdir()) < 2.1 * errors.MAX_LOG_BYTES


def test_the_launcher_gets_past_stubs_and_remembers(user):
    (stubs := user.home / "stubs").mkdir()
    (stubs / "python3").write_text("#!/bin/sh\nexit 49\n")
    (stubs / "python3").chmod(0o755)
    user.run("log", env={"PATH": f"{stubs}:{os.path.dirname(sys.executable)}"})
    assert (user.state / "python").read_text() == os.path.join(os.path.dirname(sys.executable), "python3\n")
    user.run("log", env={"PATH": str(stubs)})
    (user.state / "python").write_text("/gone/python3\n")
    (user.home / "link").symlink_to(LAUNCHER)
    user.run("log", launcher=user.home / "link")


def test_without_python_the_user_is_told_once(user):
    nothing = {"PATH": str(user.home)}
    assert "Python 3.9" in json.loads(user.hook("session-start", env=nothing))["systemMessage"]
    assert user.hook("session-start", env=nothing) == user.hook("prompt", env=nothing) == ""
    assert "Python 3.9" in user.run("log", env=nothing, code=1).stderr


def test_awkward_paths_and_locale(tmp_path):
    user = User(tmp_path / "Zoë O'Neil (work)")
    user.env.update(LANG="C", LC_ALL="C", PYTHONUTF8="0")
    for part in ("cairn", "plugin"):
        shutil.copytree(ROOT / part, user.home / "plugin" / part, ignore=shutil.ignore_patterns("__pycache__"))
    launcher = user.home / "plugin" / "plugin" / "cairn"
    (user.project / "Größe.md").write_text("## Decisions\n- Größe 用户 🙂", "utf-8")
    user.run("handoff", "Größe.md", launcher=launcher)
    assert "Größe 用户 🙂" in user.start("s2") and "Größe 用户 🙂" in user.run("resume", launcher=launcher).stdout
    assert not list((user.home / "plugin").rglob("*.pyc"))


def test_demo(user):
    shown = user.run("demo").stdout
    assert all(part in shown for part in ("🟢", "🟡", "🔴", "Cairn kept 1 decision", "held this call", "SKIP LOCKED"))
    assert "Move the job queue to Postgres (cut off" in shown and "Next I will port worker.py" in shown
    assert not (user.state / "cairn.sqlite").exists()


def test_a_host_that_ends_before_it_has_sent_its_last_payload_is_no_fault(user):
    assert user.run("hook", "stop").stdout == "" and user.errors() == ""


@pytest.mark.parametrize("broken", ["cli/__init__.py", "core/hooks/start.py"], ids=["at once", "late"])
def test_a_cairn_that_cannot_be_imported_tells_the_user(unlucky, broken):
    for part in ("cairn", "plugin"):
        shutil.copytree(ROOT / part, unlucky.home / part, ignore=shutil.ignore_patterns("__pycache__"))
    (unlucky.home / "cairn" / broken).write_text("import sys\nsys.gone")
    unlucky.launcher = unlucky.home / "plugin" / "cairn"
    assert "AttributeError" in json.loads(unlucky.hook("session-start", source="startup"))["systemMessage"]
    assert unlucky.hook("prompt") == "" and "gone" in unlucky.errors()
    assert "AttributeError" in unlucky.run("preview", code=1).stderr


def test_a_new_home_is_private(user):
    user.bytecode = None
    user.hook("session-start", source="startup")
    assert user.state.stat().st_mode & 0o777 == 0o700
