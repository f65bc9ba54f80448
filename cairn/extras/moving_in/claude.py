"""1.4 in Claude Code: from its installer, as a plugin, or wired by hand as its manual says."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Union

from cairn.base import paths
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.base.plumbing.jsondata import dig, load_object, objects_at, strings_in, text_at
from cairn.base.project import Project
from cairn.extras.moving_in import json_text, remnant
from cairn.extras.moving_in.remnant import OldLedger, Remnant
from cairn.hosts.claude import settings
from cairn.hosts.claude.transcript import folder
from cairn.hosts.claude.wiring import WIRING
from cairn.hosts.wiring import MARKETPLACE, PLUGIN

Route = tuple[Union[str, int], ...]

_SCRIPT = r"cairn-(?:statusline|session-start|precompact)"
_MENTION = re.compile(rf"{_SCRIPT}\.js")
_NODE = r"[^\s;&|]*node(?:\.exe)? (?:--\S+ )*"
_FOLDER = r"\"[^\"]*|'[^']*|[^\s;&|]*"
# The script and nothing else. A longer command is partly the user's own.
_COMMAND = re.compile(rf"(?:\w+=\S+ )*(?:{_NODE})?(?:{_FOLDER}){_SCRIPT}\.js[\"']?|{_SCRIPT}")
_SETTINGS_FILES = ("settings.json", "settings.local.json")


def remnants(project: Project) -> Iterator[Remnant]:
    for root in (folder(), os.path.join(project.worktree, ".claude")):
        for name in _SETTINGS_FILES:
            yield from _commands(os.path.join(root, name))
        yield from remnant.skills(os.path.join(root, "skills"))
    if _COMMAND.fullmatch(settings.wrapped_command()):
        changes = (paths.STATUS_LINE_SCRIPT(), paths.SETTINGS_BEFORE(name="claude"), settings.path())
        yield Remnant(paths.STATUS_LINE_SCRIPT(), tr("status line"), settings.drop_wrapped_command, changes)
    user_folder = os.environ.get("CLAUDE_CONFIG_DIR") or paths.user_home()
    yield from _servers(os.path.join(user_folder, ".claude.json"), project)
    yield from _servers(os.path.join(project.worktree, ".mcp.json"), project)
    yield from _plugin()


def _commands(path: str) -> Iterator[Remnant]:
    yield from remnant.in_text(path, tr("status line"), partial(_cut, _status_line))
    yield from remnant.in_text(path, tr("hooks"), partial(_cut, _hooks))
    rest = _parsed(_cut(_hooks, _cut(_status_line, files.read_exact(path))))
    if any(map(_MENTION.search, strings_in([rest.get("statusLine"), rest.get("hooks")]))):
        yield Remnant(path, tr("a command of your own that runs one of its scripts"), None)


def _status_line(content: dict[str, Any]) -> Iterator[Route]:
    if _is_old_command(content.get("statusLine")):
        yield ("statusLine",)


def _hooks(content: dict[str, Any]) -> Iterator[Route]:
    """Where a hook is alone in its group, event or table, the route leads to that."""
    events = _object_at(content, "hooks")
    for event, groups in events.items():
        for group_number, group in _numbered(groups):
            hooks = dig(group, "hooks")
            for hook_number, hook in _numbered(hooks):
                if not _is_old_command(hook):
                    continue
                if len(hooks) > 1:
                    yield ("hooks", event, group_number, "hooks", hook_number)
                elif len(groups) > 1:
                    yield ("hooks", event, group_number)
                elif len(events) > 1:
                    yield ("hooks", event)
                else:
                    yield ("hooks",)


def _is_old_command(entry: object) -> bool:
    return bool(_COMMAND.fullmatch(text_at(entry, "command").strip()))


def _servers(path: str, project: Project) -> Iterator[Remnant]:
    content = _parsed(files.read_exact(path))
    ledgers = []
    for route in _registrations(content):
        keys = [str(key) for key in route]
        is_another_projects = keys[0] == "projects" and not project.includes(keys[1])
        ledgers.append(OldLedger(text_at(content, *keys, "env", "CAIRN_DB"), is_another_projects))
    yield from remnant.in_text(path, tr("MCP server"), partial(_cut, _registrations), ledgers)


def _registrations(content: dict[str, Any]) -> Iterator[Route]:
    scopes = [(), *(("projects", name) for name in _object_at(content, "projects"))]
    for scope in scopes:
        route = (*scope, "mcpServers", "cairn")
        server = dig(content, *route)
        if remnant.is_old_server(text_at(server, "command"), list(strings_in(dig(server, "args")))):
            yield route


def _plugin() -> Iterator[Remnant]:
    known = os.path.join(folder(), "plugins", "known_marketplaces.json")
    installed = os.path.join(folder(), "plugins", "installed_plugins.json")
    copies = objects_at(files.read_object(installed), "plugins", PLUGIN)
    source = text_at(files.read_object(known), MARKETPLACE, "installLocation")
    if not any(map(remnant.is_old_plugin, [source, *(text_at(copy, "installPath") for copy in copies)])):
        return
    changes = [known, installed, settings.path()]
    for copy in copies:
        if project := text_at(copy, "projectPath"):
            changes += [os.path.join(project, ".claude", name) for name in _SETTINGS_FILES]
    remove = _remove_marketplace if WIRING.path else None
    yield Remnant(os.path.dirname(known), tr("plugin and marketplace"), remove, tuple(changes))


def _remove_marketplace() -> None:
    """Claude Code uninstalls the plugin with it, in every scope."""
    settings.remember()  # before the host rewrites the file in its own layout
    WIRING.run("plugin", "marketplace", "remove", MARKETPLACE)


def _cut(find: Callable[[dict[str, Any]], Iterator[Route]], text: str) -> str:
    """One at a time, as each cut shifts the routes of the others."""
    while route := next(find(_parsed(text)), None):
        text = json_text.without(text, route)
    return text


def _parsed(text: str) -> dict[str, Any]:
    """A file that does not parse wires nothing in."""
    return load_object(text.encode("utf-8", "surrogateescape"))


def _object_at(value: object, *keys: str) -> dict[str, Any]:
    found = dig(value, *keys)
    return found if isinstance(found, dict) else {}


def _numbered(value: object) -> list[tuple[int, Any]]:
    return list(enumerate(value)) if isinstance(value, list) else []
