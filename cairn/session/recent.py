"""A project's last sessions, in one small file."""

from __future__ import annotations

import time

from cairn import paths
from cairn.project import Project
from cairn.session.state import lock
from cairn.support import fastjson, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

MAX_RECENT = 20


def of_project(project: Project) -> list[Json]:
    """The project's last sessions (`id`, `host`, `worktree`, `transcript`), the most recently active first."""
    found = _listed(project)
    return sorted(found, key=lambda seen: -max(seen["seen"], files.modified(seen["transcript"])))


def note(project: Project, session: str, host: str, transcript: str, *, cleared: bool = False) -> None:
    seen = {"id": session, "host": host, "worktree": project.worktree, "transcript": transcript, "seen": time.time()}
    with lock():
        others = [other for other in of_project(project) if other["id"] != session]
        _store_recent(project, [{**seen, "cleared": cleared}, *others][:MAX_RECENT])


def move(source: Project, target: Project) -> None:
    with lock():
        _store_recent(target, [*_listed(source), *_listed(target)][:MAX_RECENT])


def forget(project: Project, sessions: set[str]) -> None:
    with lock():
        _store_recent(project, [other for other in _listed(project) if other["id"] not in sessions])


def _listed(project: Project) -> list[Json]:
    return fastjson.objects_at(files.read_object(_recent_path(project)), "sessions")


def _store_recent(project: Project, sessions: list[Json]) -> None:
    files.write(_recent_path(project), fastjson.dumps({"sessions": sessions}))


def _recent_path(project: Project) -> str:
    return paths.RECENT_SESSIONS(project=project.id)
