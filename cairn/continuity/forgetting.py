"""Erases a session or a project from every store under CAIRN_HOME."""

from __future__ import annotations

import os
from collections.abc import Iterable

from cairn import config
from cairn.continuity import importing, pending, reading, sessions
from cairn.continuity.host import Host
from cairn.continuity.workspace import Workspace
from cairn.errors import CairnError
from cairn.i18n import tr
from cairn.ledger import erasing
from cairn.support import fastjson, files


def session_named(workspace: Workspace, hosts: Iterable[Host], name: str) -> str:
    """`name` is an id, or a unique prefix of one."""
    unread = {source.session for source in importing.survey_hosts(workspace, hosts).sources}
    fitting = sorted(known for known in _known_sessions(workspace) | unread if known.startswith(name))
    if name in fitting or len(fitting) == 1:
        return name if name in fitting else fitting[0]
    if fitting:
        raise CairnError(tr("{id} fits several ids: {ids}.", id=name, ids=", ".join(fitting[:10])))
    raise CairnError(tr("This project has no session {id!r}.", id=name))


def forget(workspace: Workspace, hosts: Iterable[Host], session: str = "") -> list[str]:
    """Without a session, the whole project. Returns the damaged copies that may still hold some of it."""
    history, project = workspace.stored_history, workspace.project
    erased = {session} if session else _known_sessions(workspace)
    paths = [t.path for t in history.transcripts() if session in ("", t.session, t.parent)]
    paths += [seen["transcript"] for seen in sessions.recent(project) if session in ("", seen["id"])]
    paths += [s.path for s in importing.survey_hosts(workspace, hosts).sources if session in ("", s.session, s.parent)]
    reading.mark_unreadable(workspace, "erased", paths)
    for path in pending.waiting(project.id):
        if session in ("", fastjson.text_at(files.read_object(path), "origin", "session")):
            files.remove(path)
    sessions.forget(project, erased)
    if not session:
        history.database.delete()
        project.unregister()
    elif history.exists:
        history.erase(session, {entry.id for entry in workspace.ledger.entries(session=session)})
    erasing.erase(workspace.ledger, session)
    files.remove(*files.starting_with(config.home_path("index", project.id + ".")))
    if not session:
        files.remove(*files.starting_with(history.database.path + "."))
    stores = (history.database.path, workspace.ledger.database.path)
    return [path for store in stores for path in files.starting_with(store + ".corrupt-") if os.path.isfile(path)]


def _known_sessions(workspace: Workspace) -> set[str]:
    found = {transcript.session for transcript in workspace.stored_history.transcripts()}
    return found | {seen["id"] for seen in sessions.recent(workspace.project)} | workspace.ledger.sessions()
