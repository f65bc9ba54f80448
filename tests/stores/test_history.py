import io
import json
import os
import random
import shutil
import time

import pytest

from cairn.core.session import history_sync, retention
from cairn.core.session.state import MAX_FILES, Session, prune_session_files
from cairn.hosts.claude.reader import TranscriptReader
from cairn.stores.history import ingest, lines, store
from cairn.stores.history.event import SEARCHED
from cairn.stores.history.source import Source
from tests.conftest import shared
from tests.support.transcripts import Rollout, Transcript
from tests.support.user import BRIEF, TOKEN, summary_with


def history_sql(user, statement):
    return user.sql(statement, next((user.state / "history").glob("*.sqlite")))


def stored(user):
    return [text for (text,) in history_sql(user, "SELECT text FROM events ORDER BY transcript, position")]


def test_reading_is_incremental_and_outlives_the_file(user):
    transcript = (
        Transcript(user)
        .typed("One")
        .add("assistant", [{"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "make"}}])
    )
    line = json.dumps({"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "t"}]}}) + "\n"
    for piece, expected in ((line[:30], ["One"]), (line[30:], ["One", "make"]), ("", ["One", "make"])):
        with transcript.path.open("a") as file:
            file.write(piece)
        user.hook("stop")
        assert stored(user) == expected
    transcript.path.unlink()
    assert user.found("make") == ["make"]


def test_a_truncated_or_replaced_file_loses_and_doubles_nothing(user):
    transcript = Transcript(user).typed("One", "Two")
    user.hook("stop")
    transcript.path.write_text(transcript.path.read_text().split("\n")[0] + "\n")
    user.hook("stop")
    transcript.typed("Three")
    user.hook("stop")
    transcript.path.write_text("")
    transcript.typed("Four" * 200)
    user.hook("stop")
    assert stored(user) == ["One", "Two", "Three", "Four" * 200] and "- Two" in user.compact("s1", "")


def test_a_backlog_is_read_newest_first_and_whole_in_the_end(user, monkeypatch):
    transcript = Transcript(user)
    for number in range(150):
        transcript.typed(f"Request {number}").ran(f"make {number}")
    monkeypatch.setattr(ingest, "BATCH_BYTES", 5000)
    monkeypatch.setattr(ingest, "OVERLAP", 1000)
    history = store.History(str(user.home / "history.sqlite"), 1)
    source = Source(str(transcript.path), "s1", "claude", TranscriptReader)

    def texts():
        return [event.text for event in history.thread(history.of_session("s1"), SEARCHED)]

    ingest.read(history, source, time.monotonic())
    assert texts()[-1] == "make 149" and len(texts()) < 60
    while history.unfinished():
        ingest.read(history, source, time.monotonic())
    assert texts() == [text for number in range(150) for text in (f"Request {number}", f"make {number}")]


def test_long_lines_keep_their_structure_and_both_ends(monkeypatch):
    monkeypatch.setattr(lines, "LONG_LINE", 64)
    monkeypatch.setattr(lines, "_KEPT", 60)
    rng = random.Random(6)
    for _ in range(500):
        text = (
            "head " + "".join(rng.choices(['"', "\\", " ", "é", "🙂", "\n", "x", "{"], k=rng.randint(0, 200))) + " tail"
        )
        data = json.dumps({"a": [text, 1], "b": text, "c": None}, ensure_ascii=rng.random() < 0.5).encode() + b"\n{}\n"
        (_, after, line), (_, end, _) = lines.between(io.BytesIO(data), 0, len(data), 64)
        record = json.loads(line.decode(errors="replace"))
        assert (
            record["b"].startswith("head")
            and record["a"][0].endswith("tail")
            and (after, end) == (len(data) - 3, len(data))
        )


def test_secrets_reach_no_file(user):
    transcript = (
        Transcript(user).typed(f"Use {TOKEN}").said(f"Using {TOKEN}").ran(f"deploy {TOKEN}", f"error: {TOKEN}", 1)
    )
    transcript.compacted(TOKEN).add(
        "assistant", [{"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": TOKEN}}]
    )
    user.compact("s1", summary_with(f"## Verbatim\n- `{TOKEN[:-1]}x`\n- `{TOKEN[4:-1]}y`"))
    assert len(user.found("redacted", "--source", "history")) == 4
    assert TOKEN[4:].lower().encode() not in user.stored_bytes().lower()


def test_import_finds_this_projects_sessions_and_is_safe_to_repeat(user):
    Transcript(user, "past").typed("Which port?").said("It is 8443.").typed("Thanks for that")
    rollout = Rollout(user).typed("Codex port")
    Rollout(user, "helper", thread_source="subagent").typed("Subagent port")
    Rollout(user, "foreign", cwd="/elsewhere").typed("Foreign port")
    assert "read: 2. New records: 5." in user.run("import").stdout
    (archive := user.home / ".codex" / "archived_sessions").mkdir()
    shutil.move(rollout.path, archive)
    assert "read: 2. New records: 0." in user.run("import").stdout
    (hit,) = user.json("search", "8443")
    found = user.json("get", hit["id"])
    assert (hit["source"], hit["session"], len(hit["record"])) == ("history", "past", 36)
    assert [turn["text"] for turn in found["before"] + found["after"]] == ["Which port?", "Thanks for that"]
    assert sorted(user.found("port")) == ["Codex port", "Which port?"]
    (user.project / "notes.txt").write_text("hello")
    assert "notes.txt is no transcript" in user.run("import", "notes.txt", code=1).stderr


def test_both_hosts_are_imported_at_once(user):
    claude = Transcript(user).typed("Use SQLite.").said("Yes").compacted("We use SQLite.")
    codex = Rollout(user).typed("Keep the JSON export.").counted(90_000)
    codex.add("compacted", message="", replacement_history=[{"type": "compaction", "encrypted_content": "AAAA"}])
    user.run("import", claude.path, codex.path.parent)
    assert sorted(user.found("SQLite JSON export"))[0] == "Keep the JSON export."
    assert sorted(report["summary"] for report in user.json("audit")) == ["encrypted", "readable"]


def test_captured_transcripts(user):
    user.run("import", shared("hosts", "claude", "captured", "transcript.jsonl"), shared("hosts", "codex", "captured"))
    typed = [text for (text,) in history_sql(user, "SELECT text FROM events WHERE kind = 'user'")]
    assert {
        "Use SQLite instead of JSON.",
        "Store the notes in SQLite, not JSON files: two processes write at once.",
    } < set(typed)
    assert not any("<" in text or "Call mcp__" in text for text in typed)
    assert sorted(report["summary"] for report in user.json("audit")) == ["encrypted", "readable", "readable"]


def test_a_neighbours_words_lift_a_turn(user):
    Transcript(user, "a").typed("What about the staging database?").said("Its port is 5433.")
    Transcript(user, "b").typed("What about lunch?").said("The port is 8080.")
    user.run("import")
    found = user.found("staging port")
    assert found.index("Its port is 5433.") < found.index("The port is 8080.")


def test_history_is_kept_unless_a_retention_is_set_which_counts_from_the_reading(user):
    transcript = Transcript(user).typed("Ancient zebra")
    os.utime(transcript.path, (1, 1))
    user.hook("stop")
    assert user.found("zebra") == ["Ancient zebra"]
    history_sql(user, "UPDATE events SET read = read - 9000 * 86400")
    transcript.typed("Fresh")
    user.hook("stop")
    assert stored(user) == ["Ancient zebra", "Fresh"]
    user.run("config", "set", "retention_days", "90")
    user.hook("stop")
    assert stored(user) == ["Fresh"] and b"zebra" not in user.stored_bytes().lower() and user.found("zebra") == []
    assert "New records: 1." in user.run("import").stdout and stored(user) == ["Ancient zebra", "Fresh"]


def test_the_size_limit_drops_the_oldest_only_a_week_after_the_user_was_told(user, monkeypatch):
    monkeypatch.setattr(retention, "MAX_BYTES", 200_000)
    monkeypatch.setattr(retention, "_BATCH", 10)
    Transcript(user).typed(*(f"{number} " + "x" * 4000 for number in range(100)))
    user.hook("stop")
    assert "limit" not in user.hook("session-start", "unwatched", env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"})
    assert ["near its limit" in user.hook("session-start", name) for name in ("s2", "s3")] == [True, False]
    user.run("search", "x")
    assert len(stored(user)) == 100
    os.utime(next(user.state.glob("projects/*.full")), (time.time() - 8 * 86400,) * 2)
    user.run("search", "x")
    assert 10 < len(stored(user)) < 50 and stored(user)[-1].startswith("99 ")


def test_history_can_be_switched_off(user):
    user.run("config", "set", "history", "off")
    Transcript(user).typed("Private words").compacted()
    assert user.compact("s1", "") == user.hook("stop") == "" and len(user.json("audit")) == 1
    assert b"Private" not in user.stored_bytes() and "switched off" in user.run("import", code=1).stderr


@pytest.mark.parametrize("scope", [["--session", "s1"], []])
def test_forget_erases_for_real(user, scope):
    user.handoff("Decision: Old way", "s0")
    transcript = Transcript(user).typed("My zebra plan")
    user.compact("s1", summary_with(f"{BRIEF}## Decisions\n- [replaces {user.entry('Old way')['id']}] Zebra way"))
    user.handoff("## Constraints\n- Never edit migrations/ by hand", "s2")
    user.handoff("Decision: Elsewhere", "s3", cwd=(other := user.repository("other")))
    assert len(user.found("zebra")) == 2
    user.run("forget", *scope, stdin="n\n", code=1)
    assert len(user.found("zebra")) == 2
    user.run("forget", *scope, stdin="yes\n")
    transcript.typed("Afterwards")
    user.hook("stop")
    user.run("import")
    assert user.found("zebra afterwards") == ["Afterwards"]
    assert not any(word in user.stored_bytes().lower() for word in (b"zebra", b"postgres"))
    assert user.texts("decision") == [] and user.texts("decision", cwd=other) == ["Elsewhere"]
    assert user.texts("constraint") == (["Never edit migrations/ by hand"] if scope else [])


def test_audit_of_sessions_from_before_cairn(user):
    transcript = (
        Transcript(user, "past")
        .typed("Set `PORT=8443`. Never force-push.")
        .edited("a.py")
        .edited("b.py")
        .ran("make test")
    )
    transcript.compacted("We edited a.py and lib.py, to make tests pass.").typed("Second context").compacted()
    first, second = user.json("audit")
    assert {(fact["kind"], fact["text"]): fact["fate"] for fact in first["facts"]} == {
        ("message", "Set `PORT=8443`. Never force-push."): "searchable",
        ("file", "a.py"): "kept",
        ("file", "b.py"): "searchable",
        ("command", "make test"): "searchable",
        ("value", "PORT=8443"): "searchable",
    }
    assert [fact["text"] for fact in second["facts"]] == ["Second context"] and user.found("force-push")
    assert "no session" in user.run("audit", "--session", "nope", code=1).stderr


def test_what_was_said_while_history_was_off_stays_out(user):
    transcript = Transcript(user).typed("Recorded")
    user.hook("stop")
    transcript.typed("Private")
    user.hook("stop", env={"CAIRN_HISTORY": "off"})
    transcript.typed("Recorded again")
    user.start("s2")
    assert stored(user) == ["Recorded", "Recorded again"]


def test_forgetting_reaches_other_sessions_injections_and_the_hosts_archive(user):
    rollout = Rollout(user).typed("My zebra plan")
    user.handoff("Constraint: [project] Zebra way", "c1")
    Transcript(user, "s2").typed("Other work")
    assert "Zebra" in user.compact("s2", "")
    user.run("forget", "--session", "c1", "--yes")
    (archive := user.home / ".codex" / "archived_sessions").mkdir()
    shutil.move(rollout.path, archive)
    user.run("import")
    assert b"zebra" not in user.stored_bytes().lower()


def test_housekeeping_reaches_idle_projects_and_old_bytecode(user):
    transcript = Transcript(user).typed("Ancient")
    user.hook("stop")
    user.run("config", "set", "retention_days", "90")
    history_sql(user, "UPDATE events SET read = 0")
    idle = next((user.state / "history").glob("*.sqlite"))
    (old := user.state / "bytecode" / "gone" / "cairn").mkdir(parents=True)
    (old / "x.cpython-311.pyc").touch()
    user.hook("session-end", "s2", cwd=user.repository("other"), transcript_path=str(transcript.path))
    assert user.sql("SELECT * FROM events", idle) == [] and not old.parent.exists()


def test_session_notes_are_bounded(tmp_path):
    for number in range(MAX_FILES + 1):
        Session(str(number)).update(told=1)
    prune_session_files()
    assert 0 < len(list((tmp_path / "home" / ".cairn" / "sessions").iterdir())) < MAX_FILES


def test_a_huge_last_line_does_not_hide_the_request_before_it(user):
    transcript = Transcript(user).typed("The request").ran("cat big", "x " * 3_000_000)
    history = store.History(str(user.home / "history.sqlite"), 1)
    ingest.read(history, Source(str(transcript.path), "s1", "claude", TranscriptReader), deadline=0.0)
    assert [event.text for event in history.thread(history.of_session("s1"), SEARCHED)] == [
        "The request",
        "cat big",
    ]


def test_a_hook_with_no_time_left_still_reads_what_precedes_a_huge_last_message(user, monkeypatch):
    monkeypatch.setattr(history_sync, "AT_COMPACTION", 0)
    log = Transcript(user).typed("Never rename the ledger.", "a long paste " * 400_000)
    with log.path.open("a") as file:
        file.write('{"type":"user","message":{"content":"unfini')
    assert "Never rename the ledger." in user.start("s1", "compact")
