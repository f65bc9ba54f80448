"""Brings in sessions that Cairn's hooks did not see."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from cairn.base import paths, project
from cairn.base.errors import CairnError, StoreError
from cairn.base.plumbing import files
from cairn.base.plumbing.text import well_formed
from cairn.core.session import earlier, history_sync, outbox, recent, withheld
from cairn.core.session.host import Host, Introduction
from cairn.core.session.state import Session
from cairn.core.session.withheld_records import WithheldRecords
from cairn.core.session.workspace import Workspace
from cairn.core.tasks.on_branch import BranchTasks
from cairn.stores.history import ingest
from cairn.stores.history.source import Source
from cairn.stores.history.store import History

LOCK_PATIENCE = 300  # seconds, for a reading in the background to end


@dataclass
class Survey:
    """The transcripts that there are to read, and those that cannot be."""

    sources: list[Source] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)  # the reason, by path
    gone_folders: dict[str, list[str]] = field(default_factory=dict)  # the sessions that began in each
    orphans: list[str] = field(default_factory=list)  # of subagents whose session's transcript is gone

    @property
    def sessions(self) -> list[Source]:
        """Without the subagents', the newest first."""
        own = [source for source in self.sources if not source.parent]
        return sorted(own, key=lambda source: -files.modified(source.path))


@dataclass
class Imported:
    added: int = 0  # events
    malformed: dict[str, int] = field(default_factory=dict)  # lines, by path


def survey_hosts(workspace: Workspace, hosts: Iterable[Host]) -> Survey:
    """This project's transcripts, wherever the hosts keep them."""
    survey = Survey()
    for host in hosts:
        for path in filter(os.path.isfile, host.transcripts()):
            whose = _introduction(host, path, survey)
            if whose and workspace.project.includes(whose.folder, path):
                worktree = project.of_session(whose.folder).worktree
                survey.sources += _with_subagents(workspace, host, path, whose, worktree)
            elif whose and whose.folder and not whose.parent and not os.path.isdir(whose.folder):
                survey.gone_folders.setdefault(whose.folder, []).append(path)
    return survey


def add_named_file(workspace: Workspace, path: str, hosts: Iterable[Host], survey: Survey) -> bool:
    """False if it is no host's transcript. It may have begun in any folder."""
    for host in hosts:
        if whose := _introduction(host, path, survey):
            survey.sources += _with_subagents(workspace, host, path, whose, workspace.project.worktree)
            return True
    return path in survey.unreadable


def admit_what_was_asked_for(workspace: Workspace, survey: Survey, *, by_name: bool) -> None:
    """An import reads what was pruned or unrecorded, and of a file that the user names what was erased too."""
    for source in survey.sources:
        source.restores_pruned = True
        if by_name:
            source.skip = withheld.of_transcript(workspace.project, source.path).off
            host = workspace.host_named(source.host)
            source.withheld_among = WithheldRecords(workspace.project, host, source.path, restores=True).among
    # What a subagent did is part of its session, so it stays out if any of that session does.
    is_whole = {source.session: not (source.skip if by_name else source.withheld) for source in survey.sessions}
    for source in survey.sources:
        if source.parent and source.parent not in is_whole and not by_name:
            survey.orphans.append(source.path)
    survey.sources = [source for source in survey.sources if not source.parent or is_whole.get(source.parent, by_name)]


def read_all(history: History, survey: Survey, report: Callable[[int, int], None]) -> Imported:
    """The oldest first. `report` gets the bytes done and the bytes in all."""
    sources = sorted({s.path: s for s in survey.sources}.values(), key=lambda source: files.modified(source.path))
    total = sum(files.size_of(source.path) for source in sources)
    imported = Imported()
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        report(min(done, total), total)

    for source in sources:
        after = done + files.size_of(source.path)
        try:
            outcome = ingest.read(history, source, None, advance)
        except StoreError:
            raise
        except (CairnError, OSError) as error:
            survey.unreadable[source.path] = _reason(error)
        else:
            imported.added += outcome.added
            if outcome.malformed:
                imported.malformed[source.path] = outcome.malformed
        advance(after - done)
    return imported


def read_earlier(workspace: Workspace, hosts: Iterable[Host]) -> None:
    """In the background, after a project's first start. Unasked, it leaves out every session with a withheld part."""
    with files.Lock(paths.IMPORT_LOCK(), LOCK_PATIENCE):
        noted = earlier.noted(workspace)
        survey, history = survey_hosts(workspace, hosts), workspace.readable_history
        known = {each.id for each in recent.of_project(workspace.project)}  # the hooks read these
        unread = {
            source.session
            for source in survey.sessions
            if not (source.withheld or source.session in known)
            and ("untold" in noted or not (history and history.at_path(source.path)))
        }
        survey.sources = [source for source in survey.sources if (source.parent or source.session) in unread]
        if unread and "untold" not in noted:
            earlier.note(workspace, untold=len(unread))
            outbox.post(Session(str(noted.get("session")) if noted.get("is_watched") else ""), (outbox.EARLIER, ""))
        if unread and workspace.history:
            read_all(workspace.history, survey, lambda done, total: None)
            BranchTasks(workspace).adopt_history()
        earlier.note(workspace, is_done=True)


def _introduction(host: Host, path: str, survey: Survey) -> Introduction | None:
    try:
        return host.introduction(path)
    except (CairnError, OSError) as error:
        survey.unreadable[path] = _reason(error)
        return None


def _with_subagents(workspace: Workspace, host: Host, path: str, whose: Introduction, worktree: str) -> list[Source]:
    source = history_sync.source(workspace, path, well_formed(whose.session), host.name, worktree)
    source.parent = well_formed(whose.parent)
    source.is_past = not Session(source.session).is_known
    return [source, *history_sync.of_subagents(workspace, source)]


def _reason(error: Exception) -> str:
    return error.strerror if isinstance(error, OSError) and error.strerror else str(error)
