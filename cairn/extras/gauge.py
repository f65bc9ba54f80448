"""How full a session's context is, read from outside its host."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from itertools import islice

from cairn.base import zone
from cairn.base.errors import CairnError
from cairn.base.i18n import age_of, tr
from cairn.base.plumbing import clock, files
from cairn.core.session.host import Host, Introduction
from cairn.core.session.workspace import Workspace

TICK = 1.0  # seconds between two looks of a live display
_LISTED = 20


class Gauge:
    """Follows the session that `pin` names, or else the project's newest. For a pin, earlier `hosts` come first."""

    def __init__(self, workspace: Workspace, hosts: Sequence[Host], pin: str = "") -> None:
        self._pin = pin
        self._project = workspace.project
        self._hosts = hosts
        self._window = workspace.settings["window"]
        self._belongs: dict[str, bool] = {}  # a live display looks again every second
        if pin and not self._pinned():
            raise CairnError(tr("No session matches {pin!r}. `cairn list` shows them.", pin=pin))

    def usage(self) -> zone.Usage:
        followed = self._pinned() if self._pin else self._newest_of_project()
        if followed:
            return self._usage_of(*followed)
        if len(self._hosts) == 1:
            return zone.Usage(model=tr("no {host} session in this project", host=self._hosts[0].title))
        return zone.Usage(model=tr("no session in this project"))

    def line(self) -> str:
        usage, followed = self.usage(), self._pinned() if self._pin else self._newest_of_project()
        quota = followed[0].quota(followed[1]) if followed else None
        warning = f" · ⏳ {quota.words(followed[0].stand_in)}" if followed and quota and quota.is_nearly_spent else ""
        return zone.line(usage.fraction, usage.model) + warning

    def listing(self) -> str:
        """The latest sessions of every project, one a line. The host is named only if there are several."""
        listed = list(islice(self._introduced(), _LISTED))
        has_several_hosts = len({host.name for host, _, _ in listed}) > 1
        rows = []
        for host, path, whose in listed:
            usage = self._usage_of(host, path)
            fill = zone.line(usage.fraction, usage.model, advise=False)
            row = f"{whose.session}  {age_of(files.modified(path)):<15}  {fill}  {whose.folder}"
            rows.append(f"{row}  {host.title}" if has_several_hosts else row)
        return "\n".join(rows) or tr("No session was found.")

    def _introduced(self) -> Iterator[tuple[Host, str, Introduction]]:
        for host, path in _newest_first(self._hosts):
            whose = _introduction(host, path)
            if whose and not whose.parent:
                yield host, path, whose

    def _newest_of_project(self) -> tuple[Host, str] | None:
        """A host with a status line shows the zone itself, so another's session of the same day comes first."""
        newest = next(self._of_project(self._hosts), None)
        if not newest or not newest[0].has_status_line:
            return newest
        other = next(self._of_project([host for host in self._hosts if not host.has_status_line]), None)
        if other and files.modified(newest[1]) - files.modified(other[1]) < clock.DAY:
            return other
        return newest

    def _of_project(self, hosts: Sequence[Host]) -> Iterator[tuple[Host, str]]:
        for host, path in _newest_first(hosts):
            if path not in self._belongs and (whose := _introduction(host, path)):
                self._belongs[path] = not whose.parent and self._project.includes(whose.folder, path)
            if self._belongs.get(path):
                yield host, path

    def _pinned(self) -> tuple[Host, str] | None:
        """The pin is a session's id, part of its path, or a file."""
        if self._pin.endswith(".jsonl") and os.path.isfile(self._pin):
            return next((host for host in self._hosts if _introduction(host, self._pin)), self._hosts[0]), self._pin
        fitting = (found for host in self._hosts for found in _newest_first([host]) if self._pin in found[1])
        return next(fitting, None)

    def _usage_of(self, host: Host, path: str) -> zone.Usage:
        whose = _introduction(host, path)
        return host.usage(whose.session if whose else "", path).capped(self._window)


def _newest_first(hosts: Sequence[Host]) -> list[tuple[Host, str]]:
    """By the last write, since an old session may have been resumed."""
    found = [(host, path) for host in hosts for path in host.live_transcripts()]
    return sorted(found, key=lambda each: (files.modified(each[1]), each[1]), reverse=True)


def _introduction(host: Host, path: str) -> Introduction | None:
    try:
        return host.introduction(path)
    except OSError:  # it has just been removed, or is another user's
        return None
