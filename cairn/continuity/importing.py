"""Brings in sessions that Cairn's hooks did not see."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from cairn import project
from cairn.continuity import reading
from cairn.continuity.host import Host
from cairn.continuity.workspace import Workspace
from cairn.history import ingest
from cairn.history.ingest import Source
from cairn.history.store import History
from cairn.support import files
from cairn.support.text import well_formed


def past_sessions(workspace: Workspace, hosts: Iterable[Host]) -> list[Source]:
    """This project's transcripts, the newest first."""
    found = []
    for host in hosts:
        for path in host.transcripts():
            try:
                whose = host.introduction(path)
            except OSError:
                continue  # the host cleaned it up just now
            if whose and workspace.project.includes(whose[1]):
                worktree = project.of_session(whose[1]).worktree
                found.append(reading.source(workspace, path, well_formed(whose[0]), host.name, worktree))
    return sorted(found, key=lambda source: -files.modified(source.path))


def named_file(workspace: Workspace, path: str, hosts: Iterable[Host]) -> Source | None:
    """A file that the user names is read even if it was forgotten before, or began in another folder."""
    for host in hosts:
        if whose := host.introduction(path):
            source = reading.source(workspace, path, well_formed(whose[0]), host.name, workspace.project.worktree)
            source.skip = 0
            return source
    return None


def read_all(history: History, sources: list[Source], report: Callable[[int, int], None]) -> int:
    """Returns how many events were added. `report` gets the bytes done and the bytes in all."""
    total, done, added = sum(files.size_of(source.path) for source in sources), 0, 0

    def advance(count: int) -> None:
        nonlocal done
        report(done := done + count, total)

    for source in reversed(sources):
        after = done + files.size_of(source.path)
        added += ingest.read(history, source, None, advance)
        advance(after - done)
    return added
