"""Writes what is derived from the code: the manifests' version and variables, and docs/reference.md.

Run it from the repository root with `python3 -m scripts.generate`. A test fails when a file is out of date.
"""

import json
from pathlib import Path

from cairn import __version__, hosts
from cairn.base import config
from cairn.cli.commands import COMMANDS, COMMON, GROUPS, HIDDEN
from cairn.cli.dispatch import parser_of
from cairn.core.hooks.dispatch import EVENTS
from cairn.mcp.catalogue import TOOLS, accepted

ROOT = Path(__file__).resolve().parent.parent


def manifest_path(host):
    return ROOT / host.manifest


def manifest(host):
    content = json.loads(manifest_path(host).read_text("utf-8"))
    content["version"] = __version__
    if host.filters_server_environment:
        content["mcpServers"]["cairn"]["env_vars"] = server_variables()
    return json.dumps(content, indent=2) + "\n"


def server_variables():
    ours = [name for name in config.VARIABLES if "<" not in name]
    ours += [setting.variable for setting in config.SETTINGS.values() if setting.variable]
    return sorted(ours) + [host.home_variable for host in hosts.every()]


def table(header, rows):
    cells = [[cell.replace("|", "\\|") for cell in row] for row in [header, ["---"] * len(header), *rows]]
    return "\n".join("| " + " | ".join(row) + " |" for row in cells)


def described(flag, details):
    return f"- `{details.get('metavar', flag) if flag[0] != '-' else flag}`: {details['help']}"


def command(name):
    usage = " ".join(parser_of(name).format_usage().replace(" [-h]", "").split()[1:])
    rows = [described(*each) for each in COMMANDS[name].arguments if each not in COMMON and each[1]["help"] != HIDDEN]
    return "\n\n".join(filter(None, [f"### {name}", f"`{usage}`", COMMANDS[name].summary, "\n".join(rows)]))


def fields(schema):
    def described(name, spec):
        inner = spec.get("items", spec)
        kind = " or ".join(spec["type"]) if isinstance(spec["type"], list) else spec["type"]
        kind = ", ".join(spec["enum"]) if "enum" in spec else kind
        return f"`{name}` ({kind}{' of ' + ', '.join(inner['properties']) if 'properties' in inner else ''})"

    return ", ".join(described(name, spec) for name, spec in schema["properties"].items()) or "nothing"


def tool(name):
    takes, returns = accepted(name), TOOLS[name]["outputSchema"]
    required = f" Required: {', '.join(f'`{key}`' for key in takes['required'])}." if "required" in takes else ""
    details = f"- Takes {fields(takes)}.{required}\n- Returns {fields(returns)}."
    return f"### {name} (tool)\n\n{TOOLS[name]['description']}\n\n{details}"


def reference():
    def default(value):
        return "unset" if value in (None, []) else f"`{json.dumps(value).strip(chr(34))}`"

    settings = [
        [f"`{k}`", s.variable and f"`{s.variable}`", default(s.default), s.meaning] for k, s in config.SETTINGS.items()
    ]
    blocks = [
        "# Reference",
        "<!-- Made from the code by scripts/generate.py. -->",
        "## Commands",
        "A command acts on the project of the working folder. It exits 0, or 1 with the cause and remedy, or 2 for "
        "wrong usage. `hook` and `statusline` always exit 0. The hook events are "
        + ", ".join(f"`{event}`" for event in EVENTS)
        + ". [File formats](formats.md) has the JSON that commands print. Several commands take these:",
        "\n".join(described(*each) for each in COMMON),
        *(command(name) for names in GROUPS.values() for name in names),
        "## MCP tools",
        "A tool acts on the calling session's project. A paged result has `nextCursor`: pass it back as `cursor`. "
        "`condense` is listed only when a mode is enabled (in Codex, for any project).",
        *map(tool, TOOLS),
        "## Settings",
        "A variable overrides the project's value, which overrides `config.json` in `CAIRN_HOME`. Prefer settings to "
        "variables with Codex, whose daemon keeps the environment of its first start.",
        table(["Setting", "Variable", "Default", "Meaning"], settings),
        "## Other variables",
        table(["Variable", "Meaning"], [[f"`{name}`", meaning] for name, meaning in config.VARIABLES.items()]),
    ]
    return "\n\n".join(blocks) + "\n"


def files():
    made = {manifest_path(host): manifest(host) for host in hosts.every()}
    return {**made, ROOT / "docs" / "reference.md": reference()}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_bytes(text.encode())
