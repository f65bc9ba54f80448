"""The ways to reach a model outside the session: another host's program, or an HTTP API."""

from __future__ import annotations

from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.core.session.workspace import Workspace
from cairn.extras.condense.writer import Caller, Writer


def find(
    workspace: Workspace, mode: str, endpoint: str, source_bytes: int, red: bool, caller: Caller | None = None
) -> Writer:
    """The imports are here so that `resume`, `log` and `config` do not wait for `http` and `ssl`."""
    if mode == "api":
        from cairn.extras.condense.writers import api

        return api.find(workspace, endpoint, source_bytes, red=red, caller=caller)
    if mode == "bridge":
        from cairn.extras.condense.writers import bridge

        return bridge.find(workspace, red=red)
    raise CairnError(
        tr("The sampling mode needs an MCP client that offers sampling. Neither Claude Code nor Codex does today.")
    )
