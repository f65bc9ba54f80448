"""The real Claude Code against a scripted API. This shows what reaches the model, not that a model obeys it."""

import json
import re
import shutil

from cairn import __version__
from tests.conftest import package_index_settings
from tests.kit.mock_anthropic import Reply, ToolCall, Usage, request_text
from tests.support.user import BRIEF, CODE, injected, summary_with


def install_from_git(claude, repository):
    url = f"{claude.api.url}/cairn.git"
    claude.user.git("config", "--global", f"url.file://{repository}.insteadOf", url)
    claude.run("plugin", "marketplace", "add", url)
    claude.run("plugin", "install", "cairn@cairn")


def last_request(claude):
    return request_text(claude.api.seen("main")[-1])


def test_the_manifests_are_valid(claude, repository):
    claude.run("plugin", "validate", "--strict", str(repository))


def test_the_loop_from_git_on_a_bare_python(claude, repository, bare_python):
    claude.env["PATH"] = f"{bare_python}:{claude.env['PATH']}"
    install_from_git(claude, repository)
    session = claude.ask("Move the queue to Postgres.")["session_id"]
    assert not injected(last_request(claude))
    claude.api.script(Reply(summary_with(BRIEF)), kind="compact")
    claude.compact(session)
    assert "<cairn-brief>" in request_text(claude.api.seen("compact")[0])
    brief = claude.user.json("log")[0]
    assert (brief["text"], brief["validation"], brief["session"]) == (BRIEF.strip(), "unvalidated", session)

    later = claude.ask("Good morning.")["session_id"]
    (text,) = injected(last_request(claude))
    assert all(part in text for part in ("Queue jobs in Postgres", "migrations/ by hand", "Don't commit yet", CODE))
    claude.ask("Go on.", later)
    assert len(injected(last_request(claude))) == 1
    claude.ask("Try it another way.", later, args=("--fork-session",))
    assert len(injected(last_request(claude))) == 1

    claude.update_settings({"permissions": {"allow": ["Bash"]}})
    claude.env.update(package_index_settings())

    def follow_the_skill(request, left_out=""):
        command = re.search(r'^".*/plugin/cairn" install --dry-run$', request_text(request), re.MULTILINE)[0]
        return Reply(tool_calls=[ToolCall("Bash", {"command": command.removesuffix(left_out)})])

    claude.api.script(follow_the_skill, lambda request: follow_the_skill(request, "--dry-run"), Reply("Set up."))
    claude.ask("/cairn:setup")
    beforehand = request_text(claude.api.seen("main")[-2])
    assert "Hosts that this changes: Claude Code." in beforehand and "Done. Cairn works" not in beforehand
    assert "Done. Cairn works" in last_request(claude)
    assert claude.user.json("log")[0]["validation"] == "valid"
    claude.user.run("doctor")
    claude.user.run("uninstall", launcher=claude.home / ".local" / "bin" / "cairn")
    assert "cairn.git" in claude.run("plugin", "marketplace", "list").stdout


def test_automatic_compaction_and_a_fork_keep_a_task_constraint(claude, repository):
    install_from_git(claude, repository)
    session = claude.ask("Start.")["session_id"]
    claude.api.script(Reply(summary_with(BRIEF)), kind="compact")
    claude.auto_compact(session)
    assert last_request(claude).count("Don't commit yet") == 1 and CODE in last_request(claude)
    fork = claude.ask("Elsewhere.", session, args=("--fork-session",))["session_id"]
    claude.auto_compact(fork)
    assert "constraint: Don't commit yet" in request_text(claude.api.seen("compact")[-1])
    assert "Don't commit yet" in injected(last_request(claude))[0]


def test_the_list_that_follows_a_manual_compaction_says_that_it_is_out_of_date(claude, repository):
    install_from_git(claude, repository)
    session = claude.ask("Start.")["session_id"]
    claude.user.handoff(BRIEF, session)
    rule = claude.user.entry("commit yet")["id"]
    claude.api.script(Reply(summary_with(f"## Discarded\n- [{rule}] The user allows commits")), kind="compact")
    claude.compact(session)
    claude.ask("Go on.", session)
    after_summary = last_request(claude).partition("The user allows commits")[2]
    before_rule, rule_is_shown, _ = after_summary.partition("Don't commit yet")
    assert rule_is_shown and "this list is out of date" in before_rule
    assert "commit yet" not in injected(after_summary)[0]


def test_the_status_line_and_clear_in_the_interactive_client(claude, repository, tmux):
    install_from_git(claude, repository)
    with claude.interactive() as terminal:
        terminal.wait_for("/cairn:setup")
    claude.update_settings({"statusLine": {"type": "command", "command": "echo 'my line'"}})
    claude.user.run("install")
    with claude.interactive() as terminal:
        assert "/cairn:setup" not in terminal.wait_for("my line · ⚪ ctx unknown")
        for tokens, line in ((84_000, "🟢 21% ctx"), (200_000, "🟡 50% ctx"), (300_000, "🔴 75% ctx")):
            claude.api.script(Reply("Working.", usage=Usage(tokens)))
            terminal.send("Work.")
            terminal.wait_for(line)
        claude.api.script(Reply(summary_with(BRIEF)), kind="compact")
        terminal.send("/compact")
        terminal.wait_for("Cairn kept 1 decision")
        print(terminal.wait_for("⚪ ctx unknown"))
        terminal.send("/clear")
        claude.api.script(Reply("Fresh answer."))
        terminal.send("What next?")
        terminal.wait_for("Fresh answer.")
    assert "Port the worker" in injected(last_request(claude))[0] and "Work so far" not in last_request(claude)


def test_install_is_idempotent_and_uninstall_restores_the_settings(claude, repository, tmp_path):
    original = json.dumps({"statusLine": {"type": "command", "command": "echo x", "padding": 1}, "hooks": {}}, indent=4)
    (dotfile := claude.home / "dotfiles.json").write_text(original)
    (claude.config / "settings.json").symlink_to(dotfile)
    checkout = shutil.copytree(repository, tmp_path / "checkout")
    claude.user.run("install", launcher=checkout / "plugin" / "cairn")
    installed = dotfile.read_text()
    shutil.rmtree(checkout)
    claude.user.run("install", launcher=(command := claude.home / ".local" / "bin" / "cairn"))
    assert dotfile.read_text() == installed != original
    claude.user.handoff(BRIEF, launcher=command)
    claude.ask("Hello.")
    assert len(injected(last_request(claude))) == 1
    claude.user.run("uninstall", launcher=command)
    assert dotfile.read_text() == original and (claude.config / "settings.json").is_symlink() and not command.exists()
    assert claude.user.texts("decision") == ["Queue jobs in Postgres"]


def test_settings_that_do_not_parse_are_left_alone(claude):
    (claude.config / "settings.json").write_text("{oops")
    assert "settings.json is not valid JSON" in claude.user.run("install", code=1).stderr
    assert (claude.config / "settings.json").read_text() == "{oops"


def test_the_installed_launcher_follows_plugin_updates(claude, repository, tmp_path):
    origin = shutil.copytree(repository, tmp_path / "origin")
    install_from_git(claude, origin)
    claude.user.run("install")
    for path in (origin / "cairn" / "__init__.py", origin / ".claude-plugin" / "plugin.json"):
        path.write_text(path.read_text().replace(__version__, "99.0.0"))
    claude.user.git("commit", "-qam", "Release", cwd=origin)
    claude.run("plugin", "marketplace", "update", "cairn")
    claude.run("plugin", "update", "cairn@cairn")
    claude.ask("Hello.")
    assert claude.user.run("--version", launcher=claude.user.state / "bin" / "cairn").stdout == "cairn 99.0.0\n"


def test_a_typed_constraint_that_no_summary_mentions_comes_back(claude, repository):
    install_from_git(claude, repository)
    session = claude.ask("Add a parser. Never touch vendor/ for this.")["session_id"]
    claude.ask("Now the tests.", session)
    claude.auto_compact(session, "Then write the changelog.")
    (text,) = injected(last_request(claude))
    assert "Never touch vendor/ for this." in text and "under way\n- Then write the changelog." in text
    (report,) = claude.user.json("audit")
    (fact,) = [fact for fact in report["facts"] if "vendor/" in fact["text"]]
    assert (fact["kind"], fact["host"], fact["cairn"]) == ("message", False, True)
    assert re.search("message +lost by host, restored by Cairn +Add a parser", claude.user.run("audit").stdout)


def test_a_miscopied_hash_is_corrected_at_the_next_prompt(claude, repository):
    install_from_git(claude, repository)
    claude.user.git("commit", "-q", "--allow-empty", "-m", "Start")
    commit = claude.user.git("rev-parse", "HEAD").strip()
    slip = commit[:20] + commit[21:]
    claude.update_settings({"permissions": {"allow": ["Bash"]}})
    claude.api.script(Reply(tool_calls=[ToolCall("Bash", {"command": "git log"})]), Reply("Seen."))
    session = claude.ask("Which commit?")["session_id"]
    claude.api.script(Reply(summary_with(f"## Verbatim\n- `{slip}`")), kind="compact")
    claude.compact(session)
    claude.ask("Go on.", session)
    assert f"{slip} → {commit}" in injected(last_request(claude))[-1]


def test_a_second_install_under_another_home_shows_the_zone_once(claude):
    claude.update_settings({"statusLine": {"type": "command", "command": "echo mine"}})
    for home in (claude.user.state, claude.home / "second"):
        claude.user.run("install", env={"CAIRN_HOME": str(home)})
    assert (
        claude.user.run(stdin='{"session_id": "s"}', launcher=home / "bin" / "statusline").stdout
        == "mine · ⚪ ctx unknown\n"
    )


def failing(user):
    return {check["name"]: check["detail"] for check in user.json("doctor", code=None)["checks"] if not check["ok"]}


def test_doctor_fails_where_claude_code_cannot_be_running_cairn(claude):
    user = claude.user
    user.run("install")
    claude.ask("Hello.")
    assert failing(user) == {}
    claude.update_settings({"disableAllHooks": True})
    assert "disableAllHooks" in failing(user)["claude"]
    session = claude.ask("Unseen.")["session_id"]
    claude.update_settings({"disableAllHooks": False})
    assert session in failing(user)["claude hooks"]
    claude.ask("Seen again.")
    manifest = user.state / "plugin" / ".claude-plugin" / "plugin.json"
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "version": "0.0.1"}))
    assert list(failing(user)) == ["claude version"]


def test_the_agents_shell_has_the_command_without_a_bin_folder(claude, repository):
    claude.update_settings({"permissions": {"allow": ["Bash"]}})
    claude.api.script(Reply(tool_calls=[ToolCall("Bash", {"command": "cairn --version"})]), Reply("Done."))
    claude.ask("Which version?", args=("--plugin-dir", str(repository)))
    assert not (repository / "bin").exists() and re.search(r"cairn \d+\.\d+", last_request(claude))
