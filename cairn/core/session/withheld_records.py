"""Keeps withheld records out of the history when a fork has copied them, or their host writes them again.

A mark is a place in one file. So the fingerprints of the records before it are listed beside it, with no text.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress

from cairn.base import paths
from cairn.base.errors import CairnError
from cairn.base.plumbing import files, jsondata
from cairn.base.plumbing.jsondata import strings_in, text_at
from cairn.core.session import withheld
from cairn.stores.history import copies, lines
from cairn.stores.history.batch import fingerprint_of
from cairn.stores.history.source import name_digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json
    from cairn.base.project import Project
    from cairn.core.session.host import Host
    from cairn.core.session.workspace import Workspace

_GRACE = 0.5  # seconds past a hook's deadline in which lists are still brought up to date


class WithheldRecords:
    """For reading the transcript at `path`. If the user `restores` it, what was erased from it is read again."""

    def __init__(
        self,
        project: Project,
        host: Host,
        path: str,
        reasons: tuple[str, ...] = ("erased", "off"),
        *,
        restores: bool = False,
    ) -> None:
        self._project = project
        self._host = host
        self._path = path
        self._reasons = reasons
        self._restores = restores
        self._paths: dict[str, str] | None = None

    def among(self, fingerprints: set[str], afresh: bool, deadline: float | None) -> set[str] | None:
        """None if the deadline came first. A fork's copies are at its start, so only then need all lists be fresh."""
        found: dict[str, set[str]] = {reason: set() for reason in self._reasons}
        own_name, restored = name_digest(self._path), set()
        for name in withheld.marked(self._project) | self._listed():
            listed = self._read(name)
            if (afresh or name == own_name) and _is_outdated(listed, withheld.stamp(self._project, name)):
                if deadline is not None and time.monotonic() > deadline + _GRACE:
                    return None
                listed = self.update(name)
            if name == own_name and self._restores:
                restored = set(strings_in(listed.get("erased")))
            if name != own_name or self._host.reader({}).REWRITES:
                for reason, each in found.items():
                    each.update(fingerprints.intersection(listed.get(reason, ())))
        found["erased"] -= restored
        return set().union(*found.values())

    def update(self, name: str, *, with_inherited: bool = False) -> Json:
        """What was listed stays so, even if the host has shortened or deleted the file.

        What a fork has inherited is not listed unless asked for: the marks on its parent decide about that.
        """
        listed = {**self._read(name), "stamp": withheld.stamp(self._project, name), "growing": "", "size": 0}
        if path := self._path_of(name):
            size = files.size_of(path)
            try:
                marks = withheld.of_transcript(self._project, path)
                ends = {"erased": marks.erased, "off": marks.off, "unrecorded": marks.unrecorded}
                offsets = self._offsets(path, max(ends.values()), with_inherited)
            except CairnError:
                return listed  # it cannot be unpacked
            for reason, end in ends.items():
                before = {fingerprint for fingerprint, offset in offsets.items() if offset < end}
                listed[reason] = sorted(before.union(listed.get(reason, ())))
            if marks.off == withheld.WHOLE_FILE:
                listed.update(growing=path, size=size)
        with suppress(OSError):  # as in a sandbox; the list is then made again next time
            files.write(self._list_path(name), jsondata.dumps(listed))
        return listed

    def add_erased(self, name: str, fingerprints: set[str]) -> None:
        listed = self._read(name)
        listed["erased"] = sorted(fingerprints.union(listed.get("erased", ())))
        files.write(self._list_path(name), jsondata.dumps(listed), durable=True)

    def _offsets(self, path: str, end: int, with_inherited: bool) -> dict[str, int]:
        """Where each record first stands, by its fingerprint."""
        found: dict[str, int] = {}
        reader = self._host.reader({})
        with lines.opened(path) as file:
            for offset, _, line in lines.between(file, 0, end):
                if not reader.skips(line) and (record := jsondata.load_object(line)):
                    reader.events(record)
                    found.setdefault(fingerprint_of(reader, record), offset)
                    if not with_inherited and reader.is_inherited(record):
                        found.clear()
        found.pop("", None)
        return found

    def _path_of(self, name: str) -> str:
        if name == name_digest(self._path):
            return self._path
        if self._paths is None:
            self._paths = {name_digest(path): path for path in filter(os.path.isfile, self._host.transcripts())}
        return self._paths.get(name, "")

    def _listed(self) -> set[str]:
        lists = paths.WITHHELD_RECORDS.existing(project=self._project.id)
        return {os.path.basename(path).partition("-")[0] for path in lists}

    def _read(self, name: str) -> Json:
        return files.read_object(self._list_path(name))

    def _list_path(self, name: str) -> str:
        """A mark does not say which host's file it is on, so each host keeps a list, which may be empty."""
        return paths.WITHHELD_RECORDS(project=self._project.id, key=name, name=self._host.name)


def forget(workspace: Workspace, hosts: list[Host], transcripts: set[str], session: str) -> None:
    """Lists the records of the files that were just marked as erased, and erases a session's from its forks.

    Without a session the whole project is meant. Where a file is gone, the history says which records it had.
    """
    history, project = workspace.stored_history, workspace.project
    erased: set[str] = set()
    for path in transcripts:
        with suppress(CairnError):  # it cannot be unpacked
            if host := next((host for host in hosts if host.introduction(path)), None):
                listed = WithheldRecords(project, host, path).update(name_digest(path), with_inherited=not session)
                erased.update(listed.get("erased", ()))
    for stored in history.transcripts():
        if session in ("", stored.session, stored.parent) and stored.path not in transcripts:
            records = WithheldRecords(project, workspace.host_named(stored.host), "")
            own = copies.originals_in(history.database, stored.id)
            records.add_erased(name_digest(stored.path or stored.session), own)
            erased |= own
    if session and history.exists:
        history.erase_copies(session, erased)


def _is_outdated(listed: Json, stamp: int) -> bool:
    """While Cairn is off in a session, its mark covers all that is added to its file."""
    growing = text_at(listed, "growing")
    return listed.get("stamp") != stamp or (bool(growing) and files.size_of(growing) != listed.get("size"))
