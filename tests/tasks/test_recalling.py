"""A decision goes with its task, and later comes at its code."""

import json

import pytest

from cairn.base.brief import KINDS
from tests.support.ledgers import handoff_at
from tests.support.tasks import resumed, task_of, work
from tests.support.transcripts import Transcript
from tests.support.user import summary_with

QUEUE = """Task: Move the jobs into a queue
## Decisions
- [project] Jobs are queued with BullMQ on Redis, and tried five times
  - Why: the team runs it already
  - About: `src/queue.ts`, src/worker.ts (the consumer)
- Amounts are stored in `amountCents`
## Constraints
- Do not touch the billing tests.
  - Quote: "leave the billing tests alone"
## Discarded
- Polling the table every second
  - Why: it locked the writers
  - About: src/queue.ts
"""


@pytest.fixture
def later(user):
    """A new session, after the queue's task and an unrelated one."""
    (user.project / "src").mkdir()
    (user.project / "src" / "queue.ts").touch()
    handoff_at(user, QUEUE, -3, "queue")
    work(user, "other", "Fix the flaky login test")
    assert "BullMQ" not in user.start("new")
    return user


def edit(user, name, text, session="new", **payload):
    given = {"file_path": str(user.project / name), "old_string": "", "new_string": text}
    return user.context("tool", session, tool_name="Edit", tool_input=given, **payload)


def test_the_new_fields_are_read_from_markdown_and_json(user):
    user.handoff(QUEUE)
    assert user.entry("Jobs are queued")["about"] == ["src/queue.ts", "src/worker.ts"]
    assert user.entry("billing tests.")["quote"] == "leave the billing tests alone"
    assert task_of(user, "s1")["title"] == "Move the jobs into a queue" and "## Notes" not in user.start("s2")
    brief = {
        **{bucket: [] for bucket in KINDS},
        "title": "Cents",
        "decisions": [{"text": "Use cents", "about": "a.py"}],
    }
    user.handoff(json.dumps(brief), "s3")
    assert user.entry("Use cents")["about"] == ["a.py"] and task_of(user, "s3")["title"] == "Cents"


def test_no_other_tasks_decision_comes_with_a_compaction_or_a_resume(later):
    assert "BullMQ" not in later.compact("new", summary_with("## Next steps\n- Go on")) + resumed(later, "b", "login")


@pytest.mark.launcher
def test_a_rare_name_in_a_prompt_brings_it_once_in_a_context(later):
    assert later.context("prompt", "new", prompt="Rename the login button") == ""
    text = later.context("prompt", "new", prompt="Why is bullmq so slow?")
    assert "(3 days ago) Jobs are queued" in text and "the team runs it" in text and "amountCents" not in text
    assert later.context("prompt", "new", prompt="And BullMQ again") == ""
    later.compact("new", "Short.")
    assert "Jobs are queued" in later.context("prompt", "new", prompt="And BullMQ again")


def test_an_edit_brings_it_by_a_name_or_by_its_file_and_words(later):
    assert edit(later, "src/queue.ts", "import os") == "" and edit(later, "a.ts", "poll the table each second") == ""
    assert "it locked the writers" in edit(later, "src/queue.ts", "setInterval(pollTable, oneSecond)")
    assert "Amounts are stored" in edit(later, "a.ts", "total += row.amountCents")
    assert "Amounts are stored" in edit(later, "a.ts", "row.amountCents", agent_id="helper")


def test_a_name_that_the_user_says_all_the_time_is_not_rare(later):
    for number in range(4):
        work(later, f"s{number}", f"Look at Redis, part {number}")
    assert later.context("prompt", "new", prompt="Is Redis up?") == ""


def test_one_whose_files_are_all_gone_is_not_given(later):
    (later.project / "src" / "queue.ts").unlink()
    assert later.context("prompt", "new", prompt="Why is BullMQ so slow?") == ""


def test_three_at_a_time_and_1500_bytes_in_all(user):
    handoff_at(user, "## Decisions\n" + "".join(f"- Keep `some_name_{n}` as it is\n" for n in range(60)), -9, "old")
    user.start("new")
    prompt = " ".join(f"some_name_{n}" for n in range(60))
    texts = [user.context("prompt", "new", prompt=prompt) for _ in range(10)]
    assert texts[0].count("Keep") == 3 and 1000 < len("".join(texts).encode()) <= 1500 and texts[-1] == ""


def test_it_never_comes_without_the_users_later_words_against_it(later):
    work(later, "short", "Drop BullMQ. Use Postgres for the jobs.")
    said = 'The user said later: "Drop BullMQ. Use Postgres for the jobs."'
    assert said in later.context("prompt", "new", prompt="How does Redis hold the jobs?")
    text = resumed(later, "again", "queue")
    assert said in text and text.count("said later") == 1
    later.handoff(text + "\n## Next steps\n- Go on", "again")
    assert "said later" not in json.dumps(later.json("log"))


def test_one_call_replaces_a_decision_with_the_users_words(later):
    old = later.entry("Jobs are queued")["id"]
    later.context("prompt", "new", prompt="Why is BullMQ so slow?")
    Transcript(later, "short").typed("Drop BullMQ, use Postgres")
    later.start("short")
    call = {"session_id": "short", "text": "Jobs are queued in Postgres", "replaces": old, "quote": "use Postgres"}
    new = later.json("get", later.tool("decide", call)["id"])
    assert "use Postgres" in new["quote"] and new["about"] == ["src/queue.ts", "src/worker.ts"]
    assert later.json("get", old)["status"] == "superseded" and "in Postgres" in later.context("prompt", "new")
    assert "no standing decision" in later.tool("decide", call) and "needs a text" in later.tool(
        "decide", {"text": " "}
    )
    invented = later.tool("decide", {"session_id": "short", "text": "Use SQS", "quote": "I want SQS for all of it"})
    assert "quote" not in later.json("get", invented["id"])


@pytest.mark.parametrize(("trigger", "is_given"), [("manual", True), ("auto", False)])
def test_only_a_brief_that_was_asked_for_opens_another_tasks_session(user, trigger, is_given):
    work(user, "queue", "Move the jobs into a queue")
    user.hook("pre-compact", "queue", trigger=trigger)
    user.hook("post-compact", "queue", trigger=trigger, compact_summary=summary_with(QUEUE))
    text = user.start("new")
    assert ("BullMQ" in text) == is_given
    assert is_given or "Move the jobs into a queue" in text.partition("Unfinished tasks")[2]


def test_a_name_that_only_stands_near_an_edit_brings_nothing(later):
    def edited(old, new):
        given = {"file_path": str(later.project / "src" / "cart.ts"), "old_string": old, "new_string": new}
        return later.context("tool", "new", tool_name="Edit", tool_input=given)

    assert edited("total += amountCents\nlog(1)", "total += amountCents\nlog(2)") == ""
    assert "Amounts are stored" in edited("total += amountCents\nlog(2)", "total += amountCents / 100\nlog(2)")


def test_a_rule_with_an_unknown_id_is_not_stored_beside_itself(user):
    user.handoff("## Constraints\n- [project] Never amend a commit")
    user.handoff("## Constraints\n- [abcdef12] [project] Never amend a commit", "s2")
    assert user.texts("constraint") == ["Never amend a commit"]


def test_a_decisions_files_survive_an_export(user):
    user.handoff(QUEUE)
    other = user.repository("other")
    (user.home / "ledger.jsonl").write_text(user.run("export").stdout)
    user.run("import", user.home / "ledger.jsonl", cwd=other)
    assert user.json("log", "--kind", "decision", cwd=other)[0]["about"] == ["src/queue.ts", "src/worker.ts"]
