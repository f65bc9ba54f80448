"""A project's last sessions, in one small file."""

from __future__ import annotations

import time

from cairn.base import paths
from cairn.base.plumbing import files, jsondata
from cairn.base.plumbing.records import record
from cairn.base.project import Project
from cairn.core.session.state import lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

MAX_RECENT = 20


@record
class RecentSession:
    id: str
    host: str
    worktree: str
    transcript: str
    seen: float  # when a hook last noted it

    def last_active(self) -> float:
        return max(self.seen, files.modified(self.transcript))

    def as_json(self) -> Json:
        return dict(vars(self))


def of_project(project: Project) -> list[RecentSession]:
    """The most recently active first."""
    return sorted(_listed(project), key=RecentSession.last_active, reverse=True)


def note(project: Project, session: str, host: str, transcript: str) -> None:
    latest = RecentSession(session, host, project.worktree, transcript, time.time())
    with lock():
        others = [other for other in of_project(project) if other.id != session]
        _store_recent(project, [latest, *others][:MAX_RECENT])


def move(source: Project, target: Project) -> None:
    with lock():
        _store_recent(target, [*_listed(source), *_listed(target)][:MAX_RECENT])


def forget(project: Project, sessions: set[str]) -> None:
    with lock():
        _store_recent(project, [other for other in _listed(project) if other.id not in sessions])


def _listed(project: Project) -> list[RecentSession]:
    stored = files.read_object(_recent_path(project))
    return [RecentSession(**fields) for fields in jsondata.objects_at(stored, "sessions")]


def _store_recent(project: Project, sessions: list[RecentSession]) -> None:
    files.write(_recent_path(project), jsondata.dumps({"sessions": [session.as_json() for session in sessions]}))


def _recent_path(project: Project) -> str:
    return paths.RECENT_SESSIONS(project=project.id)
