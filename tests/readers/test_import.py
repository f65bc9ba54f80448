"""What `import` reads, what it says of the rest, and what happens to history that an earlier version read."""

import gzip
import json
import shutil
import subprocess

import pytest

from bench import completeness, sessions
from tests.conftest import require, shared
from tests.support.transcripts import Rollout, Transcript


def everything(user):
    return [event.text for event in user.events("user", "assistant", "command", "edit", "plan")]


def test_compressed_rollouts_are_read_once(user):
    rollout = Rollout(user).typed("Zebra plan")
    user.run("import")
    subprocess.run([require(shutil.which("zstd"), "zstd"), "-q", "--rm", rollout.typed("More").path], check=True)
    assert "New records: 1." in user.run("import").stdout and everything(user) == ["Zebra plan", "More"]
    user.run("forget", "--yes")
    user.run("import")
    assert user.found("zebra") == []


def test_import_says_what_it_skipped_and_why(user):
    transcript = Transcript(user).typed("Before")
    with transcript.path.open("a") as file:
        file.write('{"type":"user","mess\n\n[1]\n')
    transcript.typed("After")
    gone = Rollout(user, "gone", cwd="/no/such/folder").typed("Homeless")
    packed = gone.path.with_name("rollout-t-packed.jsonl.zst")
    packed.write_bytes(b"not zstd")
    said = user.run("import").stderr
    assert f"2 malformed lines of {transcript.path}" in said and f"Skipped {packed}: " in said
    assert "began in /no/such/folder" in said and str(gone.path) in said
    assert everything(user) == ["Before", "After"]
    assert "was not imported" in user.run("import", packed, code=1).stderr
    user.run("import", gone.path)
    assert user.found("homeless") == ["Homeless"]


@pytest.mark.parametrize("saved", [gzip.compress, lambda data: b"\xef\xbb\xbf\r\n" + data.replace(b"\n", b"\r\n\r\n")])
def test_a_copy_as_people_save_it(user, saved):
    rollout = Rollout(user).typed("Go").ran("make", code=2)
    copy = user.project / ("copy.jsonl.gz" if saved is gzip.compress else "copy.jsonl")
    copy.write_bytes(saved(rollout.path.read_bytes()))
    assert user.run("import", copy).stderr == "" and everything(user) == ["Go", "make"]


@pytest.mark.parametrize(("tool", "is_noticed"), [("Shell2", True), ("Read", False), ("Bash", False)])
def test_doctor_notices_a_changed_format(user, tool, is_noticed):
    user.start("s1")
    transcript, rollout = Transcript(user).typed("Go"), Rollout(user).typed("Go")
    for number in range(25):
        transcript.used(tool, {"command": "make"})
        rollout.call(str(number), "exec_command", {"script" if is_noticed else "cmd": "make"})
        rollout.output(str(number), "Process exited with code 0\nOutput:\n")
    user.run("import")
    failed = {check["name"] for check in user.json("doctor", code=None)["checks"] if not check["ok"]}
    assert failed - {"hosts"} == ({"claude transcripts", "codex transcripts"} if is_noticed else set())


def old_hook(user, released, event, log, session, **options):
    payload = {"session_id": session, "cwd": str(user.project), "transcript_path": str(log.path)}
    user.run("hook", event, stdin=json.dumps(payload), launcher=released, **options)


def test_what_the_release_read_gains_what_it_missed(user, released):
    rollout = Rollout(user).typed("Codex words").ran("make codex")
    transcript = Transcript(user).typed("Claude words").in_background("serve", "b1")
    transcript.add("user", "Operation stopped by hook: no").queue("enqueue", "Queued").queue("remove")
    transcript.subagent("a1").edited("theirs.py")
    gone = Transcript(user, "gone").typed("Its file is gone")
    user.run("import", launcher=released)
    gone.path.unlink()
    (before,) = user.json("search", "claude words", "--limit", 1, launcher=released)
    assert user.found("make") == ["make codex"]
    assert sorted(everything(user)) == sorted(
        [
            "Codex words",
            "make codex",
            "Claude words",
            "serve",
            "Queued",
            "Its file is gone",
            f"{user.project}/theirs.py",
        ]
    )
    assert user.json("get", before["id"])["text"] == "Claude words"
    assert [command.is_running for command in user.events("command") if command.text == "serve"] == [True]
    rollout.ran("make more")
    assert "New records: 1." in user.run("import").stdout


@pytest.mark.parametrize("how", ["forgotten", "unrecorded", "pruned"])
def test_reading_again_brings_nothing_back(user, released, how):
    transcript = Transcript(user).typed("Zebra plan").queue("enqueue", "Zebra too").queue("remove").said("Zebras.")
    transcript.subagent("a1").edited("zebra.py")
    old_hook(user, released, "stop", transcript, "s1", env={"CAIRN_HISTORY": "off"} if how == "unrecorded" else {})
    if how == "forgotten":
        user.run("forget", "--session", "s1", "--yes", launcher=released)
    if how == "pruned":
        user.sql("UPDATE events SET read = 0", next((user.state / "history").glob("*.sqlite")))
    transcript.typed("Afterwards").queue("enqueue", "Queued").queue("remove")
    old_hook(user, released, "stop", transcript, "s1")
    assert user.found("queued") == ["Queued"]
    if how != "pruned":
        user.run("import")
    assert everything(user) == ["Afterwards", "Queued"] and b"zebra" not in user.stored_bytes().lower()


def test_a_hook_reads_its_own_session_again(user):
    rollout = Rollout(user).typed("Go").ran("make test")
    user.hook("stop", "c1", **rollout.payload)
    history = next((user.state / "history").glob("*.sqlite"))
    user.sql("DELETE FROM events WHERE kind = 'command'", history)
    user.sql("""UPDATE transcripts SET progress = replace(progress, '"reader":', '"reader": 1, "actions":')""", history)
    user.hook("stop", "c1", **rollout.payload)
    assert everything(user) == ["Go", "make test"]


@pytest.mark.bench
def test_the_published_sessions_are_read_whole():
    shared("sessions", "truth.py")
    measured = completeness.measure(sessions.paths())
    assert len(measured) > 15
    assert {name: counts for name, counts in measured.items() if counts[0] < 0.99 * counts[1]} == {}
