"""What is newer outranks what is older, however late the older arrives, and nothing that waits is dropped."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.transcripts import Rollout, Transcript
from tests.support.user import BRIEF, summary_with

PREPARED = summary_with("## Decisions\n- Use Redis\n## Constraints\n- Keep the API\n## Next steps\n- Add Redis")


def prepare(user):
    """Claude Code writes a summary in the background, and goes on."""
    user.hook("pre-compact", trigger="auto")
    user.hook("subagent-stop", agent_id="a", agent_type="", last_assistant_message=PREPARED)


def use_prepared(user):
    text = user.start("s1", "compact")
    user.hook("post-compact", trigger="auto", compact_summary=PREPARED)
    return text


def test_a_prepared_summary_does_not_replace_a_newer_handoff(user):
    log = Transcript(user).typed("Build the queue")
    user.start("s1")
    user.handoff("## Decisions\n- Use Redis")
    prepare(user)
    log.typed("Drop Redis")
    newer = f"## Decisions\n- [replaces {user.entry('Redis')['id']}] Use Postgres\n## Next steps\n- Add the table"
    brief = user.handoff(newer)
    text = use_prepared(user)
    assert "newer than the summary" in text and "Use Postgres" in text and "Add the table" in text
    assert [entry["id"] for entry in user.json("log", "--kind", "brief")] == [brief]
    assert (user.texts("decision"), user.texts("next_step")) == (["Use Postgres"], ["Add the table"])
    assert user.texts("constraint") == ["Keep the API"]


def test_words_said_since_a_summary_was_prepared_outrank_it(user):
    user.git("checkout", "-qb", "topic")
    log = Transcript(user).typed("Build the queue")
    user.start("s1")
    prepare(user)
    log.typed("Drop Redis")
    use_prepared(user)
    user.hook("stop")
    since = user.start("s2").partition("words since the brief")[2]
    assert "Drop Redis" in since and "Build the queue" not in since


@pytest.mark.parametrize("recap_comes", ["before", "after"])
def test_a_recap_is_not_taken_for_the_summary(user, recap_comes):
    Transcript(user).typed("Never touch vendor/, whatever happens", "Go on")
    user.start("s1")
    messages = [summary_with("Decision: x"), "Recap: Never touch vendor/, whatever happens"]
    user.hook("pre-compact", trigger="auto")
    for message in messages if recap_comes == "after" else messages[::-1]:
        user.hook("subagent-stop", agent_id="a", agent_type="", last_assistant_message=message)
    assert "Never touch vendor/, whatever happens" in user.start("s1", "compact")


def test_a_correction_waits_through_a_compaction(user):
    user.start("s1")
    user.handoff(BRIEF)
    user.run("archive", user.entry("Postgres")["id"])
    user.compact("s1", summary_with("Next: Go on"))
    assert "no longer holds: Queue jobs in Postgres" in user.context("prompt")


def test_a_session_hears_of_every_archived_entry(user):
    user.start("s1")
    user.handoff("## Decisions\n" + "".join(f"- Number {number}: {'words ' * 30}\n" for number in range(45)))
    user.run("archive", *(entry["id"] for entry in user.json("log", "--kind", "decision")))
    told = [user.context("prompt") for _ in range(3)]
    assert "".join(told).count("no longer holds") == 45 and told[0].count("no longer holds") > 15 and not told[2]


def test_a_correction_that_waits_is_forgotten_with_its_session(user):
    user.handoff("## Constraints\n- [project] Mind the zebra")
    user.start("s2")
    user.run("edit", user.entry("zebra")["id"], "--text", "Feed the zebra")
    user.run("forget", "--session", "s1", "--yes")
    assert b"zebra" not in user.stored_bytes() and user.context("prompt", "s2") == ""


@pytest.mark.parametrize("what", ["rule", "note"])
def test_two_edits_at_once_make_one(user, what):
    old = user.json("rule", "add", "Never push")["id"] if what == "rule" else user.save("Never push")["id"]
    with ThreadPoolExecutor(4) as pool:
        done = list(pool.map(lambda number: user.run("edit", old, "--text", f"Push {number}", code=None), range(4)))
    standing = user.json("rule", "list") if what == "rule" else user.json("search", "push")
    assert sorted(each.returncode for each in done) == [0, 1, 1, 1] and len(standing) == 1


def test_editing_the_first_message_in_codex_brings_the_injection_again(user):
    user.handoff(BRIEF, "earlier")
    first = Rollout(user)
    assert "Postgres" in user.start("c1", **first.payload)
    assert user.start("c1", "resume", **first.typed("Hello").payload) == ""
    assert "Port the worker" in user.start("c1", "resume", **Rollout(user, "c1", "second").payload)


def test_a_session_that_the_host_does_not_record_leaves_no_brief(user):
    headless = {"env": {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}}
    user.start("s1", **headless)
    user.compact("s1", summary_with("Decision: Mind the zebra"), **headless)
    assert b"zebra" not in user.stored_bytes()
    Transcript(user).typed("Go")
    user.compact("s1", summary_with("Decision: Mind the zebra"), **headless)
    assert json.dumps(user.texts("decision")) == '["Mind the zebra"]'
