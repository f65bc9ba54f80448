import random
import uuid

import pytest

from cairn.core.capture import opaque_tokens
from tests.support.transcripts import Rollout, Transcript
from tests.support.user import summary_with

HASH = "9f2c41d07be35a68c1d4e90b7a3f5562d8c0e1ab"


def checks(user):
    return {entry.get("quote", entry["text"]): entry["check"] for entry in user.json("log") if "check" in entry}


def test_quotes_are_looked_up_in_what_the_session_saw(user):
    brief = "## Verbatim\n```\ndef f():\n    return 1\n```\n- `TTL=45`\n- `MADE_UP=1`\n## Evidence\n- Lost\n  - Quote: lost=17"
    transcript = (
        Transcript(user).typed("Use TTL=45").used("Read", {}, "1\tdef f():\n2\t    return 1").ran("drill", "lost=17")
    )
    transcript.used("Write", {"content": brief}).used("mcp__plugin_cairn_cairn__resume", {}, "MADE_UP=1").compacted(
        "MADE_UP=1"
    )
    user.start("s1")
    assert user.json("handoff", "--session", "s1", stdin=brief)["unverified"] == ["MADE_UP=1"]
    assert [text for text, check in checks(user).items() if check != "verified"] == ["MADE_UP=1"] and len(
        checks(user)
    ) == 4
    assert "(unverified) `MADE_UP=1`" in user.start("s2")


def test_a_slip_is_corrected_in_the_handoffs_reply(user):
    Rollout(user).item("CommandExecution", command=["git", "log"], aggregated_output=f"commit {HASH}\n{HASH[:14]} x")
    slip = HASH[:5] + "0" + HASH[6:12]
    result = user.tool("handoff", {"brief": f"Decision: Revert {slip}, not {HASH[:13]}"}, {"sessionId": "c1"})
    assert result["corrections"] == [{"written": slip, "original": HASH}]
    assert f"{slip} → {HASH}" in user.run("resume").stdout


@pytest.mark.parametrize(("output", "corrected"), [(HASH, True), (f"{HASH} {HASH[:-1]}c", False)])
def test_after_a_compaction_once_and_never_between_two(user, output, corrected):
    Transcript(user).ran("git log", output)
    user.compact("s1", summary_with(f"## Verbatim\n- `{HASH[:-1]}0`"))
    assert [HASH in user.context(event) for event in ("tool", "prompt")] == [corrected, False]
    assert list(checks(user).values()) == ["unverified"]


def test_any_two_slips_find_their_original():
    rng = random.Random(8)
    originals = [str(uuid.UUID(int=rng.getrandbits(128))) for _ in range(100)]
    text = " ".join(f"job_{original}" for original in originals)
    for original in originals:
        slip = list(original)
        for _ in range(2):
            place = rng.randrange(1, len(slip) - 1)
            slip[place : place + 1] = rng.choice(["", "a", slip[place] + "1"])
        assert list(opaque_tokens.near("".join(slip), text)) == [original]


def test_words_are_not_opaque():
    assert opaque_tokens.opaque_in(f"test_migration_v2 internationalization 2026-01-05-notes a1b2c3 {HASH}") == [HASH]


def test_what_only_resembles_the_truth_is_unverified(user):
    name, slip = "5f942155-c1bc-471f-a861-bfd202b7c8bd", HASH[:-1] + "0"
    transcript = Transcript(user).ran("cat x.py", f"timeout = 300 {name} {HASH} cus_NffrFeUfNV2Hib 1700000000000")
    transcript.ran(f"git show {slip}", f"fatal: bad object {slip}", 128).used(
        "Edit", {"file_path": "brief.md", "new_string": "X=1"}
    )
    user.start("s1")
    quotes = ["timeout = 30", "the disk is full in `x.py`", name[:-1], slip, "cus_NffrFeUfNV2Hlb", "X=1"]
    brief = "## Decisions\n- Deadline 1700000060000\n## Verbatim\n" + "".join(f"- {quote}\n" for quote in quotes)
    result = user.json("handoff", "--session", "s1", stdin=brief)
    assert result["unverified"] == quotes
    assert [each["original"] for each in result["corrections"]] == [name, HASH, "cus_NffrFeUfNV2Hib"]
