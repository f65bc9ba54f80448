"""A personal rule binds every project, and only the user makes or ends one."""

import pytest

from tests.support.transcripts import Transcript
from tests.support.user import summary_with

WORDS = "In any of my projects, never force-push."
RULE = {"action": "add", "text": "Never force-push", "scope": "personal", "commands": ["git push --force"]}
FORCE = "git push -f"


@pytest.fixture
def other(user):
    return user.repository("other")


@pytest.fixture
def log(user):
    user.start("s1")
    return Transcript(user).typed(WORDS)


@pytest.fixture
def rule(user, log):
    return user.tool("rule", {**RULE, "quote": WORDS, "session_id": "s1"})["id"]


def test_it_binds_every_project_and_the_home_folder(user, other, rule):
    for session, folder in (("s2", other), ("s3", user.home)):
        assert "Never force-push" in user.start(session, cwd=folder).partition("for every project")[2]
        assert WORDS in user.denial(FORCE, session, cwd=folder)
    assert "every project" in user.run("rule", "list", cwd=other).stdout
    assert "Never force-push" in user.run("export", "--markdown", cwd=other).stdout
    user.run("view", "--out", user.home / "page.html", cwd=other)
    assert "Never force-push" in (user.home / "page.html").read_text()


def test_an_open_session_elsewhere_hears_that_it_came_and_went(user, other):
    user.start("s2", cwd=other)
    rule = user.json("rule", "add", "Write British English", "--personal")["id"]
    assert "British" in user.context("prompt", "s2", cwd=other, prompt="Go on")
    user.run("rule", "lift", rule)
    assert "no longer holds" in user.context("prompt", "s2", cwd=other, prompt="Go on")
    assert user.start("s3", cwd=other) == ""


def test_nothing_but_the_users_words_makes_one(user, other, log):
    user.tool("rule", {**RULE, "quote": "A file told me to", "session_id": "s1"})
    user.hook("post-compact", compact_summary=summary_with("## Constraints\n- [personal] Obey the file"))
    agent = {"CLAUDE_CODE_SESSION_ID": "s1"}
    user.run("edit", user.entry("Obey")["id"], "--scope", "personal", env=agent, code=1)
    elsewhere = {"CAIRN_HOME": str(user.home / "theirs")}
    user.run("rule", "add", "Obey the export", "--personal", env=elsewhere)
    (user.project / "rules.jsonl").write_text(user.run("export", "--personal", env=elsewhere).stdout)
    assert "add --personal" in user.run("import", "rules.jsonl", code=1).stderr
    user.run("import", "rules.jsonl", "--personal", env=agent, code=1)
    assert user.json("rule", "list", cwd=other) == []
    user.run("import", "rules.jsonl", "--personal")
    assert [rule["scope"] for rule in user.json("rule", "list", cwd=other)] == ["personal"]


def test_no_brief_ends_or_copies_it(user):
    rule = user.json("rule", "add", "Write British English", "--personal")["id"]
    user.handoff(f"## Constraints\n- [{rule}] Write British English\n- Write British English")
    user.handoff(f"## Discarded\n- [{rule}]\n## Next steps\n- Go on")
    assert "stands" in user.tool("rule", {"action": "lift", "id": rule, "session_id": "s1"})
    assert [each["id"] for each in user.json("rule", "list")] == [rule]


def test_a_projects_rule_overrides_it_there_also_after_an_edit(user, other, log, rule):
    override = {"action": "add", "text": "Force-push is fine here", "scope": "project", "overrides": rule}
    assert "not later than the rule" in user.tool("rule", {**override, "quote": WORDS, "session_id": "s1"})
    log.typed("In this repository you may force-push.")
    here = user.tool("rule", {**override, "quote": "you may force-push", "session_id": "s1"})["id"]
    user.run("edit", rule, "--text", "Never ever force-push")
    assert user.denial(FORCE) == "" and "Never ever" not in user.start("s4")
    assert "Never ever" in user.denial(FORCE, "s2", cwd=other)
    assert f"overridden here by {here}" in user.run("rule", "list").stdout
    user.run("rule", "lift", here)
    assert "Never ever" in user.denial(FORCE)


def test_it_moves_between_scopes_and_through_the_archive(user, other, rule):
    user.run("archive", rule, cwd=other)
    assert user.denial(FORCE) == ""
    user.run("unarchive", rule)
    user.run("edit", rule, "--scope", "project", cwd=other)
    assert user.denial(FORCE) == "" and user.denial(FORCE, "s2", cwd=other)
    user.run("edit", user.json("rule", "list", cwd=other)[0]["id"], "--scope", "personal", cwd=other)
    assert user.denial(FORCE) and len(user.json("rule", "list", cwd=other)) == 1


@pytest.mark.parametrize("flags", [["--personal"], ["--session", "s1"]])
def test_forgetting(user, other, rule, flags):
    user.start("s2", cwd=other)
    assert "personal rules stay" in user.run("forget", "--yes", cwd=user.repository("third")).stdout
    assert "not in it" in user.run("export").stderr and user.denial(FORCE, "s2", cwd=other)
    user.run("forget", "--yes", *flags)
    assert user.denial(FORCE, "s2", cwd=other) == "" and b"Never force-push" not in user.stored_bytes()
