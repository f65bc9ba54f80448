"""How full a Codex session's context is, read from outside: Codex has no status line that Cairn could write to."""

from __future__ import annotations

import os

from cairn import zone
from cairn.errors import CairnError
from cairn.hosts.codex import discovery, rollout
from cairn.hosts.codex.adapter import HOST
from cairn.i18n import age_of, tr
from cairn.session.workspace import Workspace
from cairn.support import files
from cairn.support.fastjson import text_at

TICK = 1.0  # seconds between two looks of a live display
VARIABLES = ("CAIRN_CODEX_SESSIONS", HOST.home_variable)  # these say where the sessions are
_LISTED = 20


class Gauge:
    """Follows the session that `pin` names, or else the project's newest."""

    def __init__(self, workspace: Workspace, pin: str = "") -> None:
        self.pin = pin or os.environ.get("CAIRN_CODEX_SESSION", "")
        self._finder = discovery.Finder(workspace.project)
        self._window = workspace.settings["window"]
        if self.pin and not discovery.matching(self.pin):
            raise CairnError(
                tr(
                    "No session in {folder} matches {pin!r}. `cairn list` shows them.",
                    folder=discovery.folder(),
                    pin=self.pin,
                )
            )

    def usage(self) -> zone.Usage:
        path = self._followed()
        if not path:
            return zone.Usage(model=tr("no Codex session in this project"))
        return self._usage_of(path)

    def line(self) -> str:
        usage = self.usage()
        return zone.line(usage.fraction, usage.model)

    def listing(self) -> str:
        """The latest sessions of every project, one a line."""
        rows = []
        for path in discovery.newest_first():
            meta = rollout.header(path)
            if rollout.is_subagent(meta):
                continue
            name = text_at(meta, "id") or os.path.basename(path)
            usage = self._usage_of(path)
            fill = zone.line(usage.fraction, usage.model, advise=False)
            rows.append(f"{name}  {age_of(files.modified(path)):<15}  {fill}  {text_at(meta, 'cwd')}")
            if len(rows) == _LISTED:
                break
        return "\n".join(rows) or tr("There is no Codex session in {folder}.", folder=discovery.folder())

    def _followed(self) -> str:
        if self.pin:
            return next(iter(discovery.matching(self.pin)), "")
        return next(self._finder.of_project(), "")

    def _usage_of(self, path: str) -> zone.Usage:
        session = text_at(rollout.header(path), "id")
        return HOST.usage(session, path).capped(self._window)
