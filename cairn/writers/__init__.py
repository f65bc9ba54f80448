"""The ways to reach a model outside the session: another host's program, or an HTTP API."""

from __future__ import annotations

from cairn.condense.writer import Writer
from cairn.errors import CairnError
from cairn.hosts import bridge
from cairn.i18n import tr
from cairn.session.workspace import Workspace
from cairn.writers import api


def find(workspace: Workspace, mode: str, endpoint: str, source_bytes: int, red: bool) -> Writer:
    if mode == "api":
        return api.find(workspace, endpoint, source_bytes, red=red)
    if mode == "bridge":
        return bridge.find(workspace, red=red)
    raise CairnError(
        tr("The sampling mode needs an MCP client that offers sampling. Neither Claude Code nor Codex does today.")
    )
