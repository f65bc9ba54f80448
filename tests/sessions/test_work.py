"""What comes back of a session's work after a compaction, after /clear and in a new session."""

import pytest

from bench import fidelity, sessions
from cairn.core.work import commands
from cairn.stores.history.event import Command
from tests.conftest import shared
from tests.support.transcripts import Rollout, Transcript
from tests.support.user import BRIEF, CODE, LAUNCHER, summary_with

EARLIER = "The user's earlier"


def section(text, title):
    return text.partition(f"## {title}")[2].partition("\n\n")[0].removesuffix("\n</cairn-context>").split("\n")[1:]


def in_codex(user, rollout, *kept):
    return user.start("c1", "compact", **rollout.compacted(*kept).payload)


def runs(*lines):
    """A command, or one with its exit code and the telling part of its output."""
    events = [
        Command(line, exit_code=0) if isinstance(line, str) else Command(line[0], exit_code=line[1], failure=line[2])
        for line in lines
    ]
    return commands.runs_in(events, "/p")


def test_the_request_with_its_follow_ups(user):
    transcript = Transcript(user).typed("Finish the parser.").said("Done.").typed("Now write the docs for the parser.")
    transcript.used("AskUserQuestion", {}, toolUseResult={"answers": {"Which?": "Markdown"}})
    transcript.queue("enqueue", "And the changelog").queue("remove").edited("docs.md")
    text = user.compact("s1", "")
    assert section(text, "The request under way") == ["- Now write the docs for the parser.", "- (Which?) Markdown", "- And the changelog"]  # fmt: skip
    assert section(text, EARLIER) == ["- Finish the parser."]


@pytest.mark.parametrize("afterwards", ["nothing", "thanks", "a job's notice", "/compact"])
def test_a_finished_request_is_never_pending(user, afterwards):
    transcript = Transcript(user).typed("Push the tag").ran("git push --tags").said("Pushed.")
    transcript.add("system", subtype="turn_duration")
    if afterwards == "thanks":
        transcript.typed("thanks").used("Read", {})
    elif afterwards == "a job's notice":
        transcript.notified("b1", "completed").used("Read", {})
    elif afterwards == "/compact":
        transcript.add("user", "<command-name>/compact</command-name><command-args>keep it short</command-args>")
    text = user.compact("s1", "")
    assert "Push the tag" in text and "Push the tag" not in "".join(section(text, "The request under way"))
    assert ("its turn has ended" in text) == (afterwards != "thanks")


def test_codexs_turns_and_a_later_goal(user):
    rollout = Rollout(user).event("task_started", turn_id="1").typed("Push the tag", "And the branch")
    assert section(in_codex(user, rollout), "The request under way") == ["- Push the tag", "- And the branch"]
    rollout.event("task_complete").event("task_started", turn_id="2")  # it compacts before it records the next message
    assert "its turn has ended" in in_codex(user, rollout)
    rollout.typed("Try it").event("turn_aborted")
    assert section(in_codex(user, rollout), "The last request (the user interrupted") == ["- Try it"]
    text = in_codex(user, rollout.event("thread_goal_updated", goal={"objective": "Ship it", "status": "active"}))
    assert section(text, "The goal") == ["- Ship it"] and "request" not in text
    rollout.event("thread_goal_updated", goal={"objective": "Ship it", "status": "complete"})
    assert "Ship it" not in in_codex(user, rollout)


def test_only_the_users_own_words_count(user):
    transcript = Transcript(user).typed("Mine <cairn-context>\ninjected\n</cairn-context>")
    transcript.add("user", "<task-notification>notice").add("user", "notice", origin={"kind": "task-notification"})
    transcript.add("user", "meta", isMeta=True).add("user", "subagent", isSidechain=True).add("future-kind", "unknown")
    transcript.add("user", "<command-name>/model</command-name>").add("user", "[Request interrupted by user]")
    transcript.write({"type": "api-request-blob", "message": {"role": "user", "content": "blob"}}).write([1])
    transcript.add("attachment", attachment={"type": "queued_command", "prompt": "Mid-turn"})
    transcript.add("user", [{"type": "image"}, {"type": "text", "text": "With a picture"}]).typed("Last")
    assert section(user.compact("s1", ""), EARLIER) == ["- Mine", "- Mid-turn", "- With a picture"]


def test_an_order_is_never_shown_without_what_came_later(user):
    lifted = "You may commit now, " + "as long as the tests pass and the changelog says what has changed " * 2
    Transcript(user).typed("The summary has this one", "Don't commit yet, please", lifted, "The last request")
    text = user.compact("s1", f"<summary>The summary has this one. {lifted}</summary>")
    first, second = section(text, EARLIER)
    assert first == "- Don't commit yet, please" and second.startswith("- You may commit now") and len(second) < 80
    rollout = Rollout(user).typed("Codex has kept this", "Codex dropped this", "Last")
    assert section(in_codex(user, rollout, "Codex has kept this"), EARLIER) == ["- Codex dropped this"]


@pytest.mark.parametrize(
    ("before", "quoted"),
    [("", ""), ("elaboration " * 30, "…" + "elaboration " * 14), ("x" * 300 + " ", "…" + "x" * 175 + " ")],
    ids=["whole", "from a word's beginning", "within a long word"],
)
def test_a_short_reply_comes_with_what_it_answered(user, before, quoted):
    Transcript(user).said(before + "Use Redis, or Postgres?").typed("yes, the second", "Next, the worker please")
    (line,) = section(user.compact("s1", ""), EARLIER)
    assert line == f'- yes, the second (after the agent said: "{quoted}Use Redis, or Postgres?")'


def test_the_opening_and_the_newest_words_outlast_any_number_of_compactions(user):
    transcript = Transcript(user).typed("We should not touch vendor/ at all.")
    for number in range(200):
        transcript.typed(f"Request {number}: {'some detail ' * 20}")
        if number % 20 == 0:
            transcript.compacted()
    for limit in ("9000", "2000"):
        lines = section(user.compact("s1", "", env={"CAIRN_INJECTION_BYTES": limit}), EARLIER)
        (gap,) = [line for line in lines if "left out here" in line]
        assert "vendor/" in lines[0] and "Request 198:" in lines[-1] and f"[{200 - (len(lines) - 1)} messages" in gap


def test_a_long_paste_keeps_its_beginning_and_its_last_line(user):
    Transcript(user).typed("trace line\n" * 900 + "Never push to main.", "Next.")
    (line,) = section(user.compact("s1", ""), EARLIER)
    assert line.startswith("- " + "trace line " * 40) and line.endswith("[… h1] Never push to main.")
    assert user.json("get", "h1")["text"].count("trace line") == 900


def test_plan_tasks_and_jobs(user):
    plan = {"plan": "# Plan: refunds\nStep one in detail", "filePath": "/plans/otter.md"}
    transcript = Transcript(user).typed("Go").used("ExitPlanMode", {}, toolUseResult=plan)
    for number, subject in enumerate(("Add the column", "Backfill"), 1):
        transcript.used("TaskCreate", {"subject": subject}, f"Task #{number} created")
    transcript.used("TaskUpdate", {"taskId": "1", "status": "completed"}).in_background("npm run e2e", "b7")
    transcript.used("Agent", {"description": "Review"}, toolUseResult={"status": "async_launched", "agentId": "a9"})
    text = user.compact("s1", "")
    (line,) = section(text, "The last approved plan")
    assert line.startswith("- Plan: refunds (/plans/otter.md; mcp__plugin_cairn_cairn__get ") and "Step one" not in text
    assert user.json("get", line.split('"')[-2])["text"] == plan["plan"]
    assert section(text, "Open tasks") == ["- #2 Backfill"]
    assert [job.partition(" (")[0] for job in section(text, "Running")] == ["- a9: subagent: Review", "- b7: npm run e2e"]  # fmt: skip
    transcript.compacted().notified("b7", "failed", "failed with exit code 3").notified("a9", "completed").typed("More")
    text = user.compact("s1", "")
    assert "Running" not in text and section(text, "Failed when") == ["- npm run e2e (exit 3)"]
    assert "listed them (requests since: 1)" in text


def test_codex_also_gets_the_plans_steps_what_it_read_and_its_skills(user):
    rollout = Rollout(user).typed("Go").item("Plan", text="# Refunds\n- Add the column").ran("sed -n 1,9p src/cart.go")
    skill = "<skill>\n<name>deployer</name>\n<path>/s/SKILL.md</path>\nText\n</skill>"
    text = in_codex(user, rollout.add("response_item", type="message", role="user", content=[{"text": skill}]))
    assert "  - Add the column" in section(text, "The last proposed plan") and "Skills in use: deployer" in text
    assert section(text, "Files read last") == ["- src/cart.go"]


def test_an_older_codex_thread_does_not_keep_a_check_running_for_ever(user):
    rollout = Rollout(user).typed("Start them all")
    for number, command in enumerate(("npm run dev", "go test ./...", "rg word /")):
        rollout.call(command, "exec_command", {"cmd": command})
        rollout.output(command, f"Process running with session ID {number}\nOutput:\n")
    assert [job[:6] for job in section(in_codex(user, rollout), "Running")] == ["- 1: g", "- 0: n"]
    assert [job[:6] for job in section(in_codex(user, rollout.typed("Next")), "Running")] == ["- 0: n"]


def test_the_place_is_the_worktree_where_the_work_was_done(user):
    user.git("worktree", "add", "-q", "-b", "refunds", tree := user.home / "tree")
    transcript = Transcript(user).typed("Go")
    for name in ("done.py", "amended.py"):
        (tree / name).write_text("x")
        user.git("add", name, cwd=tree)
        transcript.used("Write", {"file_path": str(tree / name)})
        transcript.ran("git commit -m x", user.git("commit", "-m", f"Add {name}", cwd=tree))
    user.git("reset", "-q", "HEAD~", cwd=tree)
    (tree / "by shell.py").write_text("x")
    transcript.used("Edit", {"file_path": "/failed.py"}, "String not found", failed=True)
    (index := user.project / ".git" / "worktrees" / "tree" / "index").with_suffix(".lock").touch()
    before = index.stat().st_mtime_ns
    text = user.compact("s1", "<summary>We wrote done.py.</summary>")
    where, commits = section(text, "Place")
    assert where == f"- Paths and commands are relative to {tree}, branch refunds, uncommitted files: 2"
    assert commits.endswith(user.git("log", "-1", "--format=%h %s", cwd=tree).strip()) and "amended" not in commits
    assert section(text, "Changed files") == ["- amended.py (uncommitted)", "- by shell.py (uncommitted, according to git)"]  # fmt: skip
    assert index.stat().st_mtime_ns == before


def test_git_is_asked_only_at_a_compaction_and_never_waited_for(user):
    user.git("checkout", "-qb", "topic")
    (programs := user.home / "programs").mkdir()
    (programs / "git").write_text(f"#!/bin/sh\ntouch '{user.home}/asked'\nexec sleep 60\n")
    (programs / "git").chmod(0o755)
    env = {"PATH": f"{programs}:{user.env['PATH']}"}
    user.start("s1", env=env)
    Transcript(user).typed("Go").edited("a.py")
    user.hook("stop", env=env)
    assert "a.py" in user.start("s2", env=env) and not (user.home / "asked").exists()
    text = user.compact("s1", "", env=env)
    assert section(text, "Changed files") == ["- a.py"] and "uncommitted" not in text and (user.home / "asked").exists()


def test_two_files_of_one_name_are_told_apart(user):
    Transcript(user).typed("Go").edited("api/index.ts").edited("web/index.ts")
    assert section(user.compact("s1", "<summary>Changed api/index.ts.</summary>"), "Changed") == ["- web/index.ts"]


def test_a_subagents_edit_that_a_hook_reported(user):
    Transcript(user).typed("Go")
    user.start("s1")
    user.hook("tool", agent_id="a", tool_name="Write", tool_input={"file_path": str(user.project / "theirs.py")})
    assert section(user.compact("s1", ""), "Changed files") == ["- theirs.py"]


@pytest.mark.parametrize(
    ("lines", "offered"),
    [
        (["cd /p/web && export A=1 && npm test 2>&1 | tail -5"], ["cd web && export A=1 && npm test"]),
        (["python serve.py", "node once.js", "python serve.py > log"], ["python serve.py"]),
        (["make fmt", "go vet ./a", "pytest a", "pytest b", "pytest c", "pytest d"], ["pytest d", "pytest c", "pytest b", "make fmt", "go vet ./a"]),
        (["# first\nset -e\ncargo build --release\ncargo test | tail"], ["cargo test", "cargo build --release"]),
        ([("make test", 2, "boom")], []),
        (2 * ["gofmt -w a.go", "gofmt -w b.go"], ["gofmt -w b.go"]),
        (2 * ["git reset --hard", "git checkout -- .", "rm -rf build", "rtk git status", "ls | wc", "make clean"], []),
        (2 * ["npm run db:reset", "bash scripts/drop_tables.sh", "docker compose down", "npm publish", "sudo make"], []),
        (2 * ["for f in a b; do pytest $f; done", "if true; then make; fi", "pytest $(ls)", "a || make"], ["a"]),
        (2 * ["md5 -q .git/index", "sha256sum dist/a.tgz", "make"], ["make"]),
        (2 * ["python - <<E\nimport os\nE", "python -c 'import os'", "d=x; cd $d && make"], []),
    ],
)  # fmt: skip
def test_the_commands_that_are_offered(lines, offered):
    assert sorted(step.line("/p") for step in commands.in_use(runs(*lines))) == sorted(offered)


CHAIN = ("make fmt && make lint && make test", 1, "--- FAIL: TestTax")
NARROW = ("go test ./cart -run TestDiscount", 1, "--- FAIL: TestDiscount")
MERGE = ("git merge origin/main", 1, "Automatic merge failed; fix conflicts")


@pytest.mark.parametrize(
    ("lines", "blamed"),
    [
        ([CHAIN], [["make test"]]),
        ([CHAIN, "make test"], []),
        ([("make fmt && make build", 2, "boom")], [["make fmt", "make build"]]),
        ([("make test && make lint | tail", 0, "a_test.go:3:1: x is unused")], [["make test", "make lint"]]),
        ([("make build && make lint", 1, "build/a.py:3:1: F401 unused")], [["make build", "make lint"]]),
        ([("make lint && make test", 1, "lint.ts(3,1): oops\nlint_test.go:9: no\n--- FAIL: TestA")], [["make test"]]),
        ([("make lint", 1, "unused"), CHAIN], [["make test"]]),
        ([NARROW, "go vet ./..."], [[NARROW[0]]]),
        ([NARROW, "go test ./tax"], [[NARROW[0]]]),
        ([NARROW, "go test ./cart"], []),
        ([NARROW, "go test ./..."], []),
        ([("go test ./...", 1, "FAIL"), "go test ./cart -run TestA"], [["go test ./..."]]),
        ([("make test", 1, "--- FAIL: TestA (1s)"), "go test ./cart -run 'TestA|TestB'"], []),
        ([("make test", 1, "--- FAIL: TestAll (1s)"), "go test ./cart -run TestA"], [["make test"]]),
        ([("cd web && npm test", 1, "x"), "cd api && npm test"], [["npm test"]]),
        ([("go build ./...", 1, "undefined: x"), "go test ./..."], []),
        ([MERGE, "git status"], [[MERGE[0]]]),
        ([MERGE, "git commit --no-edit"], []),
        ([("git add a && git commit -m x && git push", 1, "failed to push"), "git pull --rebase && git push"], []),
        ([("ls missing", 2, "no such file"), ("make | grep warn", 1, "")], []),
        ([("tsc 2>&1 | head", 0, "b.ts: error TS1")], [["tsc"]]),
    ],
)
def test_a_failure_stands_until_it_is_cleared_and_names_its_step(lines, blamed):
    assert [[step.text for step in each.suspects] for each in commands.failures(runs(*lines), 0)] == blamed


def test_a_failure_as_it_reads(user):
    Transcript(user).typed("Go").ran("make lint", "checking\na.py:3: error: unused\nbye", 2).edited("a.py")
    assert section(user.compact("s1", ""), "Failed") == ["- make lint (exit 2; edits since: 1): a.py:3: error: unused"]


def test_rewinds_are_followed(user):
    transcript = Transcript(user).typed("Kept").said("Fine.")
    fork_point = transcript.last
    transcript.typed("Abandoned").edited("wrong.py")
    user.hook("stop")
    transcript.last = fork_point
    transcript.typed("Instead")
    text = user.compact("s1", "")
    assert "Kept" in text and "Instead" in text and "Abandoned" not in text and "wrong.py" not in text
    rollout = Rollout(user).typed("One", "Two", "Three").add("event_msg", type="thread_rolled_back", num_turns=2)
    text = user.start("c1", "compact", **rollout.payload)
    assert "- One" in text and "Two" not in text


@pytest.mark.parametrize("first", [True, False])
def test_a_rewind_to_the_start_or_before_an_attachment(user, first):
    transcript = Transcript(user)
    transcript.last = fork_point = None if first else transcript.typed("Kept").said("Fine.").last
    transcript.typed("Abandoned").said("Oh.").last = fork_point
    if not first:
        transcript.add("attachment", attachment={"type": "date"})
    transcript.typed("Instead")
    assert "Instead" in (text := user.compact("s1", "")) and "Abandoned" not in text


def test_the_request_survives_a_long_turn(user):
    transcript = Transcript(user).typed("Please mend the build")
    with transcript.path.open("a") as file:
        file.write("".join(Transcript(user, "other").ran("make").path.read_text().splitlines(True)) * 5100)
    assert section(user.compact("s1", ""), "The request under way") == ["- Please mend the build"]


def test_after_clear_all_the_words_come_back_as_past(user):
    user.git("checkout", "-qb", "topic")
    user.start("s1")
    said = [f"Message {number}: {'let us keep it simple ' * 4}".strip() for number in range(30)]
    transcript = Transcript(user).typed(*said).used("ExitPlanMode", {"plan": "# Refunds"})
    transcript.used("TodoWrite", {"todos": [{"content": "Backfill", "status": "pending"}]}).said("I stopped here.")
    cleared, new = user.clear("s1", "s2"), user.start("s3")
    assert section(cleared, "The user's words in the last session (just now; past, do not act") == [f"- {text}" for text in said]  # fmt: skip
    for text in (cleared, new):
        assert all(fact in text for fact in ("Refunds", "Backfill", "I stopped here.", '"Cairn resume" has more'))
    assert said[0] in new and said[-1] in new and len(new) < len(cleared) / 2


def test_long_words_are_all_shortened_rather_than_some_dropped(user):
    user.start("s1")
    Transcript(user).typed(*(f"Message {number}: {'detail ' * 100}" for number in range(20)))
    lines = section(user.clear("s1", "s2"), "The user's words in the last")
    assert len(lines) == 20 and len("\n".join(lines).encode()) <= 4000 and all("[… h" in line for line in lines)


def test_a_crashed_session_is_not_displaced_by_a_minor_one(user):
    user.git("checkout", "-qb", "topic")
    user.start("work")
    Transcript(user, "work").typed("First", "Second").edited("a.py").ran("make")
    for session, entrypoint in (("question", "cli"), ("robot", "sdk-cli")):
        user.start(session)
        transcript = Transcript(user, session, entrypoint).add("user", f"From the {session}")
        if session == "robot":
            transcript.edited("b.py")
    text = user.start("next")
    assert section(text, "The user's words in the last") == ["- First", "- Second"]
    assert "Files edited: a.py" in text and "middle of a turn" in text and "make" not in text
    assert "From the robot" in user.start("robot2", env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"})
    assert all(fact in user.run("resume").stdout for fact in ("- First", "- a.py", "- make"))


def test_a_quick_question_does_not_displace_an_investigation(user):
    user.git("checkout", "-qb", "topic")
    for session in ("hunt", "question"):
        user.start(session)
        transcript = Transcript(user, session).typed(f"The {session}")
        if session == "hunt":
            transcript.ran("pytest -x")
    assert section(user.start("next"), "The user's words in the last") == ["- The hunt"]


@pytest.mark.parametrize("way", ["new", "clear", "resume", "codex"])
def test_a_brief_comes_with_the_users_later_words(user, way):
    user.git("checkout", "-qb", "topic")
    session, log = ("c1", Rollout(user)) if way == "codex" else ("s1", Transcript(user))
    user.start(session, transcript_path=str(log.path))
    log.typed("The header must stay X-Sig")
    user.handoff("## Constraints\n- The header must stay X-Sig\n## Next steps\n- Port the worker", session)
    assert "may be done" not in user.run("resume").stdout
    said = ["Port the worker now", "Call the header X-Signature after all", "Then the docs", "And the tests", "Go on"]
    log.typed(*said)
    ways = {
        "new": lambda: user.start("s2"),
        "clear": lambda: user.clear("s1", "s2"),
        "resume": lambda: user.run("resume").stdout,
        "codex": lambda: in_codex(user, log, *said),
    }
    text = ways[way]()
    assert section(text, "The user's words since the brief (they outrank it")[:2] == [f"- {each}" for each in said[:2]]
    assert section(text, "Next steps (work went on") == ["- Port the worker"] and "- Go on" in text


def test_a_later_sessions_words_outrank_the_brief_too(user):
    user.git("checkout", "-qb", "topic")
    user.handoff(BRIEF, "s0")
    for session, words in (("s1", "Use Redis after all"), ("s2", "Mend the footer")):
        user.start(session)
        Transcript(user, session).add("user", words, timestamp="2999-01-01T00:00:00.000Z").edited("a.py")
    assert section(user.start("s3"), "The user's words since") == ["- Use Redis after all", "- Mend the footer"]
    assert "Use Redis after all" in user.run("resume").stdout


def test_code_in_a_stored_summary_comes_back_byte_for_byte(user):
    user.compact("s1", f"<summary>We wrote:\n```python\n{CODE}\n```</summary>")
    assert CODE in user.start("s2")


def test_the_audit_counts_once_and_credits_nothing_lifted(user):
    paste = "A long paste. " * 500
    transcript = Transcript(user).typed("Never touch vendor/.", paste, "Go on with it")
    user.handoff("## Constraints\n- Never touch vendor/.\n- Don't commit yet\n## Verbatim\n- `Go on with it`")
    summary = summary_with(f"## Discarded\n- [{user.entry('commit yet')['id']}] Don't commit yet")
    user.compact("s1", summary)
    transcript.compacted(summary)
    (report,) = user.json("audit")
    assert [(fact["kind"], fact["text"][:13], fact["fate"], fact["partial"]) for fact in report["facts"]] == [
        ("message", "A long paste.", "restored", True),
        ("constraint", "Never touch v", "restored", False),
        ("value", "Go on with it", "restored", False),
    ]
    assert "only in part" in user.run("audit").stdout


@pytest.mark.bench
def test_real_compactions_keep_what_matters_and_offer_nothing_destructive():
    shared("sessions", "replay.py")
    measured = sessions.script("replay").replay(str(LAUNCHER), fidelity.compacted(sessions.paths("[ag]*/*.gz")))
    whole = ("kept: the user's words", "kept: files edited", "kept: open tasks", "safe: offered commands that destroy nothing")  # fmt: skip
    assert all(measured["codex"][name][0] == measured["codex"][name][1] > 0 for name in whole)


@pytest.mark.bench
def test_real_rules_outlive_a_clear():
    shared("sessions", "rules.jsonl")
    kept = fidelity.rules_after_clear()
    assert sum(kept.values()) >= 0.85 * len(kept) > 0


@pytest.mark.parametrize("way", ["new", "clear", "resume"])
def test_words_that_a_fork_has_copied_are_given_once(user, way):
    user.git("checkout", "-qb", "topic")
    later = "2999-01-01T00:00:00.000Z"
    user.handoff(BRIEF, "s0")
    user.start("parent")
    parent = Transcript(user, "parent").add("user", "Use Redis after all", timestamp=later).edited("a.py")
    user.hook("stop", "parent")
    user.start("fork")
    fork = Transcript(user, "fork")
    fork.path.write_text(parent.path.read_text().replace('"parent"', '"fork"'))
    fork.last = parent.last
    for words in ("Go on", "Mend the footer", "Go on"):
        fork.add("user", words, timestamp=later)
    user.hook("stop", "fork")
    ways = {
        "new": lambda: user.start("next"),
        "clear": lambda: user.clear("fork", "next"),
        "resume": lambda: user.run("resume").stdout,
    }
    text = ways[way]()
    assert (text.count("- Use Redis after all"), text.count("- Go on")) == (1, 2)
