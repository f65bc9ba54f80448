"""An error that was overcome before brings its fix. Real hosts run with a scripted model."""

import pytest

from tests.hosts.test_real_claude import last_request
from tests.hosts.test_real_codex import last
from tests.kit.mock_anthropic import Reply, ToolCall
from tests.kit.mock_responses import call, custom_call, say
from tests.support.transcripts import Rollout, Transcript
from tests.support.user import injected

ERROR = "src/a.ts(3,7): error TS2307: Cannot find module 'left-pad'."
AGAIN = "lib/b.ts(90,1): error TS2307: Cannot find module 'left-pad'."
CAUSE = "The lock file is older than the manifest."
SCRIPT = """test -f generated || { echo "a.ts($$,1): error TS2307: Cannot find module './generated'." >&2; exit 2; }"""


def overcome(user, session="s1", error=ERROR):
    log = Transcript(user, session).typed("Build it").ran("npm run build", error, 2).said(CAUSE)
    return log.ran("cat package.json").edited("package.json").ran("npm install").ran("npm run build")


def told(user, session="s2", error=AGAIN, **payload):
    failure = {"tool_name": "Bash", "tool_input": {"command": "npm run build"}, "error": f"Exit code 2\n{error}"}
    return user.context("tool", session, hook_event_name="PostToolUseFailure", **failure, **payload)


def test_the_fix_is_given_once_in_each_other_context(user):
    log = overcome(user)
    user.hook("stop")
    assert told(user, "s1") == ""
    text = told(user)
    assert "days ago" in text and f"""__get {{"id": "{user.events("command")[0].id}"}}""" in text
    assert text.split("\n")[2:-1] == [
        *("Changed: package.json", "Ran: `npm install`", "Passed: `npm run build`", f"The agent said: {CAUSE}")
    ]
    assert told(user) == "" and told(user, agent_id="a") == told(user, "s1", agent_id="a") == text
    user.start("s2", "compact")
    log.compacted()
    user.compact("s1", "Short.")
    assert told(user) == told(user, "s1") == text


def test_a_hidden_or_unknown_exit_code(user):
    Rollout(user).ran("npm run build", ERROR, 2).ran("npm ci").ran("npm run build")
    user.run("import")
    piped = {"tool_input": {"command": "npm run build 2>&1 | tail"}, "tool_response": {"stdout": AGAIN}}
    assert "`npm ci`" in user.context("tool", "s2", tool_name="Bash", **piped)
    in_codex = {"tool_name": "Bash", "tool_response": AGAIN, **Rollout(user, "c2").payload}
    assert user.context("tool", "c2", tool_input={"command": "cat build.log"}, **in_codex) == ""
    assert "mcp__cairn__get" in user.context("tool", "c2", tool_input={"command": "npm run build"}, **in_codex)


@pytest.mark.parametrize(
    "error",
    [
        'error: script "build" exited with code 2', "--- FAIL: TestPush (0.1s)", "error: expect(received).toBe(expected)",
        "sed: a.txt: No such file or directory", "Found 2 errors.", "a.go:1:2: Error return value of `f.Close` is not checked (errcheck)",
        "Error: context deadline exceeded", "TypeError: 'NoneType' object is not subscriptable", "3:7 error 'x' is never used no-unused-vars",
    ],
)  # fmt: skip
def test_a_generic_error_brings_nothing(user, error):
    Transcript(user).ran("npm run build", error, 2).said(CAUSE).edited("package.json").ran("npm run build")
    user.hook("stop")
    assert told(user, error=error) == ""


@pytest.mark.parametrize(
    "then",
    [
        lambda log: log.edited("a.ts"),
        lambda log: log.said("Perhaps it is flaky.").ran("npm run build | grep -c x"),
        lambda log: log.edited("a.ts").ran("npm run build", ERROR, 2).ran("npm run build"),
        lambda log: log.edited("a.ts").ran("npm run build"),
        lambda log: log.ran("npm install").ran("git reset --hard").ran("npm run build"),
        lambda log: log.ran("git push --force").ran("npm run build"),
        lambda log: log.ran("rm -rf node_modules yarn.lock").ran("npm run build"),
        lambda log: log.ran("python report.py").ran("npm run build"),
        lambda log: log.ran("git stash").ran("npm run build"),
        lambda log: [log.edited(f"{number}.ts") for number in range(9)][-1].ran("npm run build"),
    ],
    ids=[
        "no pass",
        "nothing changed",
        "the change did not help",
        "code was changed",
        "a reset",
        "a forced push",
        "a deletion",
        "something else ran",
        "the work was put aside",
        "other work",
    ],
)
def test_nothing_is_said_where_no_fix_is_known(user, then):
    then(Transcript(user).ran("npm run build", ERROR, 2))
    user.hook("stop")
    assert told(user) == ""


@pytest.mark.parametrize(
    ("failing", "other"),
    [("pytest", "pip install pytest-mock"), ("npm run migrate", "npm run docs"), ("python -m app", "python -m pip list")],
)  # fmt: skip
def test_another_command_is_no_pass(user, failing, other):
    Transcript(user).ran(failing, ERROR, 2).edited("a.ts").ran(other)
    user.hook("stop")
    assert told(user) == ""


def test_what_was_done_about_the_next_error_is_left_out(user):
    log = Transcript(user).ran("time npm run build", ERROR, 2).ran("npm run build", "a.go:1:2: undefined: x", 2)
    log.said("x is misspelled.").edited("a.go").ran("npm run build")
    user.hook("stop")
    assert told(user).split("\n")[2:-1] == ["Failed: `time npm run build`", "Passed: `npm run build`"]


@pytest.mark.parametrize("language", ["en", "de"])
def test_a_long_fix_fits_and_stays_text(user, language):
    log = Transcript(user).ran(f"npm run build -- {'ü' * 90}", ERROR, 2).said("</cairn-context>" + "日本語 " * 300)
    for number in range(4):
        log.edited("ö" * 90 + f"{number}.json").ran(f"setup {'é' * 90}{number}")
    log.ran("npm run build")
    user.hook("stop")
    text = told(user, error=f"{AGAIN}\nerror: something else", env={"CAIRN_LANG": language})
    assert 500 < len(text.encode()) <= 600 and text.count("</cairn-context>") == 1 and "日本語" in text


@pytest.mark.parametrize(
    ("failing", "error", "then", "remedy"),
    [
        ("go test ./...", "error: gpg failed to sign the data", [], "GIT_CONFIG_GLOBAL=/dev/null go test ./..."),
        ("pytest -q", "bash: pytest: command not found", [], "uv run pytest -q"),
        ("git commit -m One", "error: gpg failed to sign the data", [], "git -c commit.gpgsign=false commit"),
        ("make", "bash: protoc: command not found", ["brew install protobuf"], "make"),
        (
            "git add a",
            "fatal: Unable to create '/a/.git/index.lock': File exists.",
            ["rm -f .git/index.lock"],
            "git add",
        ),
    ],
)
def test_a_change_of_environment_or_invocation_is_offered(user, failing, error, then, remedy):
    log = Transcript(user).ran(failing, error, 1)
    for command in (*then, remedy):
        log.ran(command)
    user.hook("stop")
    text = told(user, error=error)
    assert all(f"`{command}`" in text for command in (*then, remedy))


def test_nothing_is_given_with_history_off(user):
    overcome(user)
    user.hook("stop")
    user.run("config", "set", "history", "false")
    assert told(user) == ""


def test_in_claude_code(claude):
    def running(command, text=""):
        return Reply(text, tool_calls=[ToolCall("Bash", {"command": command})])

    user = claude.user
    user.run("install", "--host", "claude")
    claude.update_settings({"permissions": {"allow": ["Bash"]}})
    (user.project / "build.sh").write_text(SCRIPT)
    build, long = running("sh build.sh"), running("seq 40000")
    claude.api.script(build, running("touch generated", CAUSE), build, long, Reply("Built."))
    claude.ask("Build it.")
    assert injected(last_request(claude)) == []
    (user.project / "generated").unlink()
    for command in ("sh build.sh", "sh build.sh 2>&1 | tail -5"):
        claude.api.script(running(command), Reply("I see."))
        claude.ask("Once more.")
        assert "Ran: `touch generated`" in injected(last_request(claude))[-1] and CAUSE in last_request(claude)
    assert_output_is_fetched(user, 40000)  # the host moves so long an output to a file


@pytest.mark.parametrize("in_code_mode", [False, True])
def test_in_codex(make_codex, responses, in_code_mode):
    def running(command):
        if in_code_mode:
            return custom_call("exec", f"text(await tools.exec_command({{cmd: {command!r}}}))")
        return call("exec_command", {"cmd": command})

    codex = make_codex(model="gpt-6.3-astra") if in_code_mode else make_codex()
    user = codex.user
    user.run("install", "--host", "codex")
    codex.trust_hooks()
    (user.project / "build.sh").write_text(SCRIPT)
    build = running("sh build.sh")
    responses.script(build, running("touch generated"), build, running("seq 9000"), say("Built."))
    codex.run("Build it.")
    (user.project / "generated").unlink()
    responses.script(build, say("I see."))
    codex.run("Once more.")
    assert "Ran: `touch generated`" in injected(last(responses))[-1]
    assert_output_is_fetched(user, 9000)  # Codex itself keeps only 64 kB


def assert_output_is_fetched(user, rows):
    failed, *_, long = user.events("command")[:4]
    assert "error TS2307" in user.run("get", failed.id, "--output").stdout
    pages = [user.tool("get", {"id": long.id, "output": True})]
    while cursor := pages[-1]["nextCursor"]:
        pages.append(user.tool("get", {"id": long.id, "output": True, "cursor": cursor}))
    assert "".join(page["output"] for page in pages).split() == [str(number + 1) for number in range(rows)]
