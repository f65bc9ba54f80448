"""A project's last sessions, in one small file."""

from __future__ import annotations

import time

from cairn import paths
from cairn.project import Project
from cairn.session.state import lock
from cairn.support import fastjson, files
from cairn.support.records import record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

MAX_RECENT = 20


@record
class RecentSession:
    id: str
    host: str
    worktree: str
    transcript: str
    seen: float  # when a hook last noted it
    cleared: bool = False  # whether it ended by /clear

    def last_active(self) -> float:
        return max(self.seen, files.modified(self.transcript))

    def as_json(self) -> Json:
        return dict(vars(self))


def of_project(project: Project) -> list[RecentSession]:
    """The most recently active first."""
    return sorted(_listed(project), key=RecentSession.last_active, reverse=True)


def note(project: Project, session: str, host: str, transcript: str, *, cleared: bool = False) -> None:
    latest = RecentSession(session, host, project.worktree, transcript, time.time(), cleared)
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
    return [RecentSession(**fields) for fields in fastjson.objects_at(stored, "sessions")]


def _store_recent(project: Project, sessions: list[RecentSession]) -> None:
    files.write(_recent_path(project), fastjson.dumps({"sessions": [session.as_json() for session in sessions]}))


def _recent_path(project: Project) -> str:
    return paths.RECENT_SESSIONS(project=project.id)
