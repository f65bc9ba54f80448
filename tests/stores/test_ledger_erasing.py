from contextlib import closing

import pytest

from cairn.stores.ledger import transfer
from tests.support.ledgers import ledger_of
from tests.support.user import BRIEF

PRIVATE = "## Decisions\n- Use zebrafish\n  - Why: quokka said so"


def damage(user):
    with (user.state / "cairn.sqlite").open("r+b") as file:
        file.write(b"\0")


@pytest.mark.parametrize(
    ("later", "left"),
    [
        ("## Discarded\n- [ID]", ["ID"]),
        ("## Discarded\n- [ID] Too slow", ["Too slow"]),
        ("## Decisions\n- [ID]", []),
        ("## Decisions\n- [ID] (unchanged)", []),
        ("## Decisions\n- [ID] Use the fish", ["Use the fish"]),
        ("## Decisions\n- [replaces ID] Use trout", ["Use trout"]),
    ],
)
def test_a_forgotten_sessions_words_are_in_no_other_sessions_rows(user, later, left):
    user.handoff(PRIVATE)
    entry = user.entry("zebrafish")["id"]
    for session in ("s2", "s3"):
        user.handoff(later.replace("ID", entry), session)
    user.run("forget", "--session", "s1", "--yes")
    assert b"zebrafish" not in user.stored_bytes() and b"quokka" not in user.stored_bytes()
    assert [e["text"].replace(entry, "ID") for e in user.json("log") if e["kind"] != "brief"] == left


def test_what_another_session_wrote_itself_stays_without_the_forgotten_reason(user):
    user.handoff(PRIVATE)
    user.handoff("## Decisions\n- Use zebrafish", "s2")
    user.run("forget", "--session", "s1", "--yes")
    assert user.texts("decision") == ["Use zebrafish"] and b"quokka" not in user.stored_bytes()


@pytest.mark.parametrize("scope", [("--session", "s1"), ("--project",)])
def test_forgetting_reaches_the_copy_and_damaged_files(unlucky, scope):
    other = unlucky.repository("other")
    unlucky.handoff(PRIVATE)
    unlucky.handoff(BRIEF, "s2", cwd=other)
    damage(unlucky)
    unlucky.run("log")
    (unlucky.state / "cairn.sqlite.copy.jsonl.draft").write_text("zebrafish")
    assert unlucky.run("forget", *scope, "--yes").stderr == ""
    assert b"zebrafish" not in unlucky.stored_bytes()
    (unlucky.state / "cairn.sqlite").unlink()
    assert unlucky.texts("decision") == [] and unlucky.texts("decision", cwd=other) == ["Queue jobs in Postgres"]


def test_forgetting_spares_what_only_a_damaged_file_holds(unlucky, released):
    unlucky.handoff(PRIVATE, launcher=released)
    unlucky.handoff(BRIEF, "s2", launcher=released)
    damage(unlucky)
    unlucky.handoff("Decision: After the damage", launcher=released)
    unlucky.run("forget", "--session", "s1", "--yes")
    assert b"zebrafish" not in unlucky.stored_bytes()
    (salvaged,) = unlucky.state.glob("cairn.sqlite.salvaged-*")
    unlucky.run("import", salvaged)
    assert unlucky.texts("decision") == ["Queue jobs in Postgres"]


def test_a_move_leaves_nothing_under_the_old_id(unlucky):
    other = unlucky.repository("other")
    unlucky.handoff("Decision: There already", "s2", cwd=other)
    unlucky.handoff(PRIVATE)
    damage(unlucky)
    source, target = ledger_of(unlucky), ledger_of(unlucky, other)
    with closing(source.database):
        transfer.move(source, target)
    assert not [file for file in unlucky.state.glob("cairn.sqlite*") if source.project.encode() in file.read_bytes()]
    assert unlucky.texts("decision", cwd=other) == ["There already", "Use zebrafish"]


def test_purging_takes_the_ledgers_files_and_no_neighbour(unlucky):
    (folder := unlucky.home / "elsewhere").mkdir()
    (folder / "db.backup").write_text("mine")
    unlucky.env["CAIRN_DB"] = str(folder / "db")
    unlucky.handoff(BRIEF)
    (folder / "db").write_bytes(b"garbage")
    unlucky.hook("pre-compact")
    unlucky.run("uninstall", "--purge", "--yes")
    assert [file.name for file in folder.iterdir()] == ["db.backup"]
