import pytest

from bench import fidelity
from cairn.inject import commands, messages
from tests.conftest import shared
from tests.transcripts import Rollout, Transcript
from tests.user import BRIEF


def section(text, title):
    return text.partition(f"## {title}")[2].partition("\n\n")[0].removesuffix("\n</cairn-context>").split("\n")[1:]


def test_the_full_trail_after_an_empty_summary(user):
    transcript = Transcript(user).typed("Finish the parser.").edited("src/parser.py")
    transcript.used("Edit", {"file_path": "/failed.py"}, "String not found", failed=True)
    transcript.ran("pytest -q", "FAILED a", 1).ran("cd src && pytest -q 2>&1 | tail").ran("pytest  -q").ran("ls | wc")
    transcript.ran("make lint", "checking\na.py:3: error: unused\nbye", 2).ran("tsc 2>&1 | head", "b.ts: error TS1")
    transcript.typed("No, keep the old name.", "Now write the docs.", "continue")
    text = user.compact("s1", "")
    assert section(text, "The request under way") == ["- Now write the docs."]
    assert section(text, "The user's earlier") == ["- Finish the parser.", "- No, keep the old name."]
    assert section(text, "Files changed") == ["- src/parser.py"]
    assert section(text, "Commands that worked") == ["- pytest -q", "- cd src && pytest -q"]
    assert section(text, "Commands still failing") == [
        "- tsc: b.ts: error TS1",
        "- make lint (exit 2): a.py:3: error: unused",
    ]


def test_only_the_users_own_words_count(user):
    transcript = Transcript(user).typed("Mine <cairn-context>\ninjected\n</cairn-context>")
    transcript.add("user", "<task-notification>notice").add("user", "notice", origin={"kind": "task-notification"})
    transcript.add("user", "meta", isMeta=True).add("user", "subagent", isSidechain=True).add("future-kind", "unknown")
    transcript.add("user", "<command-name>/model</command-name>").add("user", "[Request interrupted by user]")
    transcript.write({"type": "api-request-blob", "message": {"role": "user", "content": "blob"}}).write([1])
    transcript.add(
        "attachment", attachment={"type": "queued_command", "prompt": "Mid-turn", "origin": {"kind": "human"}}
    )
    transcript.add("user", [{"type": "image"}, {"type": "text", "text": "With a picture"}]).typed("Last")
    assert section(user.compact("s1", ""), "The user's earlier") == ["- Mine", "- Mid-turn", "- With a picture"]


def test_rules_come_first_and_never_fade(user):
    transcript = Transcript(user).typed("Never touch vendor/.", "An old aside about colours").compacted()
    transcript.typed("Don't rename the flags.", *(f"Request {n}: {'some detail ' * 16}" for n in range(30)))
    text = user.compact("s1", "")
    assert "Never touch vendor/." in text and "Request 0:" in text and "old aside" not in text
    tight = user.compact("s1", "", env={"CAIRN_INJECTION_BYTES": "2000"})
    assert "Don't rename the flags." in tight and "Request 28:" in tight and "Request 0:" not in tight


def test_a_long_paste_is_cut_visibly_but_keeps_its_rule(user):
    Transcript(user).typed("trace line\n" * 500 + "Never push to main.", "Next.")
    (line,) = section(user.compact("s1", ""), "The user's earlier")
    assert line == f"- {('trace line ' * 19)[:200]}[… h1] Never push to main."
    assert user.json("get", "h1")["text"].count("trace line") == 500


def test_what_the_context_holds_is_not_repeated(user):
    Transcript(user).typed("In the summary", "Not in it", "Last")
    assert section(user.compact("s1", "<summary>They said: In the summary</summary>"), "The user's") == ["- Not in it"]
    rollout = Rollout(user).typed("Dropped by Codex", "Retained").compacted("Retained")
    text = user.start("c1", "compact", **rollout.payload)
    assert "Dropped by Codex" in text and "Retained" not in text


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
    assert section(user.start("c1", "compact", **rollout.payload), "The request") == ["- One"]


def test_a_crashed_session_leaves_a_glimpse_that_nothing_minor_displaces(user):
    user.start("work")
    Transcript(user, "work").typed("First", "Second", "Third", "Fourth").edited("a.py").ran("make")
    for session, entrypoint in (("question", "cli"), ("robot", "sdk-cli")):
        user.start(session)
        transcript = Transcript(user, session, entrypoint).add("user", f"From the {session}")
        if session == "robot":
            transcript.edited("b.py")
    text = user.start("next")
    assert section(text, "Past requests (just now; for orientation only") == ["- Second", "- Third", "- Fourth"]
    assert section(text, "Files changed") == ["- a.py"] and "make" not in text
    assert "From the robot" in user.start("robot2", env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"})
    assert all(fact in user.run("resume").stdout for fact in ("- First", "- a.py", "- make"))


def test_a_new_session_gets_what_came_after_the_brief(user):
    user.start("s1")
    user.handoff(BRIEF)
    Transcript(user).typed("Which port?").said("We settled on 8443.")
    assert "We settled on 8443." in user.clear("s1", "s2")


@pytest.mark.parametrize(
    ("command", "steps"),
    [
        ("cd /p && npm run check 2>&1 | grep -E 'a|b' | head", [("", "npm run check")]),
        ("export A=1 && make && echo ok && git commit -m 'a && b'", [("export A=1", "make"), ("export A=1", "git commit -m 'a && b'")]),
        ("cat a.json | jq .b", [("", "cat a.json | jq .b")]),
        ("grep -r x . | wc -l; ls", []),
    ],
)  # fmt: skip
def test_steps(command, steps):
    assert commands.steps(command, "/p") == steps


def test_rules_are_told_from_remarks():
    text = "I don't understand. Do not add deps! Why is it never run? Bitte niemals pushen. There is only one. No ORM."
    assert messages.rules_in(text) == ["Do not add deps!", "Bitte niemals pushen.", "No ORM."]


def test_a_real_session_loses_nothing(tmp_path):
    shared("samples", "long-session.jsonl")
    for sizes, kinds in fidelity.measure(tmp_path).values():
        assert max(sizes) <= 9000 and all(kept == wanted > 0 for kept, wanted in kinds.values())


def test_odd_commands(user):
    transcript = (
        Transcript(user)
        .typed("Go")
        .ran("# first\nset -e\ncargo build \\\n  --release\ncargo test | tail", "parse_error::ok")
    )
    transcript.ran("git commit -m \"$(cat <<'EOF'\nIt's done\nEOF\n)\" && git push").ran(
        f"cd {user.project}/web && cp a b"
    )
    transcript.ran("go test | tail", "--- FAIL: TestA").used(
        "Bash", {"command": "rm -r data"}, "Permission to use Bash was denied", True
    )
    text = user.compact("s1", "")
    assert section(text, "Commands that worked") == [
        "- cd web && cp a b",
        "- git push",
        "- cargo test",
        "- cargo build --release",
    ]
    assert section(text, "Commands still failing") == ["- go test: --- FAIL: TestA"]
    rollout = Rollout(user).typed("Go")
    for folder, code in (("web", 1), ("api", 0)):
        rollout.item(
            "CommandExecution", command=["sh", "-lc", "npm test"], cwd=(user.project / folder).as_uri(), exit_code=code
        )
    assert section(user.start("c1", "compact", **rollout.payload), "Commands still") == [
        "- cd web && npm test (exit 1)"
    ]


def test_the_request_survives_a_long_turn_a_paste_and_a_short_answer(user):
    transcript = Transcript(user).typed("log line\n" * 500 + "Please fix the error above", "2")
    with transcript.path.open("a") as file:
        file.write("".join(Transcript(user, "other").ran("make").path.read_text().splitlines(True)) * 5100)
    assert "Please fix the error above\n- 2\n" in user.compact("s1", "").partition("The request under way")[2]


def test_answers_and_a_subagents_edits_join_the_trail(user):
    transcript = (
        Transcript(user).typed("Go").add("assistant", [{"type": "tool_use", "id": "t", "name": "AskUserQuestion"}])
    )
    transcript.add(
        "user", [{"type": "tool_result", "tool_use_id": "t"}], toolUseResult={"answers": {"Which?": "SQLite"}}
    )
    user.start("s1")
    user.hook("tool", agent_id="a", tool_name="Write", tool_input={"file_path": str(user.project / "theirs.py")})
    text = user.compact("s1", "")
    assert "- (Which?) SQLite" in text and section(text, "Files changed") == ["- theirs.py"]


@pytest.mark.parametrize("first", [True, False])
def test_a_rewind_to_the_start_or_before_an_attachment(user, first):
    transcript = Transcript(user)
    transcript.last = fork_point = None if first else transcript.typed("Kept").said("Fine.").last
    transcript.typed("Abandoned").said("Oh.").last = fork_point
    if not first:
        transcript.add("attachment", attachment={"type": "date"})
    transcript.typed("Instead")
    assert "Instead" in (text := user.compact("s1", "")) and "Abandoned" not in text


def test_a_quick_question_does_not_displace_an_investigation(user):
    for session in ("hunt", "question"):
        user.start(session)
        transcript = Transcript(user, session).typed(f"The {session}")
        if session == "hunt":
            transcript.ran("pytest -x")
    assert section(user.start("next"), "Past requests") == ["- The hunt"]
