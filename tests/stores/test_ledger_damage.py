import json
import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import closing

import pytest

from cairn.base import errors
from cairn.base.plumbing import files
from cairn.stores.ledger import seal, transfer
from cairn.stores.ledger.backup import copy, salvage
from cairn.stores.ledger.store import Ledger
from tests.support.ledgers import handoff_at, ledger_of, locked, notice
from tests.support.user import BRIEF, CODE, ROOT, summary_with

PAGE = 4096


@pytest.fixture
def path(unlucky):
    return unlucky.state / "cairn.sqlite"


@pytest.fixture
def second(unlucky):
    return unlucky.state / "cairn.sqlite.copy.jsonl"


def overwrite(path, offset, junk=b"\0"):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(junk)


def zero_each(path, text):
    content = path.read_bytes()
    assert text in content
    path.write_bytes(content.replace(text, b"\0" + text[1:]))


def zero_a_derived_value(path):
    content = path.read_bytes()
    overwrite(path, content.rindex(b"accepted"))


def everything(user):
    ledger = ledger_of(user)
    with closing(ledger.database):
        rows = [{**vars(row), "origin": vars(row.origin)} for _, row in transfer.rows(ledger)]
        entries = ledger.entries()
        return rows, [(entry.as_json(), ledger.holders_of(entry)) for entry in entries]


DAMAGES = {
    "the first byte": lambda path: overwrite(path, 0),
    "the start of a page": lambda path: overwrite(path, PAGE),
    "a byte in a text": lambda path: zero_each(path, b"Postgres"),
    "a byte in a derived table": zero_a_derived_value,
    "cut to nothing": lambda path: os.truncate(path, 0),
    "cut in half": lambda path: os.truncate(path, path.stat().st_size // 2),
    "deleted": os.unlink,
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_ledger_is_rebuilt_for_every_project_and_told_once(unlucky, path, damage):
    other = unlucky.repository("other")
    unlucky.handoff(BRIEF)
    unlucky.handoff("Decision: Elsewhere", "s2", cwd=other)
    before = unlucky.json("log", "--all")
    DAMAGES[damage](path)
    search = unlucky.run("search", "Postgres")
    assert "Queue jobs in Postgres" in search.stdout and "rebuilt from its second copy" in search.stderr
    assert unlucky.run("log").stderr == "" and unlucky.json("log", "--all") == before
    assert unlucky.texts("decision", cwd=other) == ["Elsewhere"]


@pytest.mark.parametrize("damage", ["the first byte", "a byte in a text", "cut to nothing", "cut in half", "deleted"])
def test_a_damaged_copy_is_written_again(unlucky, second, damage):
    unlucky.handoff(BRIEF)
    sound = second.read_bytes()
    DAMAGES[damage](second)
    assert "written again from the ledger" in unlucky.run("log").stderr
    assert second.read_bytes() == sound and unlucky.run("log").stderr == ""


def test_no_byte_of_either_file_matters(unlucky, path, second):
    for number in range(4):
        handoff_at(unlucky, f"{BRIEF}\n## Evidence\n- {'long ' * 400 * number}{number}", 0, f"s{number % 2}")
    expected, rng = everything(unlucky), random.Random(1)
    for file in (path, second, unlucky.state / "cairn.sqlite.seal"):
        sound = file.read_bytes()
        used = [offset for offset, byte in enumerate(sound) if byte]
        for offset in [*range(0, len(sound), PAGE), *rng.sample(used, 40)]:
            file.write_bytes(sound[:offset] + b"\0" + sound[offset + 1 :])
            assert everything(unlucky) == expected, (file.name, offset)


def test_damage_that_leaves_the_seal_whole_is_found_by_sqlite_or_by_doctor(unlucky, path, second):
    unlucky.handoff(BRIEF)
    before = unlucky.json("log")
    for damage, command in (("the start of a page", "log"), ("a byte in a text", "doctor")):
        DAMAGES[damage](path)
        seal.renew(str(path), seal.last_seq(str(path)))
        assert "rebuilt from its second copy" in unlucky.run(command, code=None).stderr
        assert unlucky.json("log") == before
    overwrite(path, PAGE)
    seal.renew(str(path), seal.last_seq(str(path)))
    unlucky.handoff("Decision: Met the damage", "s2")
    assert unlucky.texts("decision") == ["Queue jobs in Postgres", "Met the damage"]


def test_different_damage_to_both_files_loses_nothing(unlucky, path, second):
    unlucky.handoff(BRIEF)
    before = unlucky.json("log")
    overwrite(path, 0)
    zero_each(second, b"Port the")
    assert "Entries may be lost" in unlucky.run("log").stderr and unlucky.json("log") == before


def test_a_hook_that_cannot_speak_leaves_the_news_to_the_next(unlucky, path):
    unlucky.handoff(BRIEF)
    path.unlink()
    assert "Postgres" in unlucky.hook("pre-compact")
    assert ["rebuilt" in notice(unlucky.hook("prompt")) for _ in range(2)] == [True, False]
    path.unlink()
    started = unlucky.hook("session-start", "s2", source="startup")
    assert "rebuilt" in notice(started) and "Postgres" in started


def test_the_copy_only_grows_and_never_holds_a_refused_brief(user):
    user.handoff(BRIEF)
    second = user.state / "cairn.sqlite.copy.jsonl"
    before, inode = second.read_bytes(), second.stat().st_ino
    user.run("handoff", stdin="## Decisions\n- Refused\n- [replaces a0000000] Other", code=1)
    user.handoff("Decision: Later")
    after = second.read_bytes()
    assert after.startswith(before) and second.stat().st_ino == inode and second.stat().st_mode & 0o077 == 0
    assert b"Later" in after and b"Refused" not in after


@pytest.mark.parametrize("written", [0, 50])
def test_a_writer_killed_between_the_two_files_is_no_damage(user, written):
    user.handoff(BRIEF)
    second, sealed = user.state / "cairn.sqlite.copy.jsonl", user.state / "cairn.sqlite.seal"
    size, old_seal = second.stat().st_size, sealed.read_bytes()
    user.handoff("Decision: Later", "s2")
    whole = second.read_bytes()
    os.truncate(second, size + written)
    sealed.write_bytes(old_seal)
    assert user.run("log").stderr == "" and second.read_bytes() == whole


def test_a_copy_that_cannot_be_written_is_told_and_made_up_for(unlucky, path, monkeypatch):
    unlucky.handoff(BRIEF)

    def full(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(copy, "append", full)
    handoff_at(unlucky, "Decision: On a full disk", 0)
    assert "second copy could not be written" in unlucky.run("log").stderr
    path.unlink()
    assert "On a full disk" in unlucky.texts("decision")


def test_a_damaged_ledger_that_cannot_be_written_is_read_from_memory(unlucky, path, monkeypatch):
    unlucky.handoff(BRIEF)
    expected = everything(unlucky)
    overwrite(path, PAGE)
    damaged = path.read_bytes()

    def read_only(*arguments):
        raise OSError(30, "Read-only file system")

    monkeypatch.setattr(files.Lock, "__enter__", read_only)
    assert everything(unlucky) == expected and path.read_bytes() == damaged
    with pytest.raises(errors.StoreError, match="Read-only"):
        handoff_at(unlucky, "Decision: Nowhere to go", 0)
    assert "reads its second copy" in errors.take_notices()[0]


def test_an_older_backup_in_the_ledgers_place_loses_nothing(unlucky, path):
    unlucky.handoff("Decision: First")
    backup = path.read_bytes()
    unlucky.handoff("Decision: Second", "s2")
    path.write_bytes(backup)
    assert unlucky.texts("decision") == ["First", "Second"]


def test_a_ledger_without_a_copy_is_salvaged_or_at_least_missed(unlucky, path, second, released):
    unlucky.handoff(BRIEF, launcher=released)
    overwrite(path, PAGE)
    assert "no whole second copy" in unlucky.run("log").stderr and CODE in unlucky.texts("verbatim")
    for file in unlucky.state.glob("cairn.sqlite.*"):
        file.unlink()
    os.truncate(path, 0)
    assert "was empty" in unlucky.run("log").stderr


@pytest.mark.parametrize("offset", [0, PAGE, None])
def test_import_salvages_this_projects_rows(unlucky, path, second, offset):
    other = unlucky.repository("other")
    for number in range(8):
        handoff_at(unlucky, f"{BRIEF}\n## Evidence\n- {'long ' * 300 * number}{number}", 0, f"s{number}")
    unlucky.handoff("Decision: Elsewhere", "other", cwd=other)
    before, saved = unlucky.run("export").stdout, unlucky.home / "saved"
    shutil.copy(second if offset is None else path, saved)
    overwrite(saved, offset or 0)
    fresh = {"CAIRN_DB": str(unlucky.home / "fresh.sqlite")}
    unlucky.run("import", saved, env=fresh)
    assert unlucky.run("export", env=fresh).stdout == before
    assert "several projects" in unlucky.run("import", saved, cwd=unlucky.repository("third"), code=1).stderr


def test_salvage_takes_any_bytes(unlucky, path):
    handoff_at(unlucky, f"{BRIEF}\n## Evidence\n- {'long ' * 2000}", 0)
    sound, rng = path.read_bytes(), random.Random(1)
    ids = {record["id"] for record in salvage.from_pages(str(path))}
    assert ids == {row_id for (row_id,) in unlucky.sql("SELECT id FROM ledger_rows")}
    for _ in range(200):
        content = bytearray(sound)
        for _ in range(60):
            content[rng.randrange(len(content) // PAGE) * PAGE + rng.randint(-300, 20)] = rng.randrange(256)
        path.write_bytes(content[: rng.randrange(len(content))])
        assert len(salvage.from_pages(str(path))) <= len(ids)


@pytest.mark.parametrize("source", ["startup", "clear", "compact"])
def test_a_start_on_a_locked_ledger_is_told_and_paid_later(unlucky, source):
    unlucky.start("s1")
    unlucky.handoff(BRIEF)
    session = "s1" if source == "compact" else "s2"
    unlucky.hook("session-end", "s1", reason=source)
    with locked(unlucky):
        assert "locked" in notice(unlucky.hook("session-start", session, source=source))
        assert unlucky.hook("prompt", session) == ""
    assert "Don't commit yet" in unlucky.context("tool", session) and unlucky.hook("tool", session) == ""
    assert "migrations/" in unlucky.start(session, "compact")


def test_a_start_on_a_newer_ledger_is_told_and_paid_later(unlucky):
    unlucky.handoff(BRIEF)
    unlucky.sql("PRAGMA user_version = 99")
    assert "newer Cairn" in notice(unlucky.hook("session-start", "s2", source="startup"))
    unlucky.sql("PRAGMA user_version = 1")
    assert "Postgres" in unlucky.context("prompt", "s2")


def test_a_bad_setting_is_told_at_the_start(unlucky):
    unlucky.handoff(BRIEF)
    (unlucky.state / "config.json").write_text('{"window": "big"}')
    started = unlucky.hook("session-start", "s2", source="startup")
    assert "window must be" in notice(started) and "Postgres" in started
    assert unlucky.hook("prompt", "s2") == ""


def test_a_lock_costs_no_brief_its_place(unlucky):
    unlucky.handoff("Decision: First")
    with locked(unlucky):
        for number in range(2):
            brief = f"## Constraints\n- Rule {number}\n## Next steps\n- Step {number}"
            unlucky.hook("post-compact", compact_summary=summary_with(brief))
    handoff_at(unlucky, "Decision: From a wrong clock", 100)
    unlucky.hook("post-compact", compact_summary=summary_with("## Next steps\n- Last step"))
    assert unlucky.texts("constraint") == ["Rule 0", "Rule 1"] and unlucky.texts("next_step") == ["Last step"]
    assert unlucky.texts("next_step", "--all") == ["Step 0", "Step 1", "Last step"]


def test_a_brief_that_was_overtaken_keeps_its_standing_entries(unlucky, released):
    unlucky.handoff("Decision: First", launcher=released)
    payload = (
        '{"session_id": "s1", "compact_summary": "<cairn-brief>Constraints: Rule A\\nNext steps: A</cairn-brief>"}'
    )
    with locked(unlucky):
        unlucky.run("hook", "post-compact", stdin=payload, launcher=released)
    handoff_at(unlucky, "## Next steps\n- B", 0)
    assert unlucky.texts("constraint") == ["Rule A"] and unlucky.texts("next_step") == ["B"]
    assert unlucky.texts("brief") == ["## Next steps\n- B"]


@pytest.mark.parametrize("event", ["session-start", "post-compact"])
def test_a_repair_that_outlasts_a_hook_is_finished_by_another_process(unlucky, path, event):
    unlucky.handoff(BRIEF)
    path.unlink()
    impatient = (
        "import signal, sys; from cairn.cli import main; from cairn.stores.ledger.backup import replay;"
        "replay.into = lambda *arguments: signal.raise_signal(signal.SIGALRM); main(sys.argv[1:])"
    )
    payload = {"session_id": "s2", "cwd": str(unlucky.project), "compact_summary": summary_with("Decision: Waited")}
    command = [sys.executable, "-B", "-c", impatient, "hook", event]
    done = subprocess.run(command, input=json.dumps(payload), cwd=ROOT, env=unlucky.env, capture_output=True, text=True)
    assert "in the background" in done.stdout
    deadline = time.monotonic() + 30
    while not seal.holds(str(path)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    later = unlucky.hook("prompt", "s2")
    assert "rebuilt" in notice(later)
    if event == "session-start":
        assert "Postgres" in later
    else:
        assert "Waited" in unlucky.texts("decision")


def test_a_write_names_the_lock_or_the_damage_that_it_meets_on_opening(unlucky, path):
    unlucky.handoff(BRIEF)
    with locked(unlucky), pytest.raises(errors.LockedStoreError), Ledger(str(path), "", 0).database:
        pass
    overwrite(path, 0)
    seal.renew(str(path), seal.last_seq(str(path)))
    unlucky.handoff("Decision: Met the damage", "s2")
    assert unlucky.texts("decision") == ["Queue jobs in Postgres", "Met the damage"]
