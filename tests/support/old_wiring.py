"""What Cairn 1.4 leaves on a machine, with made-up scripts in the places of its own."""

import json

# The words by which each skill is known, in its earlier and its later description.
SKILLS = {
    "cairn": ("hand off a 7-bucket brief before context degrades", "Use Cairn only on an explicit user request"),
    "cairn-handoff": ("Author a 7-bucket handoff brief", "Save a 7-bucket brief through Cairn"),
    "cairn-resume": ("Re-inject prior state from the Cairn ledger", "Restore Cairn context only when"),
    "cairn-help": ("reference table of Cairn's trigger phrases", "Explain Cairn commands only when"),
}
MARK = "SAID-BY-THE-OLD-ONE"


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def append(path, text):
    before = path.read_bytes().decode() + "\n" if path.exists() else ""
    put(path, before + text)


def checkout(home):
    root = home / "old cairn"
    for script in ("server", "bin/cairn-session-start", "bin/cairn-codex-watch"):
        put(root / "dist" / f"{script}.js", f'console.log("{MARK}")')
    server = {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/dist/server.js"]}
    plugin = {"name": "cairn", "version": "1.4.0", "mcpServers": {"cairn": server}}
    marketplace = {"name": "cairn", "owner": {"name": "Test"}, "plugins": [{"name": "cairn", "source": "./"}]}
    put(root / ".claude-plugin" / "plugin.json", json.dumps(plugin))
    put(root / ".claude-plugin" / "marketplace.json", json.dumps(marketplace))
    skills(root / "skills")
    return root


def command(root, script):
    return {"type": "command", "command": f'node --disable-warning=ExperimentalWarning "{root}/dist/bin/{script}.js"'}


def claude_settings(root):
    start = {"hooks": [command(root, "cairn-session-start")], "matcher": "startup|resume|compact"}
    hooks = {"SessionStart": [start], "PreCompact": [{"hooks": [command(root, "cairn-precompact")]}]}
    return {"statusLine": command(root, "cairn-statusline"), "hooks": hooks}


def skills(folder, wording=0):
    for name, words in SKILLS.items():
        put(folder / name / "SKILL.md", f"---\nname: {name}\ndescription: {words[wording]}, {MARK}\n---\nDo it.\n")


def block(lines):
    return f"# >>> cairn >>>\n{lines}# <<< cairn <<<\n"


def source_line(script):
    return f'[ -f "{script}" ] && . "{script}"\n'


def in_codex(home, root):
    table = f'[mcp_servers.cairn]\ncommand = "node"\nargs = ["{root}/dist/server.js"]\nstartup_timeout_sec = 30\n'
    append(home / ".codex" / "config.toml", table)
    append(home / ".codex" / "AGENTS.md", f"<!-- cairn:begin -->\n{MARK}: call `decision_log`.\n<!-- cairn:end -->\n")
    skills(home / ".agents" / "skills")


def in_shell(home, root):
    function = f'cairn() {{\n  WATCH="{root}/dist/bin/cairn-codex-watch.js"\n  echo {MARK}\n}}\n'
    script = put(home / ".config" / "cairn" / "cairn.sh", function)
    append(home / ".bashrc", block(source_line(script)))
