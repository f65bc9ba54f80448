"""A rule comes at its act: it stops, reminds, asks, or wants a check first."""

import json

import pytest

from tests.support.transcripts import Rollout, Transcript
from tests.support.user import summary_with

HELD = "Cairn held this call once"
UNCHECKED = "`make check` has not been seen to pass"


def add(user, text, *flags):
    return user.json("rule", "add", text, *flags)["id"]


def remind(user, text, command="git commit"):
    return add(user, text, "--command", command, "--mode", "remind")


def decision(user, command, session="s1", **payload):
    reply = user.hook("pre-tool", session, tool_name="Bash", tool_input={"command": command}, **payload)
    return json.loads(reply or "{}").get("hookSpecificOutput", {}).get("permissionDecision", "")


def test_a_reminder_comes_once_in_a_context_with_all_rules_for_the_act(user):
    remind(user, "Update the changelog")
    remind(user, "Commit in pieces")
    remind(user, "Open it as a draft", "gh pr create")
    assert "changelog" not in user.start("s1") + user.context("subagent-start", agent_id="a")
    assert user.denial("git status") == ""
    held = user.denial("git add -A && git commit -m x")
    assert HELD in held and "Update the changelog" in held and "Commit in pieces" in held and "draft" not in held
    assert user.denial("git commit -m y") == ""
    assert HELD in user.denial("git commit", agent_id="a") and user.denial("git commit", agent_id="a") == ""
    assert "changelog" not in user.compact("s1", summary_with("## Next steps\n- Go on"))
    assert HELD in user.denial("git commit") and user.denial("git commit") == ""
    assert "reminds at git commit; calls held: 3" in user.run("rule", "list").stdout


def test_a_reminder_uses_up_no_allowance_and_does_not_open_a_stop(user):
    remind(user, "Rebase first", "git push")
    rule = add(user, "Never push", "--command", "git push")
    user.start("s1")
    assert "Never push" in (both := user.denial("git push")) and "Rebase first" in both and "go through" not in both
    assert "Never push" in user.denial("git push")
    user.start("s2")
    user.run("rule", "allow", rule)
    assert HELD in user.denial("git push", "s2")
    assert user.denial("git push", "s2") == "" and "Never push" in user.denial("git push", "s2")


def test_ask_opens_the_hosts_dialog_or_else_stops(user):
    rule = add(user, "Ask before adding a dependency", "--command", "npm install", "--mode", "ask")
    assert "asks before npm install" in user.start("s1")
    assert decision(user, "npm i left-pad") == decision(user, "npm i left-pad") == "ask"
    assert "Ask before adding a dependency" in user.denial("npm i left-pad")
    assert decision(user, "npm i left-pad", "p1", timestamp=1, transcript_path="") == "ask"  # Copilot CLI
    assert decision(user, "npm i left-pad", "c1", **Rollout(user).payload) == "deny"
    user.run("rule", "allow", rule)
    assert decision(user, "npm i left-pad") == ""
    add(user, "Never npm", "--command", "npm")
    assert decision(user, "npm i left-pad") == "deny"


@pytest.fixture
def log(user, monkeypatch):
    monkeypatch.setattr("cairn.core.rules.requirements._LEAST_WAIT", 0)
    add(user, "Check before you commit", "--command", "git commit", "--requires", "make check")
    user.start("s1")
    return Transcript(user).typed("Fix it").edited("a.py")


@pytest.mark.parametrize(
    ("command", "passes"),
    [
        ("git commit -m x", False),
        ("make check && git commit -m x", True),
        ("cd . && make check 2>&1 &&\n git add -A && git commit -m \"$(cat <<'EOF'\nx\nEOF\n)\"", True),
        ("(cd api && make check) && git commit", True),
        ("set -o pipefail; make check | tail -5 && git commit", True),
        ("set -o pipefail; make check 2>&1 | tee check.log && git apply --cached a && git commit", True),
        ("make check | tail -5 && git commit", False),
        ("make check; git commit", False),
        ("make check || git commit", False),
        ("true || make check && git commit", False),
        ("make check; (true) && git commit", False),
        ("make -n check && git commit", False),
        ("echo make check && git commit", False),
        ("git commit && make check", False),
        ("ruff format . && make check && git commit", True),
        ("make check && ruff format . && git commit", False),
        ("make check && sed -i s/a/b/ a.py && make check && git commit", True),
        ("make check && git commit; git commit --amend", False),
    ],
)
def test_a_check_in_the_same_chain(user, log, command, passes):
    assert (user.denial(command) == "") == passes


@pytest.mark.parametrize(
    ("then", "passes"),
    [
        (lambda log: log.ran("make check"), True),
        (lambda log: log.ran("make check > out.log 2>&1").ran("git add -A").ran("ls"), True),
        (lambda log: log.ran("make check").ran("echo x > /tmp/message").ran("echo x > .git/MESSAGE"), True),
        (lambda log: log.ran("make check").used("Write", {"file_path": "/tmp/message"}), True),
        (lambda log: log.ran("make check", code=2), False),
        (lambda log: log.ran("make check").ran("make check", code=2), False),
        (lambda log: log.ran("make check").edited("b.py"), False),
        (lambda log: log.ran("make check").ran("sed -i s/a/b/ a.py"), False),
        (lambda log: log.ran("make check && sed -i s/a/b/ a.py"), False),
        (lambda log: log.ran("sed -i s/a/b/ a.py && make check"), True),
        (lambda log: log.ran("make check").ran("git apply fix.diff"), False),
        (lambda log: log.ran("make check").ran("patch -p1 < fix.diff"), False),
        (lambda log: log.ran("make check").ran("cargo fmt"), False),
        (lambda log: log.ran("make check").ran("cargo fmt --check; patch --dry-run < a; cd /; git apply a"), True),
        (lambda log: log.ran("make check | tail"), False),
        (lambda log: log.ran("make check; echo done"), False),
        (lambda log: log.in_background("make check", "job"), False),
    ],
)
@pytest.mark.parametrize("history", ["on", "off"])
def test_a_check_since_the_last_edit(user, log, then, passes, history):
    then(log)
    denial = user.denial("git commit -m x", env={"CAIRN_HISTORY": history})
    assert denial == "" if passes else UNCHECKED in denial


def test_a_call_that_edits_and_commits_is_unchecked_and_a_subagent_has_its_own_check(user, log):
    log.ran("make check")
    assert UNCHECKED in user.denial("sed -i s/a/b/ a.py && git commit -am x")
    child = log.subagent("a7").typed("Ship it").edited("c.py")
    assert UNCHECKED in user.denial("git commit", agent_id="a7")
    child.ran("make check")
    assert user.denial("git commit", agent_id="a7") == ""


@pytest.mark.parametrize(
    ("pattern", "called", "matches"),
    [
        ("create_issue", "mcp__tracker__create_issue", True),
        ("create_issue", "tracker-create_issue", True),
        ("Create-Issue", "tracker_create_issue", True),
        ("mcp__tracker__create_issue", "tracker-create_issue", True),
        ("tracker/create_issue", "mcp__plugin_work_tracker__create_issue", True),
        ("tracker-create_issue", "mcp__tracker__create_issue", True),
        ("tracker/create_issue", "mcp__wiki__create_issue", False),
        ("create_issue", "mcp__tracker__create_issue_comment", False),
        ("create_issue", "mcp__tracker__bulk_create_issue", False),
        ("rule", "mcp__plugin_cairn_cairn__rule", False),
    ],
)
def test_another_servers_tool(user, pattern, called, matches):
    add(user, "File no issue", "--tool", pattern)
    assert ("File no issue" in user.denial({"title": "x"}, tool=called)) == matches


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--mode", "remind"], "needs an act"),
        (["--requires", "make check"], "needs an act"),
        (["--tool", "create issue, close issue"], "would never match"),
        (["--command", "git commit", "--requires", "make check | tail"], "cannot be guarded"),
    ],
)
def test_a_rule_that_could_never_act_is_refused(user, flags, cause):
    assert cause in user.run("rule", "add", "A rule", *flags, code=1).stderr and user.json("rule", "list") == []


def test_an_agent_cannot_soften_a_rule_by_stating_it_again(user):
    Transcript(user).typed("Never push without me.")
    user.start("s1")
    rule = add(user, "Never push", "--command", "git push")
    given = {"action": "add", "text": "Never push", "quote": "Never push without me", "scope": "project"}
    user.tool("rule", {**given, "commands": ["git push"], "mode": "remind", "session_id": "s1"})
    assert all("Cairn stopped" in user.denial("git push") for _ in range(2))
    user.run("edit", rule, "--mode", "remind", env={"CLAUDE_CODE_SESSION_ID": "s1"}, code=1)
    user.run("edit", rule, "--mode", "ask")
    assert decision(user, "git push") == "ask"


def test_a_shared_rule_keeps_how_it_acts(user):
    flags = ["--tool", "create_issue", "--command", "git commit", "--mode", "ask", "--requires", "make a && make b"]
    note = user.json("promote", add(user, "Check first", *flags))["id"]
    teammate = {"CAIRN_HOME": str(user.home / "other")}
    assert "asks before git commit, create_issue until" in user.run("rule", "list", env=teammate).stdout
    rule = user.json("rule", "accept", note, env=teammate)
    assert (rule["mode"], rule["requires"], rule["tools"]) == ("ask", ["make a", "make b"], ["create_issue"])


def test_an_edit_that_the_host_writes_late_still_undoes_a_pass(user, log, monkeypatch):
    monkeypatch.setattr("cairn.core.rules.requirements._LEAST_WAIT", 1)
    log.ran("make check")
    late = ["b.py"]
    monkeypatch.setattr("time.sleep", lambda seconds: late and log.edited(late.pop()))
    assert "has not been seen to pass" in user.denial("git commit")
