"""What an earlier release left is put right once."""

import json
import os
import sqlite3
import zlib

import pytest

from cairn.upkeep.upgrade import stamp
from tests.support.transcripts import Transcript
from tests.support.user import ROOT

# Made up, and unknown to version 0.1.0.
SECRET = "dckr_pat_" + "Qm3xK9vT2LpZ8wRb5NcY7HdJ4sF"


def test_a_change_of_the_patterns_has_homes_redacted_again():
    sources = b"".join(path.read_bytes() for path in sorted((ROOT / "cairn").glob("**/secrets/*.py")))
    assert stamp.CURRENT["secrets"] == zlib.crc32(sources), "put this number in cairn/upkeep/upgrade/stamp.py"


@pytest.mark.parametrize("first_use", ["hook", "command"])
def test_secrets_that_an_earlier_release_stored_are_redacted(user, released, first_use):
    log = Transcript(user).typed(f"Log in with {SECRET} today")
    payload = {"session_id": "s1", "cwd": str(user.project), "transcript_path": str(log.path)}
    user.run("hook", "stop", stdin=json.dumps(payload), launcher=released)
    user.handoff(f"## Decisions\n- Publish with {SECRET}", launcher=released)
    user.run("search", "today", launcher=released)
    assert SECRET.encode() in user.stored_bytes()
    user.state.chmod(0o755)
    shown = user.start("s2") if first_use == "hook" else user.run("export").stdout
    assert "Publish with [redacted" in shown and SECRET not in shown + user.run("resume").stdout
    assert SECRET.lower().encode() not in user.stored_bytes().lower() and user.state.stat().st_mode & 0o777 == 0o700


def test_an_earlier_release_refuses_the_ledger_clearly(user, released):
    user.handoff("Decision: Mine")
    assert "newer Cairn" in user.run("forget", "--yes", launcher=released, code=1).stderr
    assert user.texts("decision") == ["Mine"]


def test_an_earlier_ledger_opens_where_it_cannot_be_written(user, released, monkeypatch):
    user.handoff("Decision: Early", launcher=released)
    connect = sqlite3.connect

    def read_only(path, **options):
        return (
            connect(f"file:{path}?mode=ro", uri=True, **options) if os.path.exists(path) else connect(path, **options)
        )

    monkeypatch.setattr(sqlite3, "connect", read_only)
    assert user.texts("decision") == ["Early"]
    (user.state / "errors.log").unlink(missing_ok=True)
