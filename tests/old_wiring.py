"""What Cairn 1.4 leaves on a machine, with made-up scripts in the places of its own."""

import json

SKILLS = ("cairn", "cairn-handoff", "cairn-resume", "cairn-help")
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


def skills(folder):
    for name in SKILLS:
        put(folder / name / "SKILL.md", f"---\nname: {name}\ndescription: {MARK}\n---\nCall `decision_log`.\n")


def in_codex(home, root):
    table = f'[mcp_servers.cairn]\ncommand = "node"\nargs = ["{root}/dist/server.js"]\nstartup_timeout_sec = 30\n'
    append(home / ".codex" / "config.toml", table)
    append(home / ".codex" / "AGENTS.md", f"<!-- cairn:begin -->\n{MARK}: call `decision_log`.\n<!-- cairn:end -->\n")
    skills(home / ".agents" / "skills")


def in_shell(home, root):
    function = f'cairn() {{\n  WATCH="{root}/dist/bin/cairn-codex-watch.js"\n  echo {MARK}\n}}\n'
    script = put(home / ".config" / "cairn" / "cairn.sh", function)
    append(home / ".bashrc", f'# >>> cairn >>>\n[ -f "{script}" ] && . "{script}"\n# <<< cairn <<<\n')
