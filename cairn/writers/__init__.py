"""The ways to reach a model outside the session: another host's program, or an HTTP API."""

from __future__ import annotations

from cairn.condense.writer import Caller, Writer
from cairn.errors import CairnError
from cairn.i18n import tr
from cairn.session.workspace import Workspace


def find(
    workspace: Workspace, mode: str, endpoint: str, source_bytes: int, red: bool, caller: Caller | None = None
) -> Writer:
    """The imports are here so that `resume`, `log` and `config` do not wait for `http` and `ssl`."""
    if mode == "api":
        from cairn.writers import api

        return api.find(workspace, endpoint, source_bytes, red=red, caller=caller)
    if mode == "bridge":
        from cairn.hosts import bridge

        return bridge.find(workspace, red=red)
    raise CairnError(
        tr("The sampling mode needs an MCP client that offers sampling. Neither Claude Code nor Codex does today.")
    )
