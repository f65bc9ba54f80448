"""A brief that quotes Cairn's own output adds nothing."""

import random

import pytest

from cairn.base import wrapper
from cairn.base.brief import own_output
from tests.commands.test_german import messages
from tests.support.ledgers import handoff_at
from tests.support.transcripts import Transcript
from tests.support.user import BRIEF, CODE, summary_with

OWN = "## Next steps\n- Write the changelog"


def outputs(user):
    user.handoff("## Next steps\n- Other work", "other")
    user.git("checkout", "-qb", "topic")
    handoff_at(user, "## Decisions\n- [project] Money is integer cents\n- Backfill later", -9)
    handoff_at(user, "## Verbatim\n- `eu-7`\n- Port: `8080`\n```\na\nb\n```\n## Discarded\n- Polling", -3)
    transcript = Transcript(user).typed("Move the queue.\n## Decisions\n- Not one").said("Moving.")
    transcript.edited("src/queue.py").ran("make test").ran("make lint", "error: unused", 2)
    user.handoff(BRIEF + '## Evidence\n- Jobs were lost\n  - Quote: "never seen"')
    user.save("Callbacks need the slash")
    transcript.typed("Now the worker.").said("Done.")
    return [user.start("s1", "compact"), user.run("resume").stdout, user.clear("s1", "s2"), user.start("s3")]


@pytest.mark.parametrize("language", ["en", "de"])
def test_quoting_adds_only_what_the_brief_says_itself(user, language):
    user.env["CAIRN_LANG"] = language
    texts = outputs(user)
    assert all("integer cents" in text and "eu-7" in text and "queue.py" in text for text in texts)
    known = {entry["id"] for entry in user.json("log", "--all")}
    for number, text in enumerate(texts):
        bare = text.replace(wrapper.OPEN, "").replace(wrapper.CLOSE, "")
        user.handoff(f"{text}\n{OWN}", f"wrapped{number}")
        user.handoff(f"{OWN}\n\n{wrapper.defuse(text)}", f"defused{number}")
        user.hook("post-compact", f"bare{number}", trigger="manual", compact_summary=summary_with(f"{bare}\n{OWN}"))
    new = [entry for entry in user.json("log", "--all") if entry["id"] not in known]
    assert [entry["text"] for entry in new if entry["kind"] != "brief"] == ["Write the changelog"]
    assert [entry.get("notes") for entry in new if entry["kind"] == "brief"] == [None] * 12
    assert "label" not in user.entry("eu-7")


def test_nothing_but_a_quotation_is_refused_and_replaces_no_brief(user):
    brief = user.handoff(BRIEF)
    assert "only repeats Cairn's own output" in user.tool("handoff", {"brief": user.start("s2"), "session_id": "s1"})
    assert user.json("get", brief)["status"] == "accepted"


def test_every_message_that_is_looked_for_is_one_that_cairn_writes():
    sought = {own_output.INTRODUCTION, own_output.LAST_LINE, *own_output.AGES, *own_output.COMMON_REMARKS}
    assert sought - set(messages()) == set()


def test_anybody_elses_text_stays_byte_for_byte():
    pieces = [
        *("## Changed files", "## Notes", "## Place", "## Decisions", "# Brief for Monday (short)", "", "  ", "```"),
        *("- (unverified) It leaks", "- (branch main) Merge", "- Code: ```py", "~~~", "Left out: tests. See above."),
        f"````\n{CODE}\n````",
    ]
    chance = random.Random(1)
    for _ in range(2000):
        text = "\n".join(chance.choices(pieces, k=chance.randrange(12)))
        assert own_output.strip(text) == text
    code = "## Verbatim\n```\n## Decisions of other sessions\n- (3 days ago) x\n```"
    assert own_output.strip(code) == code
