"""What the user has said is read in pages, and a rule can rest on it."""

from tests.support.tasks import notice
from tests.support.transcripts import Transcript

DRAFT = {"action": "add", "text": "Open pull requests as drafts", "scope": "project", "mode": "remind"}
DRAFT["commands"] = ["gh pr create"]


def past(user, session, *words):
    user.start(session)
    log = Transcript(user, session).typed(*words)
    user.hook("stop", session)
    return log


def messages(page):
    return [text for session in page["sessions"] for text in session["messages"]]


def test_said_has_each_of_the_users_messages_once_with_pastes_cut(user):
    paste = "Why does this fail?\n" + "Traceback line\n" * 500 + "And keep the fix small."
    first = past(user, "s1", "open it as a draft", "yes", paste, "Use this:\n```\ncode()\n```\nand test it")
    first.attached("An agent's words", "peer").subagent("a").typed("A subagent's orders")
    past(user, "s2", "Open it as a draft", "<system-notice>From the host</system-notice>")
    user.run("import")
    said = messages(user.json("said"))
    assert sorted(text[:19] for text in said) == ["Open it as a draft ", "Use this: […] and t", "Why does this fail?"]
    assert "Open it as a draft [×2]" in said and max(map(len, said)) < 400
    assert "And keep the fix small.\n" in user.run("said").stdout


def test_said_keeps_a_whole_sentence_of_few_characters(user):
    past(user, "s1", "不要推送", "ok")
    user.run("import")
    assert messages(user.json("said")) == ["不要推送"]


def test_said_is_paged_and_reads_other_projects_only_if_asked(user):
    wanted = [f"Message {number} " + "word " * 60 + "end" for number in range(300)]
    past(user, "s1", *wanted)
    other, seen, cursor = user.repository("other"), [], ""
    assert user.json("said", cwd=other)["sessions"] == []
    while cursor is not None:
        page = user.tool("said", {"allProjects": True, "cursor": cursor}, cwd=other)
        seen, cursor = [*seen, messages(page)], page["nextCursor"]
    assert len(seen) > 1 and [text for page in seen for text in page] == wanted
    user.run("config", "set", "enabled", "false", "--project")
    assert user.json("said", "--all-projects", cwd=other)["sessions"] == []
    assert "allow" not in user.hook(
        "pre-tool", cwd=other, tool_name="mcp__plugin_cairn_cairn__said", tool_input={"allProjects": True}
    )


def test_a_rule_from_past_words_is_checked_and_counted(user):
    past(user, "s1", "open it as a draft").ran("gh pr create --draft").ran("git push && gh pr create").said(
        "As a DRAFT PR!"
    )
    past(user, "s2", "make the PR a draft please").ran("echo gh pr create")
    past(user, "s3", "Something else")
    refusal = user.tool("rule", {**DRAFT, "quotes": ["open it as a draft", "As a DRAFT PR"], "session_id": "s3"})
    assert '"As a DRAFT PR"' in refusal and user.json("rule", "list") == []
    rule = user.tool("rule", {**DRAFT, "quotes": ["open it as a draft", "make the PR a draft"], "session_id": "s3"})
    assert "came up 2 times, in 1 of 3 past sessions" in rule["message"] and rule["quote"] == "open it as a draft"
    assert "The agent added rule" in notice(user.hook("stop", "s3")) and "drafts" in user.denial("gh pr create", "s3")


def test_only_a_personal_rule_rests_on_another_projects_words(user):
    past(user, "s1", "never touch the lock file").edited("uv.lock")
    flags, other = (
        ["rule", "add", "Leave lock files", "--path", "*.lock", "--said", "never touch the lock"],
        user.repository("b"),
    )
    user.run(*flags, cwd=other, code=1)
    assert "came up 1 times, in 1 of 1" in user.run(*flags, "--personal", cwd=other).stdout


def test_the_skill_is_mentioned_once_when_there_is_enough_history(user):
    told = []
    for number in range(12):
        told.append("/cairn:learn" in notice(user.hook("session-start", f"s{number}", source="startup")))
        Transcript(user, f"s{number}").typed(f"Request {number}")
        user.hook("stop", f"s{number}")
    assert told == [False] * 10 + [True, False]
