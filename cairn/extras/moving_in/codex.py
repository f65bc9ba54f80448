"""1.4 in Codex. Its installer adds no plugin there, but Codex accepts the one made for Claude Code."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from cairn.base import paths
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.base.project import Project
from cairn.extras.moving_in import remnant, toml_text
from cairn.extras.moving_in.marked_block import MarkedBlock
from cairn.extras.moving_in.remnant import OldLedger, Remnant
from cairn.hosts.codex import settings
from cairn.hosts.codex.wiring import WIRING
from cairn.hosts.wiring import MARKETPLACE, PLUGIN

_SERVER = ("mcp_servers", "cairn")
_INSTRUCTIONS = MarkedBlock(
    begin="<!-- cairn:begin -->", end="<!-- cairn:end -->", holding="decision_log", what_stays=lambda before, inside: ""
)


def remnants(project: Project) -> Iterator[Remnant]:
    for root in (settings.folder(), os.path.join(project.worktree, ".codex")):
        yield from _server(os.path.join(root, "config.toml"))
    yield from _INSTRUCTIONS.remnants(os.path.join(settings.folder(), "AGENTS.md"), tr("instructions"))
    for root in (paths.user_home(), project.worktree):
        yield from remnant.skills(os.path.join(root, ".agents", "skills"))
    yield from _plugin()


def _server(path: str) -> Iterator[Remnant]:
    table = toml_text.table(files.read_exact(path), *_SERVER)
    if remnant.is_old_server(toml_text.string_named("command", table), toml_text.strings_named("args", table)):
        ledgers = [OldLedger(toml_text.string_named("CAIRN_DB", table))]
        yield from remnant.in_text(path, tr("MCP server"), lambda text: toml_text.without(text, *_SERVER), ledgers)


def _plugin() -> Iterator[Remnant]:
    marketplace = toml_text.table(files.read_exact(settings.path()), "marketplaces", MARKETPLACE)
    copies = Path(settings.folder(), "plugins", "cache", MARKETPLACE).glob("cairn/*")
    folders = [toml_text.string_named("source", marketplace), *map(str, copies)]
    if marketplace and any(map(remnant.is_old_plugin, folders)):
        remove = _remove_plugin if WIRING.path else None
        yield Remnant(settings.path(), tr("plugin and marketplace"), remove, (os.path.realpath(settings.path()),))


def _remove_plugin() -> None:
    WIRING.run("plugin", "remove", PLUGIN)
    WIRING.run("plugin", "marketplace", "remove", MARKETPLACE)
