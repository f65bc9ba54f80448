"""`cairn install` over the TypeScript Cairn 1.4."""

import json
import os
import pty
import random
import shutil
import sqlite3
import subprocess
import textwrap
from contextlib import closing
from pathlib import Path

import pytest

from cairn.extras.moving_in import json_text, remnant, shell, toml_text
from tests.kit.mock_anthropic import Reply, ToolCall, request_text
from tests.kit.mock_responses import call, flatten, say
from tests.support import old_ledger, old_wiring
from tests.support.old_wiring import MARK, block, put, source_line
from tests.support.user import LAUNCHER, ROOT, injected

DECISION = "Queue jobs in Postgres"


def remains(user):
    checks = user.json("doctor", code=None)["checks"]
    return [check["detail"] for check in checks if check["name"] == "Cairn 1.4" and not check["ok"]]


def snapshot(user):
    found = [path for path in user.home.rglob("*") if path.is_file() and "bytecode" not in path.parts]
    return {path: path.read_bytes() for path in found if path != user.state / "python"}


def backups(user):
    (origins,) = (user.state / "replaced").glob("*.origins")
    rows = [line.split("\t") for line in origins.read_text().splitlines()]
    return {Path(original): origins.with_name(copy) for original, copy in rows if not copy.startswith("->")}


def with_ledger(user):
    user.state.mkdir(exist_ok=True)
    old_ledger.write(user.state / "cairn.sqlite")


@pytest.fixture
def old(user):
    """1.4's checkout, after its installer has run in the user's home."""
    root = old_wiring.checkout(user.home)
    put(user.home / ".bashrc", "alias ll='ls -l'\r\n\n\n\n# Größe\n")
    put(user.home / ".claude" / "settings.json", json.dumps(old_wiring.claude_settings(root)))
    old_wiring.in_codex(user.home, root)
    old_wiring.in_shell(user.home, root)
    with_ledger(user)
    return root


def test_from_1_4_in_both_real_hosts_to_our_tools_and_its_decisions(claude, make_codex, responses):
    codex = make_codex()
    user = codex.user
    claude.project = codex.project
    claude.env["HOME"] = str(codex.home)
    user.env = {**claude.env, **codex.env, "PATH": f"{codex.env['PATH']}:{claude.env['PATH']}"}
    claude.env["PATH"] = user.env["PATH"]
    root = old_wiring.checkout(user.home)
    own_config = (codex.codex_home / "config.toml").read_text()
    claude.update_settings({"env": {"MINE": "1"}, **old_wiring.claude_settings(root)})
    claude.run("mcp", "add", "cairn", "--scope", "user", "--", "node", f"{root}/dist/server.js")
    claude.run("plugin", "marketplace", "add", str(root))
    claude.run("plugin", "install", "cairn@cairn")
    old_wiring.skills(claude.config / "skills")
    old_wiring.in_codex(user.home, root)
    old_wiring.in_shell(user.home, root)
    codex.install_plugin(root)
    with_ledger(user)
    claude.ask("Before.")
    codex.run("Before.")
    assert MARK in request_text(claude.api.seen("main")[-1]) and MARK in flatten(responses.seen("main")[-1].input)

    user.run("install", "--yes")
    codex.trust_hooks()

    claude.api.script(Reply(tool_calls=[ToolCall("mcp__plugin_cairn_cairn__decision_log", {})]), Reply("Resumed."))
    claude.ask("Cairn resume")
    responses.script(call("decision_log", {}, "mcp__cairn"), say("Resumed."))
    codex.run("Cairn resume")
    claude_requests = [request_text(request) for request in claude.api.seen("main")[-2:]]
    codex_requests = [flatten(request.input) for request in responses.seen("main")[-2:]]
    for before_tool, after_tool in (claude_requests, codex_requests):
        assert "## Open questions" in injected(before_tool)[0]
        assert after_tool.count(DECISION) > before_tool.count(DECISION)
        assert MARK not in after_tool
    user.run("doctor")
    assert "server.js" not in claude.run("mcp", "list").stdout
    assert (codex.codex_home / "config.toml").read_text().startswith(own_config)
    bash = ["bash", "-c", '. ~/.bashrc; PATH="$HOME/.local/bin:$PATH"; cairn log']
    assert DECISION in subprocess.run(bash, env=user.env, cwd=user.project, capture_output=True, text=True).stdout
    user.run("uninstall")
    left = json.loads((claude.config / "settings.json").read_text())
    assert {key: value for key, value in left.items() if value != {}} == {"env": {"MINE": "1"}}


@pytest.mark.parametrize("host_name", ["claude", "codex"])
def test_a_plugin_whose_checkout_was_deleted(claude, make_codex, host_name):
    host = claude if host_name == "claude" else make_codex()
    root = old_wiring.checkout(host.home)
    if host is claude:
        claude.run("plugin", "marketplace", "add", str(root))
        claude.run("plugin", "install", "cairn@cairn", "--scope", "local")
    else:
        host.install_plugin(root)
    shutil.rmtree(root)
    host.user.run("install", "--yes", "--host", host_name)
    assert f"{host_name}: the plugin is installed" in host.user.run("doctor", code=None).stdout
    assert remains(host.user) == []


def test_the_status_line_that_the_last_release_wrapped(claude, released):
    claude.update_settings({"statusLine": old_wiring.command("/old", "cairn-statusline")})
    claude.user.run("install", launcher=released)
    assert len(remains(claude.user)) == 1
    claude.user.run("install", "--yes")
    settings = claude.config / "settings.json"
    assert json.loads(settings.read_text())["statusLine"]["command"].endswith(" statusline")
    claude.user.run("uninstall")
    assert "statusLine" not in json.loads(settings.read_text())


def test_without_consent_and_in_a_dry_run_nothing_changes(user, old):
    before = snapshot(user)
    refused = user.run("install", "--lang", "en", stdin="y\ny\n", code=1)
    assert "cairn install --yes" in refused.stderr and ".bashrc: shell function" in refused.stdout
    said = user.run("install", "--dry-run").stdout
    assert "Would: Import the ledger" in said and said.count("Would: Remove Cairn 1.4") == 10
    assert snapshot(user) == before
    assert len(remains(user)) == 10


@pytest.mark.parametrize(
    ("answers", "is_replaced", "is_imported"), [("\n", False, False), ("y\nn\n", True, False), ("y\ny\n", True, True)]
)
def test_a_terminal_is_asked(user, old, answers, is_replaced, is_imported):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answers.encode())
    command = [LAUNCHER, "install", "--lang", "en"]
    done = subprocess.run(command, stdin=terminal, env=user.env, cwd=user.project, capture_output=True, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert (done.returncode == 0) == is_replaced == (remains(user) == [])
    assert (user.home / ".config" / "cairn" / "cairn.sh").exists() != is_replaced
    assert (DECISION in user.texts("decision")) == is_imported
    assert ("old ledger" in user.run("doctor", code=None).stdout) != is_imported


def test_the_users_own_bytes_stay_and_every_changed_file_is_backed_up(user, old):
    hook = json.dumps(old_wiring.command(old, "cairn-session-start"))
    mine = '{"type":"command", "command":"my-cairn-notes.sh"}'
    settings = '\ufeff{\r\n\t"a": 1.50,  "hooks": {"SessionStart": [{"hooks": [%s]}]}\r\n}'
    dotfile = put(user.home / "dotfiles" / "settings.json", settings % f"{hook}, {mine}")
    dotfile.chmod(0o664)
    link = user.home / ".claude" / "settings.json"
    link.unlink()
    link.symlink_to(dotfile)
    server = json.dumps({"command": "node", "args": ["C:\\old\\dist\\server.js"]})
    local = put(user.home / ".claude.json", '{"projects": {"/a": {"mcpServers": {"cairn": ' + server + "}}}}")
    shared = put(user.project / ".mcp.json", '{"mcpServers": {"x": {}, "cairn": ' + server + "}}")
    notes = put(user.home / ".agents" / "skills" / "cairn" / "notes.md", "Mine")
    (user.home / ".local" / "bin").mkdir(parents=True)
    (user.home / ".local" / "bin" / "cairn").symlink_to(old / "dist" / "server.js")
    before = snapshot(user)
    user.run("install", "--yes")
    assert link.is_symlink() and dotfile.read_bytes().decode() == settings % mine
    assert dotfile.stat().st_mode & 0o777 == 0o664
    assert local.read_text() == '{"projects": {"/a": {"mcpServers": {}}}}'
    assert shared.read_text() == '{"mcpServers": {"x": {}}}'
    assert (user.home / ".bashrc").read_bytes().decode() == "alias ll='ls -l'\r\n\n\n\n# Größe\n"
    assert notes.exists() and (user.home / ".local" / "bin" / "cairn").resolve() == user.state / "bin" / "cairn"
    after, copies = snapshot(user), backups(user)
    ledger = user.state / "cairn.sqlite"
    changed = {path for path in before if after.get(path) != before[path]} - {link, ledger}
    assert {path: copies[path].read_bytes() for path in changed} == {path: before[path] for path in changed}
    assert user.sql("SELECT * FROM decisions", copies[ledger]) == user.sql("SELECT * FROM decisions")
    assert {copy.stat().st_mode & 0o777 for copy in copies.values()} == {0o600}
    assert "1.4" not in user.run("install").stdout
    user.run("uninstall", "--purge", "--yes")
    assert not (user.state / "replaced").exists()


def test_other_things_named_cairn_are_not_1_4(user):
    put(user.home / ".claude" / "skills" / "cairn" / "SKILL.md", "How to stack stones")
    put(user.home / ".codex" / "config.toml", '[mcp_servers.cairn]\ncommand = "cairn"\nargs = ["mcp"]\n')
    put(user.home / ".claude.json", '{"mcpServers": {"other": {"args": ["/x/dist/server.js"]}}, "projects": []}')
    put(user.home / ".zshrc", "# >>> cairn >>>\nexport STONES=3\n# <<< cairn <<<\n")
    put(user.project / ".mcp.json", "{")
    assert remains(user) == []
    user.run("install")


@pytest.mark.parametrize("own_part", ["node mine.js; node", "node wrapper.js"])
def test_what_is_mixed_with_the_users_own_is_left_to_them(user, old, own_part):
    line = {"statusLine": {"command": f'{own_part} "{old}/dist/bin/cairn-statusline.js"'}}
    settings = put(user.home / ".claude" / "settings.json", json.dumps(line))
    torn = "# >>> cairn >>>\n. ~/.config/cairn/cairn.sh\nexport MINE=1\n"
    zshrc = put(user.home / ".zshrc", torn)
    complaint = user.run("install", "--yes", code=1).stderr
    assert str(settings) in complaint and str(zshrc) in complaint
    assert json.loads(settings.read_text()) == line and zshrc.read_text() == torn
    assert len(remains(user)) == 2


def test_one_host_is_replaced_and_the_other_stays(claude):
    root = old_wiring.checkout(claude.home)
    claude.update_settings(old_wiring.claude_settings(root))
    old_wiring.in_codex(claude.home, root)
    claude.user.run("install", "--yes", "--host", "claude")
    assert len(remains(claude.user)) == 6


def test_from_the_home_folder_the_import_is_left_for_a_project(user, old):
    assert "run `cairn import" in user.run("install", "--yes", cwd=user.home).stdout
    assert user.texts("decision", cwd=user.home) == [] and remains(user) == []


def test_a_ledger_elsewhere_whose_tables_are_only_in_the_write_ahead_log(user):
    path = user.home / "elsewhere.sqlite"
    old_wiring.in_codex(user.home, "/old")
    old_wiring.append(user.home / ".codex" / "config.toml", f"[mcp_servers.cairn.env]\nCAIRN_DB = '{path}'\n")
    with closing(sqlite3.connect(path)) as server:
        server.executescript("PRAGMA journal_mode = WAL; CREATE TABLE held_open (a)")
        old_ledger.write(path)
        assert path.stat().st_size <= 4096
        user.run("install", "--yes")
    assert DECISION in user.texts("decision")
    assert (user.home / ".codex" / "config.toml").read_text() == ""


def registration(ledger):
    server = {"command": "node", "args": ["/old/dist/server.js"], "env": {"CAIRN_DB": str(ledger)}}
    return {"mcpServers": {"cairn": server}}


def test_only_this_projects_and_the_users_ledgers_are_imported_and_the_others_are_named(user):
    ledgers = {name: user.home / f"{name}.sqlite" for name in ("other", "ours", "users")}
    for name, path in ledgers.items():
        old_ledger.write(path)
        user.sql(f"UPDATE decisions SET decision = 'Of {name}', decision_id = '{name}' WHERE decision_id = 'd3'", path)
    projects = {
        str(user.repository("other")): registration(ledgers["other"]),
        str(user.repository("sharing")): registration(ledgers["users"]),
        str(user.project): registration(ledgers["ours"]),
    }
    put(user.home / ".claude.json", json.dumps({"projects": projects, **registration(ledgers["users"])}))
    said = user.run("install", "--yes").stdout
    assert set(user.texts("decision")) == {DECISION, "Of ours", "Of users"}
    assert said.count("cairn import") == 1 and f"cairn import {ledgers['other']}" in said


def test_the_users_own_skills_and_copies_of_ours_stay(user):
    own = "Write a 7-bucket brief. Call `context_status` and `decision_log`, then run make lint."
    for name in old_wiring.SKILLS:
        put(user.home / ".claude" / "skills" / name / "SKILL.md", own)
    for name, ours in zip(old_wiring.SKILLS, ("continuity", "handoff", "resume", "help")):
        shutil.copytree(ROOT / "skills" / ours, user.home / ".agents" / "skills" / name)
    assert remains(user) == []
    user.run("install", "--yes")
    assert len(list(user.home.glob(".*/skills/cairn*/SKILL.md"))) == 8


def test_a_host_that_is_not_on_path_is_named_before_the_question_and_at_the_end(claude):
    old_wiring.in_codex(claude.home, "/old")
    warning = "until `codex` is on PATH and you run `cairn install` again"
    assert warning in claude.user.run("install", code=1).stdout
    said = claude.user.run("install", "--yes").stdout
    *_, last_but_one, last = said.splitlines()
    assert warning in last_but_one and "only in Claude Code" in last
    assert "Done" not in said and "`claude` is on PATH" not in said


def test_the_users_lines_in_the_block_stay_and_an_if_is_not_left_empty(user, old):
    line = source_line(user.home / ".config" / "cairn" / "cairn.sh")
    bashrc = put(user.home / ".bashrc", f"if command -v node; then\n{block(line)}fi\n")
    zshrc = put(user.home / ".zshrc", "\ufeff" + block(f"export A=1\n{line}alias mine=ls\n"))
    user.run("install", "--yes")
    assert bashrc.read_text() == "if command -v node; then\n:\nfi\n"
    assert zshrc.read_text() == "\ufeffexport A=1\nalias mine=ls\n"


def test_a_line_of_the_block_that_the_user_extended_is_left_to_them(user, old):
    text = block(". ~/.config/cairn/cairn.sh && export MINE=1\n")
    zshrc = put(user.home / ".zshrc", text)
    assert str(zshrc) in user.run("install", "--yes", code=1).stderr
    assert zshrc.read_text() == text


def test_a_start_up_file_does_what_it_did_wherever_the_block_stood(tmp_path):
    surroundings = [
        ("", ""),
        ("if true; then\n", "fi\n"),
        ("if true\nthen # why\n\n# more\n", "fi\n"),
        ("if false; then echo no\nelse\n", "fi\n"),
        ("for a in 1; do\n", "done\n"),
        ("f() {\n", "}\nf\n"),
        ("(\n", ")\n"),
        ("case a in\na)\n", ";;\nesac\n"),
        ("false &&\n", "echo next\n"),
        ("true ||\n", "echo next\n"),
    ]
    chance = random.Random(1)

    def surrounded(text):
        before, after = chance.choice(surroundings)
        return before + text + chance.choice(["", "echo mine\n"]) + after

    def output(text):
        done = subprocess.run(["bash", "-c", text + "echo end"], env={"PATH": os.defpath}, capture_output=True)
        assert done.returncode == 0, text
        return done.stdout

    for _ in range(100):
        text = surrounded(block(surrounded(source_line(tmp_path / "cairn" / "cairn.sh"))))
        if chance.random() < 0.5:
            text = textwrap.indent(text, "  ")
        cut = shell.POSIX_BLOCK.cut(text)
        assert "cairn" not in cut and output(cut) == output(text)


@pytest.mark.parametrize(
    "folder", ["Documents/PowerShell", "Documents/WindowsPowerShell", "OneDrive - Firma/Dokumente/PowerShell"]
)
def test_a_powershell_profile(user, folder):
    function = 'function cairn {\n  $WATCH = "C:\\old\\cairn-codex-watch.js"\n  switch ($cmd) {\n  }\n}\n'
    mine = "function mine {\n  ls\n}\n"
    text = f"$A = 1\n{block(function + mine)}"
    profile = put(user.home / folder / "profile.ps1", text.replace("\n", "\r\n"))
    user.run("install", "--yes")
    assert profile.read_bytes().decode() == f"$A = 1\n{mine}".replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("server", "is_old"),
    [
        ({"command": "cairn"}, True),
        ({"command": "/opt/npm/bin/cairn", "args": []}, True),
        ({"command": "C:\\npm\\cairn.cmd"}, True),
        ({"command": "/opt/bin/cairn", "args": ["]", "mcp"]}, False),
        ({"command": "/opt/cairn/my-wrapper"}, False),
    ],
)
def test_a_server_that_is_registered_by_the_name_that_npm_linked(user, server, is_old):
    table = "".join(f"{key} = {json.dumps(value)}\n" for key, value in server.items())
    configs = [
        put(user.home / ".codex" / "config.toml", f"[mcp_servers.cairn]\n{table}"),
        put(user.home / ".claude.json", json.dumps({"mcpServers": {"cairn": server}})),
        put(user.project / ".mcp.json", json.dumps({"mcpServers": {"cairn": server}})),
    ]
    assert len(remains(user)) == 3 * is_old
    user.run("install", "--yes")
    assert ["cairn" in config.read_text() for config in configs] == [not is_old] * 3


def test_a_projects_own_wiring(user):
    old_wiring.in_codex(user.project, "/old")
    old_wiring.skills(user.project / ".claude" / "skills", wording=1)
    settings = [user.project / ".claude" / name for name in ("settings.json", "settings.local.json")]
    for path in settings:
        put(path, json.dumps({"model": "mine", **old_wiring.claude_settings("/old")}))
    # Somebody's own plugin, which is not 1.4's checkout.
    put(user.project / ".claude-plugin" / "plugin.json", '{"name": "mine", "args": ["dist/server.js"]}')
    user.run("install", "--yes")
    assert (user.project / ".codex" / "config.toml").read_text() == ""
    assert [path.read_text() for path in settings] == ['{"model": "mine"}'] * 2
    assert list(user.project.rglob("SKILL.md")) == []


@pytest.mark.parametrize(("has_git", "subfolder"), [(True, ""), (True, "dist"), (False, ""), (False, "dist")])
def test_the_checkout_of_1_4_is_no_project(user, old, has_git, subfolder):
    for host_folder in (".claude", ".agents"):
        old_wiring.skills(old / host_folder / "skills")
    if has_git:
        user.git("init", "-q", cwd=old)
    assert "run `cairn import" in user.run("install", "--yes", cwd=old / subfolder).stdout
    assert len(list(old.glob(".*/skills/*/SKILL.md"))) == 8
    assert user.texts("decision", cwd=old / subfolder) == [] and remains(user) == []


def test_a_skills_folder_that_is_a_link_into_the_checkout_is_left_to_the_user(user, old):
    (user.home / ".claude" / "skills").symlink_to(old / "skills")
    assert ".claude/skills/cairn/SKILL.md" in user.run("install", "--yes", code=1).stderr
    assert len(list(old.glob("skills/*/SKILL.md"))) == 4


def test_nothing_is_imported_into_our_own_checkout(user, old):
    checkout = user.repository("new cairn")
    for name in ("cairn", "plugin"):
        shutil.copytree(ROOT / name, checkout / name, ignore=shutil.ignore_patterns("__pycache__"))
    said = user.run("install", "--dry-run", cwd=checkout, launcher=checkout / "plugin" / "cairn").stdout
    assert "run `cairn import" in said and "Import the ledger" not in said


@pytest.mark.parametrize(
    ("read_only", "left"),
    [("", []), ("cairn.sh", ["text"]), (".", ["text", "file"]), ("cairn-help", ["skill"])],
)
def test_what_is_read_only_is_left_to_the_user(tmp_path, monkeypatch, read_only, left):
    """`os.access` is replaced, because root may write to anything."""
    script = str(put(tmp_path / "cairn.sh", "old"))
    old_wiring.skills(tmp_path)
    locked = str(tmp_path / read_only) if read_only else None
    monkeypatch.setattr(os, "access", lambda path, mode: path != locked)
    found = [
        *remnant.in_text(script, "text", lambda text: ""),
        remnant.whole_file(script, "file"),
        *remnant.skills(str(tmp_path)),
    ]
    assert len(found) == 6 and [each.what for each in found if not each.remove] == left


def random_value(chance, depth):
    if depth == 0:
        return chance.choice([1.5, None, True, "", '}],"\\', "Größe", [], {}])
    values = [random_value(chance, chance.randrange(depth)) for _ in range(chance.randint(1, 3))]
    return chance.choice([values, {f'"{number}:': value for number, value in enumerate(values)}])


def test_a_cut_in_json_takes_one_value_and_keeps_the_layout():
    chance = random.Random(1)
    for _ in range(500):
        whole = {"top": random_value(chance, 4)}
        indent = chance.choice([None, 2, "\t"])
        text = json.dumps(whole, indent=indent)
        route, parent = ["top"], whole
        while (child := parent[route[-1]]) and isinstance(child, (list, dict)) and chance.random() < 0.8:
            route.append(chance.choice(list(child) if isinstance(child, dict) else range(len(child))))
            parent = child
        del parent[route[-1]]
        assert json_text.without(text, route) == json.dumps(whole, indent=indent)


def test_a_cut_in_toml_takes_the_table_however_it_is_spelt():
    others = [
        "# [mcp_servers.cairn] it's off\n",
        '[a]\ntext = """\n[mcp_servers.cairn]\nb = "\\""""\n',
        "[b]\ntext = '''\n[mcp_servers.cairn]\n'''\n",
        '[[c]]\nrows = [\n["mcp_servers"], # ]\n]\n',
        '[mcp_servers.cairn-mem]\ncommand = "#["\n',
    ]
    spellings = [
        ("", '\n[mcp_servers.cairn]\nargs = [\n  "x",\n]\n\n[mcp_servers.cairn.env]\nA = "1"\n'),
        ("", "[ mcp_servers . \"cairn\" ] # old\ncommand = 'x'\n"),
        ("[mcp_servers]\n", 'cairn = { command = "x" }\n'),
        ("[mcp_servers]\n", 'cairn.command = "x"\n'),
    ]
    chance = random.Random(1)
    for _ in range(200):
        chance.shuffle(others)
        split = chance.randint(0, len(others))
        header, table = chance.choice(spellings)
        before, after = "".join(others[:split]) + header, "".join(others[split:])
        newline = chance.choice(["\n", "\r\n"])
        text = (before + table + after).replace("\n", newline)
        assert toml_text.without(text, "mcp_servers", "cairn") == (before + after).replace("\n", newline)
