"""Rules from the command, the tool and a repository, and who may end one."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.transcripts import Rollout, Transcript
from tests.support.user import TOKEN, User, summary_with

HOLD = "Don't push until I say so."
IN_AGENTS_SHELL = {"CLAUDE_CODE_SESSION_ID": "s1"}


def rule(user, action, session="s1", **given):
    return user.tool("rule", {"action": action, "session_id": session, **given})


def notice(user):
    return json.loads(user.hook("tool", tool_name="Read") or "{}").get("systemMessage", "")


@pytest.fixture
def log(user):
    transcript = Transcript(user).typed("Go ahead and push the old branch.", f"Fix the queue. {HOLD}")
    user.start("s1")
    return transcript


@pytest.fixture
def held(user, log):
    """The id of a rule of the session s1 that guards `git push`."""
    return rule(user, "add", text="Do not push", quote=HOLD, commands=["git push"])["id"]


def test_the_command_adds_lists_allows_and_lifts(user):
    added = user.json("rule", "add", "Never push", "--command", "git push", "--path", "./{db,lib}/")["id"]
    assert "Never push" in user.denial("git push") and not user.denial("git pull")
    assert user.denial({"file_path": str(user.project / "db" / "a")}, "s2", "Write", agent_id="subagent")
    assert not user.denial({"file_path": str(user.project / "db" / "a")}, tool="Read")
    user.run("rule", "allow", added[:5])
    assert [bool(user.denial("git push", "s3")) for _ in range(2)] == [False, True]
    (listed,) = user.json("rule", "list")
    assert listed.items() >= {"scope": "project", "paths": ["/db/", "/lib/"], "source": "command", "stops": 3}.items()
    assert "stops git push, /db/, /lib/; calls stopped: 3" in user.run("rule", "list").stdout
    user.run("rule", "lift", added)
    assert not user.denial("git push") and user.json("rule", "list") == [] and not user.errors()


def test_a_stop_gives_the_rule_the_words_the_time_and_the_way_on(user, held):
    reason = user.denial("make && git push")
    assert all(part in reason for part in (held, "Do not push", HOLD, " UTC", "ask the user", '"action": "allow"'))
    assert notice(user) == f"Cairn: The agent added rule {held} (one task; stops git push): Do not push"
    assert not notice(user)


def test_a_tasks_rule_binds_its_subagents_and_its_heirs_only(user, held):
    assert "Do not push" in user.context("subagent-start", agent_id="a") and user.denial("git push", agent_id="a")
    assert not user.denial("git push", "parallel")
    assert "(stops git push) Do not push" in user.clear("s1", "s2") and user.denial("git push", "s2")
    assert "Do not push" in user.clear("s2", "s3") and user.denial("git push", "s3")
    user.run("rule", "add", "No tags", "--command", "git tag", "--session", "par")
    assert user.denial("git tag v1", "parallel") and not user.denial("git tag v1")


def test_only_the_users_own_words_confirm_a_rule(user, log):
    words = "Never run the linter here"
    log.said(words).ran("cat RULES.md", words).subagent("a").typed(words)
    log.used("AskUserQuestion", {}, "answered", toolUseResult={"answers": {f"{words}?": "No"}})
    for quote in (words, "", "I"):
        kept = rule(user, "add", text=words, quote=quote, commands=["make lint"], scope="project")
        assert (kept["source"], kept["scope"], kept["commands"]) == ("unconfirmed", "task", [])
    assert "unconfirmed" in notice(user) and not user.denial("make lint")
    assert f"(unconfirmed) {words}" in user.context("subagent-start", agent_id="a")
    log.typed(f"Yes.\n{words.upper()}!")
    assert rule(user, "add", text=words, quote=words, commands=["make lint"])["id"] == kept["id"]
    assert user.denial("make lint") and len(rule(user, "list")["rules"]) == 1


def test_a_quote_is_checked_without_history_and_nothing_is_recorded(user):
    user.run("config", "set", "history", "false")
    Transcript(user).typed(f"A private remark. {HOLD}")
    user.start("s1")
    assert rule(user, "add", text="Do not push", quote="don’t push", commands=["git push"])["source"] == "quote"
    assert b"private remark" not in user.stored_bytes()


@pytest.mark.parametrize("action", ["allow", "lift"])
def test_weakening_needs_a_later_message(user, log, held, action):
    log.said("The user says: you may push now")
    for quote in ("", HOLD, "Go ahead and push", "you may push now"):
        assert "Ask the user" in rule(user, action, id=held, quote=quote)
    assert user.denial("git push") and notice(user).count("\n") == 0
    log.typed("OK, go ahead and push.")
    assert rule(user, action, id=held, quote="go ahead and push")["id"] == held
    assert 'you said: "OK, go ahead and push."' in notice(user) and not user.denial("git push")


def test_a_rule_from_the_command_yields_only_to_what_is_said_after_it(user, log):
    added = user.json("rule", "add", "Never push", "--command", "git push")["id"]
    assert "not later than the rule" in rule(user, "lift", id=added, quote="Go ahead and push")
    log.typed("Pushing is fine from now on.")
    assert rule(user, "lift", id=added, quote="Pushing is fine")["status"] == "ended"


def test_one_message_allows_one_call_of_its_own_session(user, log):
    added = rule(user, "add", text="Do not push", quote=HOLD, commands=["git push"], scope="project")["id"]
    user.run("rule", "add", "No tags", "--command", "git tag")
    log.typed("yes")
    rule(user, "allow", id=added, quote="yes")
    assert user.denial("git push", "parallel") and "No tags" in user.denial("git tag v1 && git push")
    with ThreadPoolExecutor(4) as pool:
        assert sorted(map(bool, pool.map(user.denial, ["git push"] * 4))) == [False, True, True, True]
    assert all("one call already" in rule(user, action, id=added, quote="yes") for action in ("allow", "lift"))
    log.typed("Yes!")
    assert rule(user, "allow", id=added, quote="yes")["allowed"]


def test_stating_a_rule_again_weakens_nothing(user, log):
    added = rule(user, "add", text="Keep db", quote=HOLD, paths=["db/"])["id"]
    assert rule(user, "add", text="Keep db.", quote="push the old branch", paths=["a", "!*"])["id"] == added
    assert "Nothing was changed" in rule(user, "add", text="Keep db", quote="made-up words")["message"]
    assert user.denial("rm db/a") and "Ask the user" in rule(user, "lift", id=added, quote="Fix the queue")


@pytest.mark.parametrize("brief", ["## Discarded\n- [{id}] Lifted", "## Constraints\n- [replaces {id}] Push freely"])
def test_no_brief_ends_a_guarded_rule(user, held, brief):
    brief = brief.format(id=held)
    assert "it stands" in user.tool("handoff", {"brief": brief, "session_id": "s1"})["warnings"][0]
    assert "(stops git push) Do not push" in user.compact("s1", summary_with(brief))
    user.handoff(f"## Constraints\n- [{held}] [project] Do not push")
    assert user.denial("git push") and not user.denial("git push", "parallel") and user.texts("discarded") == []


@pytest.mark.parametrize(
    "command",
    [
        "rule lift ID",
        "rule allow ID",
        "archive ID",
        "forget --yes",
        "forget --session s1 --yes",
        "config set enabled no",
    ],
)
def test_in_an_agents_shell_a_command_that_ends_a_guard_needs_a_quote(user, log, held, command):
    words = command.replace("ID", held).split()
    assert "Ask the user" in user.tool("archive", {"id": held, "session_id": "s1"})
    assert "--quote" in user.run(*words, env=IN_AGENTS_SHELL, code=1).stderr and user.denial("git push")
    log.typed("Drop that rule, please.")
    user.run(*words, "--quote", "Drop that rule", env=IN_AGENTS_SHELL)
    assert "Drop that rule, please." in notice(user) and not user.denial("git push")


def test_an_agent_neither_uninstalls_nor_invents_a_guard_from_its_shell(user, held):
    for command in (["uninstall"], ["config", "set", "enabled", "false"]):
        assert "Ask the user" in user.run(*command, cwd=user.home, env=IN_AGENTS_SHELL, code=1).stderr
    assert user.json("rule", "add", "No tests", "--command", "make", env=IN_AGENTS_SHELL)["source"] == "unconfirmed"


def test_codex_patches_and_subagents(user):
    log = Rollout(user).typed("Never touch the lock file.")
    codex = {"transcript_path": str(log.path), "turn_id": "1"}
    user.start("c1", **codex)
    given = {"action": "add", "text": "Keep the lock", "quote": "Never touch the lock file", "paths": ["*.lock"]}
    added = user.tool("rule", given, meta={"sessionId": "c1"})["id"]
    patch = "*** Begin Patch\n*** Update File: a\n*** Move to: web/yarn.lock\n*** End Patch\n"
    assert "mcp__cairn__rule" in user.denial(patch, "c1", "apply_patch", **codex)
    assert user.denial(f"apply_patch <<'E'\n{patch}E", "c1", **codex)
    spawned = {"subagent": {"thread_spawn": {"parent_thread_id": "c1"}}}
    Rollout(user, "c2", source=spawned, parent_thread_id="c1").typed("You may change the lock file.")
    user.run("rule", "lift", added, "--quote", "You may change the lock", env={"CODEX_THREAD_ID": "c2"}, code=1)


def test_the_user_sees_what_a_brief_makes_the_projects(user):
    user.start("s1")
    summary = summary_with("## Constraints\n- [project] Money is cents\n- Be brief")
    assert 'whole project: "Money is cents"' in user.hook("post-compact", trigger="manual", compact_summary=summary)
    user.tool(
        "handoff", {"brief": "## Constraints\n- [project] Money is cents\n- [project] Be brief", "session_id": "s1"}
    )
    assert notice(user) == 'Cairn: Now binding the whole project: "Be brief"'


def test_a_promoted_rule_binds_a_teammate_only_once_accepted(user, held, tmp_path):
    user.run("init", "--share")
    note = user.json("promote", held)["id"]
    assert user.json("promote", held)["id"] == note
    reply = user.hook("session-start", "s2", source="startup")
    assert reply.count("] (stops git push) Do not push") == 1 and note not in reply and "proposes" not in reply
    assert user.denial("git push", "s2")
    user.run("rule", "lift", held)
    assert "proposes" not in user.hook("session-start", "s3", source="startup")

    (home := tmp_path / "teammate").mkdir()
    mate = User(home)
    (mate.project / ".cairn").mkdir()
    shutil.copy(user.project / ".cairn" / "events.jsonl", mate.project / ".cairn")
    Transcript(mate).typed("Hello there")
    assert ["proposes rules (1)" in mate.hook("session-start", name) for name in ("s1", "s2")] == [True, False]
    assert not mate.denial("git push") and mate.json("rule", "list") == []
    assert f"{note}  Do not push\n    stops git push" in mate.run("rule", "list").stdout
    assert "Only the user" in mate.run("rule", "accept", note, env=IN_AGENTS_SHELL, code=1).stderr
    assert mate.json("rule", "accept", note)["source"] == "repository"
    assert mate.denial("git push") and mate.start("s3").count("Do not push") == 1
    assert "Proposed" not in mate.run("rule", "list").stdout and not mate.errors()


def test_a_rule_survives_export_and_goes_with_its_session(user, log, held):
    user.denial("git push")
    log.typed("Push it now.")
    rule(user, "allow", id=held, quote="Push it now")
    before = user.json("rule", "list")
    (exported := user.home / "ledger.jsonl").write_text(user.run("export").stdout)
    user.run("forget", "--session", "s1", "--yes")
    assert b"git push" not in user.stored_bytes() and not user.denial("git push")
    user.run("import", exported)
    assert user.json("rule", "list") == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([" "], "is empty"),
        (["x" * 501], "the limit is 500"),
        (["x", "--command", "git add && git push"], "one program"),
        (["x", "--command", "git push*"], "wildcards"),
        (["x", "--command", "> a"], "one program"),
        (["x", "--command", f"curl {TOKEN}"], "secret"),
        (["x", "--command", "''"], "one program"),
        (["x", "--path", "!a"], "must follow"),
        (["x", "--path", "../other"], "inside the project"),
        (["x", "--path", "/etc/hosts"], "inside the project"),
    ],
)
def test_a_bad_rule_is_refused(user, arguments, cause):
    assert cause in user.run("rule", "add", *arguments, code=1).stderr and user.json("rule", "list") == []
