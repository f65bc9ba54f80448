"""Erases a session or a project from every store under CAIRN_HOME."""

from __future__ import annotations

import os
from collections.abc import Iterable

from cairn import paths
from cairn.errors import CairnError
from cairn.ledger import erasure
from cairn.manage import session_names, transcript_import
from cairn.session import recent, state, withheld
from cairn.session.host import Host
from cairn.session.workspace import Workspace
from cairn.support import fastjson, files

# These can be made again, or are only of passing use, and may quote any session.
_DISPOSABLE = (paths.SEARCH_INDEX, paths.VIEW, paths.OPENING, paths.GUARDS, paths.ERROR_LOG, paths.OLDER_ERROR_LOG)


def session_named(workspace: Workspace, hosts: Iterable[Host], name: str) -> str:
    """`name` is an id, or a unique prefix of one."""
    unread = {source.session for source in transcript_import.survey_hosts(workspace, hosts).sources}
    return session_names.whole_id(name, _known_sessions(workspace) | unread)


def forget(workspace: Workspace, hosts: Iterable[Host], session: str = "") -> list[str]:
    """Without a session, the whole project. Returns the damaged copies that may still hold some of it."""
    for path in _transcripts(workspace, hosts, session):
        try:
            withheld.note_erased(workspace.project, path)
        except CairnError:
            continue  # it cannot be unpacked, so it cannot be read either
    if session:
        _forget_session(workspace, session)
    else:
        _forget_project(workspace)
    erasure.erase(workspace.ledger, session)
    for place in _DISPOSABLE:
        files.remove(*place.with_leftovers(project=workspace.project.id))
    for place in paths.PLACES:
        files.remove(*place.drafts())
    stores = (workspace.stored_history.database.path, workspace.ledger.database.path)
    return [path for store in stores for path in files.starting_with(store + ".corrupt-") if os.path.isfile(path)]


def _forget_session(workspace: Workspace, session: str) -> None:
    for path in paths.PENDING_BRIEF.existing(project=workspace.project.id):
        if fastjson.text_at(files.read_object(path), "origin", "session") in (session, ""):
            files.remove(path)
    recent.forget(workspace.project, {session})
    state.forget({session})
    if workspace.has_history:
        entries = workspace.ledger.entries(session=session)
        workspace.stored_history.erase(session, {entry.id for entry in entries})


def _forget_project(workspace: Workspace) -> None:
    project = workspace.project
    recent.forget(project, _known_sessions(workspace))
    state.forget(_known_sessions(workspace))
    workspace.stored_history.database.close()
    for place in paths.PLACES:
        if place.is_per_project and place.role != paths.MARKS:
            files.remove(*place.with_leftovers(project=project.id))
    files.remove(
        *(path for path in paths.SESSION_NOTES.existing() if files.read_object(path).get("project") == project.id)
    )
    project.unregister()


def _transcripts(workspace: Workspace, hosts: Iterable[Host], session: str) -> set[str]:
    """The files of that session and its subagents, or of all."""
    found = {t.path for t in workspace.stored_history.transcripts() if session in ("", t.session, t.parent)}
    found |= {seen.transcript for seen in recent.of_project(workspace.project) if session in ("", seen.id)}
    found |= {
        s.path for s in transcript_import.survey_hosts(workspace, hosts).sources if session in ("", s.session, s.parent)
    }
    return set(filter(os.path.isfile, found))


def _known_sessions(workspace: Workspace) -> set[str]:
    found = {transcript.session for transcript in workspace.stored_history.transcripts()}
    found |= {seen.id for seen in recent.of_project(workspace.project)}
    for path in paths.PENDING_BRIEF.existing(project=workspace.project.id):
        found.add(fastjson.text_at(files.read_object(path), "origin", "session"))
    return (found | workspace.ledger.sessions()) - {""}
