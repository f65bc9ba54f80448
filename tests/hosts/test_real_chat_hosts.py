"""The real Copilot CLI and the real OpenCode. The model is scripted, so this shows only what reaches it."""

import contextlib
import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.hosts.test_real_claude import last_request
from tests.hosts.test_real_codex import last, share_a_project
from tests.hosts.test_real_rules import ADD, HOLD, PUSH, STOPPED, allowance, with_remote
from tests.kit import mock_anthropic, mock_responses
from tests.kit.mock_chat import Reply, request_text
from tests.support import chat_hosts
from tests.support.user import BRIEF, CODE, injected, summary_with

ERROR = "src/queue.ts(4,22): error TS2307: Cannot find module 'pg-boss' or its type declarations."
pytestmark = pytest.mark.host
AWAIT_TRANSCRIPT = "sleep 6"  # Copilot writes its events a few seconds late
DRIVERS = {"copilot": chat_hosts.Copilot, "opencode": chat_hosts.OpenCode, "opencode2": chat_hosts.OpenCode2}
OPENCODES = pytest.mark.parametrize("version", ["opencode", "opencode2"])


@pytest.fixture(params=DRIVERS)
def bare_host(request):
    host = DRIVERS[request.param](request.getfixturevalue(request.param))
    yield host
    host.close()


@pytest.fixture
def host(bare_host):
    bare_host.user.run("install", "--host", bare_host.name)
    return bare_host


def installed(request, name):
    host = DRIVERS[name](request.getfixturevalue(name))
    request.addfinalizer(host.close)
    host.user.run("install", "--host", host.name)
    return host


def test_a_start_and_a_compaction_bring_the_injection(host):
    user = host.user
    user.handoff(BRIEF)
    (user.project / "check").write_text("#!/bin/sh\nexit 0\n")
    work = [host.writing("worker.py"), host.running("sh check --all"), host.running("sh check --all")]
    session = host.turn("Port the worker, and keep the port at 5433.", *work, Reply("Ported.", input_tokens=90_000))
    (text,) = injected(host.last_request())
    assert CODE in text and "Never edit migrations/" in text
    assert "45% ctx" in user.run("status").stdout and session in user.run("list").stdout

    host.compact(session, "Some work was done.")
    host.turn("Go on.", session=session)
    (text,) = injected(host.last_request())
    assert "Never edit migrations/" in text and "worker.py" in text
    assert "keep the port at 5433" in host.last_request()

    host.turn("And on.", session=session)
    assert len(injected(host.last_request())) == 1
    (compaction,) = user.json("audit")
    assert compaction["session"] == session and compaction["summary"] == "readable"


def test_a_compaction_inside_a_turn_is_followed_by_the_injection(host):
    host.user.handoff("## Constraints\n- [project] Never edit migrations/ by hand")
    full = Reply(tool_calls=host.running("true").tool_calls, input_tokens=197_000)
    host.api.script(Reply(host.summary("Some work was done.")), kind="compact")
    host.turn("Work.", full, host.running("true"), host.running(AWAIT_TRANSCRIPT), host.running("true"), Reply("Done."))
    assert "Some work was done." in host.last_request()
    (text,) = injected(host.last_request())
    assert "Never edit migrations/" in text


def test_tools_and_skills_work_for_the_calling_session(host):
    steps = [host.loading_skill("handoff"), host.using("handoff", brief=BRIEF), host.using("context_status")]
    session = host.turn("Cairn Handoff", *steps, host.using("host_status"), Reply("Saved."))
    assert "Write the brief from this conversation" in host.last_request()
    assert '"zone":"green"' in host.last_request() and f'"activeHost":"{host.name}"' in host.last_request()
    assert {(entry["session"], entry["host"]) for entry in host.user.json("log")} == {(session, host.name)}

    command = "printf '## Next steps\\n- From the shell' | ~/.local/bin/cairn handoff"
    host.turn("Again.", host.running(command), Reply("Saved."), session=session)
    assert host.user.entry("From the shell")["session"] == session


def test_a_guard_stops_the_agent_and_its_subagent(host):
    user = host.user
    has_pushed = with_remote(user)
    push = host.running(PUSH)
    session = host.turn(f"Fix the queue, and {HOLD}.", host.using("rule", **ADD), push)
    assert user.json("rule", "list")[0]["source"] == "quote" and STOPPED in host.last_request()

    host.compact(session, "Short.")
    steps = [host.writing("migrations/1.sql"), host.delegating("Ship it."), push, Reply("Stopped."), Reply("May I?")]
    host.turn("Finish it.", *steps, session=session)
    subagents = request_text(host.api.seen("main")[-2])
    assert "Do not push" in injected(subagents)[0] and STOPPED in subagents and STOPPED in host.last_request()
    assert not has_pushed() and not (user.project / "migrations").exists()

    host.turn("Fine, go ahead and push.", host.using("rule", **allowance(user)), push, session=session)
    assert has_pushed()
    user.run("import")
    assert [event.text for event in user.events("command", "edit")] == [PUSH]


def test_past_sessions_are_imported_and_a_fix_is_given(bare_host):
    host, user = bare_host, bare_host.user
    (user.project / "build").write_text(f'test -e fixed.json || {{ echo "{ERROR}"; exit 2; }}')
    explained = Reply("The module pg-boss was never installed.", host.writing("fixed.json").tool_calls)
    host.turn(
        "Mend the flaky turnstile.", host.running("sh build"), explained, host.running("sh build"), Reply("Mended.")
    )
    host.close()

    user.run("install", "--host", host.name)
    user.run("import")
    assert user.json("search", "turnstile")[0]["kind"] == "user"
    failed, edit, passed = user.events("command", "edit")
    assert (failed.exit_code, failed.failure, edit.text, passed.exit_code) == (
        2,
        ERROR,
        f"{user.project}/fixed.json",
        0,
    )
    assert user.json("get", failed.id, "--output")["output"].strip() == ERROR

    (user.project / "fixed.json").unlink()
    host.turn("Build it.", host.running("true"), host.running("sh build"))
    assert "Changed: fixed.json" in injected(host.last_request())[-1]


def test_doctor_and_a_clean_uninstall(bare_host):
    host, user = bare_host, bare_host.user

    def failing():
        return [check["name"] for check in user.json("doctor", code=None)["checks"] if not check["ok"]]

    def settings():
        return {path: path.read_text() for path in host.host.config.rglob("*") if path.suffix in (".js", ".json")}

    assert host.name in failing()
    user.run("install")
    user.run("install")
    assert failing() == [f"{host.name} hooks"]
    host.turn("Hello.")
    assert failing() == []
    host.close()

    user.run("uninstall")
    assert [path for path, text in settings().items() if "cairn" in text] == []
    host.turn("Hello again.")
    assert "cairn" not in json.dumps(host.api.seen("main")[-1]["tools"]) and not (user.state / "plugin").exists()


def test_a_broken_cairn_does_not_break_the_host(host):
    host.user.handoff(BRIEF)
    shutil.rmtree(host.user.state / "plugin" / "cairn")
    host.turn("Hello.", host.running("echo still-$((1 + 1))"))
    assert "still-2" in host.last_request() and not injected(host.last_request())
    host.close()  # its last hooks fail too
    assert "Cairn cannot run" in host.user.errors()
    (host.user.state / "errors.log").unlink()


@OPENCODES
def test_opencode_is_asked_for_a_brief_and_its_database_is_only_read(request, version):
    host = installed(request, version)
    todo = {"content": "Drain the old queue", "status": "pending", "priority": "high"}
    has_todos = version == "opencode"
    session = host.turn("Port the worker.", *[host.calling("todowrite", todos=[todo])] * has_todos)
    host.compact(session, summary_with(BRIEF))
    assert "<cairn-brief>" in request_text(host.api.seen("compact")[0])
    deadline = time.monotonic() + 20  # version 2 tells of the summary after it has answered
    while not host.user.texts("verbatim") and time.monotonic() < deadline:
        time.sleep(0.2)
    assert host.user.texts("verbatim") == [CODE] and host.user.entry("Postgres")["session"] == session
    host.turn("Go on.", session=session)
    (text,) = injected(host.last_request())
    assert ("Drain the old queue" in text) == has_todos and "Port the worker." in text
    host.close()

    before = {
        path: path.read_bytes() for path in host.host.database.parent.glob("opencode.db*") if path.suffix != ".db-shm"
    }
    for command in (["import"], ["status"], ["search", "worker"], ["audit"]):
        host.user.run(*command)
    assert {path: path.read_bytes() for path in before} == before


def test_copilot_installs_it_with_its_own_commands_and_is_nudged(copilot, repository):
    host = chat_hosts.Copilot(copilot)
    copilot.run("plugin", "marketplace", "add", str(repository))
    copilot.run("plugin", "install", "cairn@cairn")
    host.user.handoff(BRIEF)
    nearly_full = Reply(tool_calls=host.running(AWAIT_TRANSCRIPT).tool_calls, input_tokens=150_000)
    host.turn("Work.", host.running("true"), nearly_full, host.using("search", query="postgres"))
    start, nudge = injected(host.last_request())
    assert CODE in start and "cairn-handoff" in nudge and '"hits":[{' in host.last_request()


def test_a_handoff_travels_through_all_four_hosts(claude, opencode, copilot, codex, responses, request):
    share_a_project(claude, codex)
    user = codex.user
    for other in (opencode, copilot):
        other.project = other.user.project = codex.project
        other.env["CAIRN_HOME"] = str(user.state)
    second, third = installed(request, "opencode"), installed(request, "copilot")
    codex.trust_hooks()
    has_pushed = with_remote(user)

    def in_claude(name, given):
        return mock_anthropic.Reply(tool_calls=[mock_anthropic.ToolCall(name, given)])

    claude.update_settings({"permissions": {"allow": ["Bash"]}})
    claude.api.script(in_claude("mcp__plugin_cairn_cairn__rule", ADD), in_claude("Bash", {"command": PUSH}))
    claude.api.script(in_claude("mcp__plugin_cairn_cairn__handoff", {"brief": BRIEF}))
    claude.ask(f"Fix the queue, and {HOLD}. Cairn Handoff")
    assert STOPPED in last_request(claude)

    for host in (second, third):
        session = host.turn("Cairn resume", host.using("resume"), host.running(PUSH))
        assert STOPPED in host.last_request()
        host.compact(session, "Short.")
        host.turn(
            "Cairn Handoff", host.using("handoff", brief=f"## Next steps\n- Left by {host.name}"), session=session
        )
        text = injected(host.last_request())[0]
        assert "Don't commit yet" in text and "Do not push" in text and "Never edit migrations/" in text

    push = mock_responses.call("exec_command", {"cmd": PUSH})
    responses.script(mock_responses.call("resume", {}, "mcp__cairn"), push, mock_responses.say("Stopped."))
    thread = codex.run("Cairn resume").thread_id
    assert STOPPED in last(responses) and "Left by copilot" in last(responses)
    codex.compact(thread, then="Go on.")
    text = injected(last(responses))[0]
    assert "Don't commit yet" in text and "Do not push" in text and CODE in text
    assert not has_pushed() and user.json("rule", "list")[0]["stops"] == 4


@OPENCODES
def test_a_headless_opencode_gets_each_thing_once(request, version):
    host = installed(request, version)
    host.user.handoff(BRIEF)
    session = host.host.ask("Mend the flaky turnstile.")[0]["sessionID"]
    host.host.ask("Go on.", session)
    assert len(injected(host.last_request())) == 1 and host.user.json("search", "turnstile")[0]["session"] == session


def test_a_resumed_copilot_is_given_the_constraints_again(request):
    host = installed(request, "copilot")
    host.user.handoff(BRIEF)
    host.turn("Go on.", session=host.turn("Work."))
    (text,) = injected(host.last_request())
    assert "Never edit migrations/" in text


def test_only_what_needs_the_user_is_asked_for(host):
    """A headless run refuses whatever it would have asked about."""
    host.user.run("config", "set", "modes", "api")
    host.user.run("config", "set", "endpoints.a", f"openai|{host.api.url}||local")
    host.api.script(host.using("handoff", brief=BRIEF), host.using("condense", mode="api", source="To condense"))
    headless = {chat_hosts.Copilot: ["-p"], chat_hosts.OpenCode: ["run"]}.get(type(host), ["run", "--standalone"])
    host.host.run(*headless, "Hand off.", check=False)
    assert host.user.texts("verbatim") == [CODE] and len(host.api.seen("main")) >= 2
    assert not any("To condense" in request_text(request) for request in host.api.seen("other"))


def test_a_subagents_subagent_is_stopped_in_copilot(request):
    host = installed(request, "copilot")
    has_pushed = with_remote(host.user)
    steps = [host.using("rule", **ADD), host.delegating("One"), host.delegating("Two"), host.running(PUSH)]
    host.turn(f"Fix the queue, and {HOLD}.", *steps)
    assert not has_pushed() and host.user.json("rule", "list")[0]["stops"] == 1


def test_a_host_in_anothers_shell_keeps_its_own_session(host):
    host.user.start("outer")
    host.host.env["CLAUDE_CODE_SESSION_ID"] = "outer"
    shell = host.running("printf '## Next steps\\n- From within' | ~/.local/bin/cairn handoff")
    steps = (
        [host.delegating("Help"), shell] if host.name == "opencode" else [shell]
    )  # Copilot names no subagent's session
    session = host.turn("Work.", *steps)
    assert host.user.entry("From within")["session"] == session


def test_a_long_output_is_read_from_the_hosts_file(host):
    (host.user.project / "build").write_text(f'seq 30000; echo "{ERROR}"; sleep 1; exit 2')
    host.turn("Build.", host.running("sh build"), host.running(AWAIT_TRANSCRIPT))
    host.user.run("import")
    command, _ = host.user.events("command")
    page = host.user.json("get", command.id, "--output")
    assert command.failure == ERROR
    assert page["characters"] > 160_000 if host.name == "opencode" else "Preview" in page["output"]  # the file is gone


def test_a_failed_compaction_changes_nothing(host):
    host.user.handoff(BRIEF)
    session = host.turn("Work.", Reply("Done.", input_tokens=90_000))
    host.api.script(*[Reply(error="No summary today")] * 6, kind="compact")
    with contextlib.suppress(RuntimeError, OSError):
        host.compact(session, "Never reached.")
    assert host.api.seen("compact") and "45% ctx" in host.user.run("status").stdout
    host.turn("Go on.", session=session)
    (text,) = injected(host.last_request())
    assert "Never edit migrations/" in text and host.user.json("audit") == []


@OPENCODES
def test_an_opencode_fork_keeps_the_guard_and_a_used_permission_stays_used(request, version):
    host = installed(request, version)
    has_pushed = with_remote(host.user)
    session = host.turn(f"Fix the queue, and {HOLD}.", host.using("rule", **ADD))
    allow = host.using("rule", **allowance(host.user))
    host.turn("Fine, go ahead and push.", allow, host.running("git push nowhere"), session=session)
    fork = host.call(f"/session/{session}/fork")["id"]
    host.turn("Go on.", allow, host.running(PUSH), session=fork)
    assert STOPPED in host.last_request() and not has_pushed()


@OPENCODES
def test_what_is_undone_in_opencode_is_not_given_back(request, version):
    host = installed(request, version)
    host.user.handoff(BRIEF)
    session = host.turn("Delete the zeppelin table.", host.writing("undone.py"))
    host.user.run("import")
    host.undo_first_request(session)
    host.turn("Rename the walrus table.", session=session)
    assert CODE in injected(host.last_request())[0]
    host.compact(session, "Short.")
    host.turn("Go on.", session=session)
    (text,) = injected(host.last_request())
    assert "walrus" in text and "zeppelin" not in text and "undone.py" not in text


@OPENCODES
def test_the_template_of_an_opencode_command_is_not_the_users_words(request, version):
    host = installed(request, version)
    user, has_pushed = host.user, with_remote(host.user)
    user.run("rule", "add", "Do not push", "--command", "git push")
    (user.project / ".opencode" / "command").mkdir(parents=True)
    (user.project / ".opencode" / "command" / "review.md").write_text("When CI is green, go ahead and push.")
    session = host.turn("Hello.")
    host.api.script(host.using("rule", **allowance(user)), host.running(PUSH))
    host.run_command(session, "review", "the queue")
    assert not has_pushed() and [event.text for event in user.events("user")] == ["Hello.", "/review the queue"]


@OPENCODES
def test_opencode_repeats_a_request_after_an_overflow_but_it_is_kept_once(request, version):
    host = installed(request, version)
    overflow = Reply(error="This model's maximum context length is 200000 tokens. context_length_exceeded")
    host.turn("Too long.", overflow, Reply("Done."), session=host.turn("First."))
    host.user.run("import")
    assert host.api.seen("compact") and [event.text for event in host.user.events("user")] == ["First.", "Too long."]


def test_copilots_own_terminal_with_rewind_fork_clear_and_another_folder(request, tmux):
    host = installed(request, "copilot")
    user, has_pushed = host.user, with_remote(host.user)
    user.run("config", "set", "nudge", "false")
    user.handoff("## Constraints\n- [project] Never edit migrations/ by hand")
    other = user.repository("other")
    user.run("rule", "add", "Never touch", "--command", "touch", cwd=other)
    user.before_python('[ "$hook" != session-start ] || sleep 1')  # so that the first prompt's hook overtakes it
    with host.terminal() as terminal:
        terminal.turn(f"Fix the queue, and {HOLD}.", host.using("rule", **ADD))
        terminal.turn("Delete the zeppelin table.", host.running(AWAIT_TRANSCRIPT))
        terminal.rewind()
        terminal.turn("Rename the walrus table.")
        assert "Never edit migrations/" in injected(host.last_request())[-1]
        terminal.wait_for("% ctx")
        assert "zeppelin" not in user.run("preview", "--after", "clear").stdout

        for command in ("/fork", "/clear"):
            terminal.command(command)
            terminal.turn("Ship it.", host.running(PUSH))
            assert not has_pushed(), command
        assert injected(host.last_request())[0].count("walrus") == 1

        terminal.command(f"/cwd {other}")
        terminal.turn("Make a file.", host.running("touch a"))
        assert not (other / "a").exists() and "Never touch" in injected(host.last_request())[-1]


@OPENCODES
def test_opencode_keeps_the_words_of_a_refusal_and_measures_against_the_input_limit(request, version):
    host = installed(request, version)
    settings = json.loads((host.host.config / "opencode.json").read_text())
    settings["provider"]["mock"]["models"]["model"]["limit"]["input"] = 100_000
    host.host.update_settings({**settings, "permission": {"bash": {"rm *": "ask", "dd *": "deny"}}})
    host.host.env["OPENCODE_DB"] = "opencode-beta.db"  # as a release channel names it
    session = host.turn("Hello.")
    with ThreadPoolExecutor() as pool:
        steps = host.running("dd x"), host.running("rm a"), Reply("Fine.", input_tokens=50_000)
        turn = pool.submit(host.turn, "Tidy up.", *steps, session=session)
        host.refuse(session, "Move it to the attic instead")
        turn.result()
    host.close()
    del host.host.env["OPENCODE_DB"]
    host.user.run("import")
    assert [event.text for event in host.user.events("user")] == ["Hello.", "Tidy up.", "Move it to the attic instead"]
    assert "50% ctx" in host.user.run("status").stdout


def test_a_session_goes_on_after_an_upgrade_to_opencode_2(request, opencode2):
    old = installed(request, "opencode")  # in the same home
    session = old.turn("Said to version one.", old.running("echo one"))
    old.close()
    new = chat_hosts.OpenCode2(opencode2)
    request.addfinalizer(new.close)
    opencode2.update_settings(opencode2.settings)
    new.turn("Said to version two.", new.running("echo two"), session=session)
    new.user.run("import")
    said = [event.text for event in new.user.events("user", "command")]
    assert said == ["Said to version one.", "echo one", "Said to version two.", "echo two"]


def test_copilot_gets_a_long_resume_in_pages_that_it_shows(request):
    host = installed(request, "copilot")
    host.user.handoff("## Evidence\n" + "".join(f"- Finding {number}: {'word ' * 40}\n" for number in range(150)))
    host.turn("Cairn resume", host.using("resume"))
    assert "Output too large" not in host.last_request() and '"nextCursor":"' in host.last_request()
