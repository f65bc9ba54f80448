import json
import shutil

import pytest

from tests.conftest import shared
from tests.support import old_ledger
from tests.support.user import BRIEF, CODE, TOKEN, User


@pytest.fixture
def other(tmp_path):
    return User(tmp_path / "another machine")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_export_comes_back_whole(user, other, encoding):
    user.handoff(BRIEF)
    user.handoff(
        f"## Decisions\n- [replaces {user.entry('Postgres')['id']}] Größe\n## Discarded\n- [{user.entry('commit')['id']}]"
    )
    user.run("archive", user.entry("migrations")["id"])
    exported = user.run("export").stdout
    (other.project / "x").write_bytes(exported.replace("\n", "\r\n\r\n").encode(encoding))
    assert ["items: 0." in other.run("import", "x").stdout for _ in range(2)] == [False, True]
    assert other.json("log", "--all") == user.json("log", "--all") and other.run("export").stdout == exported
    assert "Größe" in other.start("new")


def test_a_damaged_export_is_refused_whole_and_a_clash_of_ids_loses_nothing(user):
    user.handoff("Decision: Ours")
    header, brief, decision = user.run("export").stdout.splitlines()
    theirs = decision.replace("Ours", f"Theirs {TOKEN}")
    (user.project / "x").write_text("\n".join([header, theirs, json.dumps({**json.loads(brief), "data": {"why": 1}})]))
    assert "line 3 lacks a valid data" in user.run("import", "x", code=1).stderr and user.texts("decision") == ["Ours"]
    (user.project / "x").write_text("\n".join([header, theirs]))
    user.run("import", "x", "x")
    assert user.texts("decision") == ["Ours", "Theirs [redacted: github-token]"]


def test_the_markdown_export(user):
    user.handoff(BRIEF)
    user.handoff("## Constraints\n- Another session's rule", "s2")
    assert all(
        text in user.run("export", "--markdown").stdout
        for text in (CODE, "Why: Redis", "commit yet", "Another session")
    )


def copy_real_ledger(path):
    shutil.copyfile(shared("samples", "ledger-v1.4.sqlite"), path)


def test_a_version_1_4_ledger_keeps_loose_evidence_and_another_database_is_refused(user):
    old_ledger.write(path := user.project / "old.sqlite")
    user.run("import", path)
    assert user.entry("Its decision is gone")["source"] == "chat"
    user.sql("DROP TABLE evidence", path)
    assert "not a Cairn 1.4 ledger" in user.run("import", path, code=1).stderr


@pytest.mark.parametrize("write", [old_ledger.write, copy_real_ledger])
@pytest.mark.parametrize("in_place", [False, True])
def test_a_version_1_4_ledger(user, in_place, write):
    user.state.mkdir()
    path = user.state / "cairn.sqlite" if in_place else user.project / "old.sqlite"
    write(path)
    user.sql("PRAGMA journal_mode = WAL", path)
    tables = [user.sql(f"SELECT * FROM {table}", path) for table in ("decisions", "evidence")]
    assert ("Cairn 1.4 ledger" in user.run("doctor", code=None).stdout) == in_place
    user.run("import", path)
    assert "items: 0." in user.run("import", path).stdout
    assert [user.sql(f"SELECT * FROM {table}", path) for table in ("decisions", "evidence")] == tables
    assert [
        user.entry(text)["status"] for text in ("Cap retries", "Write the worker", "Queue jobs in Redis", "Port the")
    ] == [*("proposed", "superseded", "superseded", "accepted")]
    (decision,) = [entry for entry in user.json("log") if entry["text"] == "Queue jobs in Postgres"]
    assert (
        decision["alternatives"] == ["Redis", "SQS"]
        and user.json("get", decision["supersedes"][0])["why"] == "Already deployed"
    )
    assert user.texts("constraint") == ["Never edit migrations/ by hand."] and user.texts("open_question") == [
        "Größe des Pools?"
    ]
    assert "SELECT id FROM jobs\n  FOR UPDATE SKIP LOCKED;" in user.start("new")
    assert "400.2 jobs/s" in [entry.get("quote") for entry in user.json("log", "--all")]
    user.run("uninstall", "--purge", "--yes")
    assert user.sql("SELECT * FROM decisions", path) == tables[0]
