"""`cairn why`, a search for a path, and a command's output."""

import pytest

from tests.support.transcripts import Rollout, Transcript
from tests.support.user import TOKEN

REQUEST = "Stop the queue from losing jobs on failover"


def two_sessions(user):
    log = Transcript(user).typed(REQUEST).said("Shall I use a table?").typed("yes").said("Looking.")
    log.edited("src/queue.py").edited("lib/queue.py").said("Done: queue.py now writes each job to a table.")
    log.ran("git add lib && git commit -m Other", "[main 1111111] Other")
    log.ran("git add src/queue.py && git commit -m x", "[main 1a2b3c4] Keep jobs in a table")
    later = Transcript(user, "s2").typed("Give the retries of the queue a limit").said("Five should do.")
    later.used("Edit", {"file_path": f"{user.project}/src/queue.py"}, timestamp="2026-02-01T10:00:00.000Z")
    user.run("import")


def test_why_a_file_changed(user):
    two_sessions(user)
    (user.project / "src").mkdir()
    (user.project / "src" / "queue.py").write_text("x\n")
    user.handoff("## Decisions\n- Keep queue.py small\n- Delete lib/queue.py\n- Rename my_queue.py\n## Next steps\n- Test queue.py")  # fmt: skip
    user.save("Jobs are ordered", "--anchor", "src/queue.py")
    found = user.json("why", "src/queue.py")
    assert [(hit["session"], hit["title"], hit["snippet"], hit["commit"]) for hit in found["sessions"]] == [
        ("s2", "Give the retries of the queue a limit", "Five should do.", ""),
        ("s1", REQUEST, "Done: queue.py now writes each job to a table.", "1a2b3c4 Keep jobs in a table"),
    ]
    assert [hit["title"] for hit in found["entries"]] == ["Jobs are ordered", "Keep queue.py small"]
    assert user.json("why", "queue.py", cwd=user.project / "src") == user.json("why", user.project / "src/queue.py") == found  # fmt: skip
    assert {hit["path"] for hit in user.json("why", "queue.py")["sessions"]} == {"src/queue.py", "lib/queue.py"}
    assert user.tool("search", {"query": "src/queue.py"})["hits"][:4] == found["sessions"] + found["entries"]
    text = user.run("why", "src/queue.py", "--limit", "1").stdout
    assert "Request: Give the retries" in text and "1 earlier" in text and "Keep queue.py small" in text
    assert "No recorded session changed ueue.py" in user.run("why", "ueue.py").stdout
    assert user.json("why", "src/queue.py:12:3") == found and user.json("why", "%a(.py")["sessions"] == []
    for folder in ("", "src/", ".."):
        assert "is a folder" in user.run("why", folder, code=1).stderr


@pytest.mark.parametrize(
    ("staging", "is_in_commit"),
    [
        ("git add -A", True), ("git add api", True), ("cd api && git add x.py", True), ("cd docs && git add .", False),
        ("git add docs/a.md", False), ("git add -A && git reset && git add README.md", False),
    ],
)  # fmt: skip
def test_a_commit_is_named_only_if_the_file_was_staged(user, staging, is_in_commit):
    Transcript(user).edited("api/x.py").ran(staging).ran("git commit -m api", "[main 1a2b3c4] api")
    user.run("import")
    assert bool(user.json("why", "x.py")["sessions"][0]["commit"]) == is_in_commit


def test_a_subagents_edit_counts_as_its_sessions(user):
    Transcript(user).typed(REQUEST).subagent("a1").edited("a.py")
    user.run("import")
    assert [(hit["session"], hit["title"]) for hit in user.json("why", "a.py")["sessions"]] == [("s1", REQUEST)]


def test_output_is_paged_and_redacted_but_not_stored(user):
    printed = "".join(f"row {number} of the output \x1b[32m{TOKEN}\x1b[0m\n" for number in range(1500))
    log = Transcript(user).typed("Run it").ran("make", printed)
    user.run("import")
    message, command = user.events("user", "command")
    first = user.run("get", command.id, "--output")
    cursor = first.stderr.partition("--cursor ")[2].split()[0]
    assert first.stdout.startswith("row 0 of the output [redacted") and "ghp_" not in first.stdout
    assert "row 0 " not in user.json("get", command.id, "--output", "--cursor", cursor)["output"]
    assert b"of the output" not in user.stored_bytes()
    assert "is not a command" in user.tool("get", {"id": message.id, "output": True})
    log.path.write_text(log.path.read_text().replace(command.record, "x" * len(command.record)))
    assert "no longer has" in user.run("get", command.id, "--output", code=1).stderr
    log.path.unlink()
    assert "no longer has" in user.run("get", command.id, "--output", code=1).stderr


def test_the_output_of_jobs(user):
    fetched = (
        "<task_id>b1</task_id>\n<status>completed</status>\n<exit_code>0</exit_code>\n<output>\nall of it\n</output>"
    )
    Transcript(user).in_background("make", "b1").ran("ls", "other").used("TaskOutput", {"task_id": "b1"}, fetched)
    rollout = Rollout(user).call("a", "exec_command", {"cmd": "serve"})
    rollout.output("a", "Process running with session ID 7\nOutput:\none\n").ran("ls", "other")
    rollout.call("b", "write_stdin", {"session_id": 7}).output("b", "Process exited with code 0\nOutput:\ntwo\n")
    user.run("import")
    outputs = {job.text: user.json("get", job.id, "--output")["output"] for job in user.events("command") if job.job}
    assert outputs == {"make": "all of it", "serve": "one\ntwo\n"}


def test_a_preview_cannot_name_another_file(user):
    (user.home / "private.txt").write_text("private")
    Transcript(user).ran("make", f"<persisted-output>\nFull output saved to: {user.home}/private.txt\n")
    user.run("import")
    assert user.json("get", user.events("command")[0].id, "--output")["output"].startswith("<persisted")
