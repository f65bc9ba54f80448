"""Erases a session or a project from every store under CAIRN_HOME."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Iterable
from contextlib import closing

from cairn.base import paths
from cairn.base import project as projects
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import files, jsondata
from cairn.core.session import recent, state, withheld, withheld_records
from cairn.core.session.host import Host
from cairn.core.session.workspace import Workspace
from cairn.core.tasks import carried
from cairn.stores.ledger import erasure
from cairn.stores.ledger.rules.tally import Tallies
from cairn.stores.ledger.store import Ledger
from cairn.upkeep import session_names, transcript_import

_LONGEST_WRITE = 60  # seconds


def session_named(workspace: Workspace, hosts: Iterable[Host], name: str) -> str:
    """`name` is an id, or a unique prefix of one."""
    unread = {source.session for source in transcript_import.survey_hosts(workspace, hosts).sources}
    return session_names.whole_id(name, _known_sessions(workspace) | unread)


def forget(workspace: Workspace, hosts: Iterable[Host], session: str = "") -> None:
    """Without a session, the whole project."""
    _forget_records(workspace, list(hosts), session)
    for ledger, ids in () if session else in_other_scopes(workspace, personal=False):
        erasure.erase_entries(ledger, ids)
        _forget_what_was_given(workspace, ids, projects.registered())
    erasure.erase(workspace.ledger, session)
    if session in workspace.ledger.personal.sessions():
        forget_personal(workspace, session)
    _remove_disposable(workspace)
    _remove_drafts()


def in_other_scopes(workspace: Workspace, *, personal: bool) -> list[tuple[Ledger, set[str]]]:
    """The earlier versions of rules that an edit has made personal, or else the project's, by their ledger."""
    ledger = workspace.ledger
    own = ledger.personal if personal else ledger
    others = [ledger.of_project(each.id) for each in projects.registered()] if personal else [ledger.personal]
    ids = {entry.id for entry in own.entries(kind="constraint")}
    found = []
    for other in others:
        earlier: set[str] = set()
        for entry in reversed(other.entries(kind="constraint")):
            if entry.successor in ids or entry.successor in earlier:
                earlier.add(entry.id)
        found += [(other, earlier)] * bool(earlier)
    return found


def out_of_reach(workspace: Workspace) -> list[str]:
    """A warning for each damaged copy from which nothing can be erased."""
    stores = (workspace.stored_history.database.path, workspace.ledger.database.path)
    copies = [path for store in stores for path in files.starting_with(store + ".corrupt-") if os.path.isfile(path)]
    return [tr("{path} is a damaged copy that may still hold some of it.", path=path) for path in copies]


def forget_beside_ledger(
    workspace: Workspace, hosts: Iterable[Host], sessions: set[str], entries: set[str], *, everywhere: bool
) -> None:
    """For what was forgotten on another machine. The caller takes the `entries` out of the ledger."""
    if not everywhere:
        here = {each.session for each in workspace.stored_history.transcripts()}
        for session in sessions & (here | {each.id for each in recent.of_project(workspace.project)}):
            _forget_records(workspace, list(hosts), session)
    _forget_what_was_given(workspace, entries, projects.registered() if everywhere else [workspace.project])
    _remove_drafts(before=time.time() - _LONGEST_WRITE)  # in the background, a session may be writing one


def _forget_records(workspace: Workspace, hosts: list[Host], session: str) -> None:
    with files.Lock(paths.IMPORT_LOCK(), transcript_import.LOCK_PATIENCE):  # or it would bring the text back
        transcripts = _transcripts(workspace, hosts, session)
        _withhold(workspace, transcripts)
    withheld_records.forget(workspace, hosts, set(filter(os.path.isfile, transcripts)), session)
    _forget_elsewhere(workspace, transcripts)
    if session:
        _forget_session(workspace, session)
    else:
        _forget_project(workspace)


def forget_personal(workspace: Workspace, session: str = "") -> None:
    """All personal rules, or those that one session stated. Any project's past injections may quote them."""
    personal = workspace.ledger.personal
    ids = {entry.id for entry in personal.entries(session=session)}
    for ledger, earlier in () if session else in_other_scopes(workspace, personal=True):
        erasure.erase_entries(ledger, earlier)
        ids |= earlier
    erasure.erase(personal, session)
    _forget_what_was_given(workspace, ids, projects.registered())
    _remove_drafts()


def _forget_what_was_given(workspace: Workspace, ids: set[str], where: list[projects.Project]) -> None:
    for known in where:
        with closing(Workspace(known, workspace.host, "", workspace.host_named)) as each:
            if ids and each.has_history:
                each.stored_history.erase_given(ids)
            _remove_disposable(each)


def _withhold(workspace: Workspace, transcripts: set[str]) -> None:
    for path in filter(os.path.isfile, transcripts):
        try:
            withheld.note_erased(workspace.project, path)
        except CairnError:
            continue  # it cannot be unpacked, so it cannot be read either


def _forget_elsewhere(workspace: Workspace, transcripts: set[str]) -> None:
    """A session that has run in two projects is in the history of both."""
    for known in projects.registered():
        other = Workspace(known, workspace.host, "", workspace.host_named)
        if known.id == workspace.project.id:
            continue
        with closing(other):
            shared = [each for each in other.stored_history.with_files() if each.path in transcripts]
            _withhold(other, {each.path for each in shared})
            for session in {each.session for each in shared}:
                recent.forget(known, {session})
                other.stored_history.erase(session, set())
            if shared:
                _remove_disposable(other)


def _remove_disposable(workspace: Workspace) -> None:
    files.remove(*(path for place in paths.DISPOSABLE for path in place.with_leftovers(project=workspace.project.id)))
    state.wake_all()  # an idle marker has the words of the guarded commands


def _remove_drafts(before: float = math.inf) -> None:
    """What interrupted writes have left."""
    files.remove(*(path for place in paths.PLACES for path in place.drafts() if files.modified(path) < before))


def _forget_session(workspace: Workspace, session: str) -> None:
    for path in paths.PENDING_BRIEF.existing(project=workspace.project.id):
        if jsondata.text_at(files.read_object(path), "origin", "session") in (session, ""):
            files.remove(path)
    recent.forget(workspace.project, {session})
    state.forget({session})
    workspace.tasks.forget(session)
    Tallies(workspace.project.id).forget(session)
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
    files.remove(*(path for path in paths.SESSION.existing() if files.read_object(path).get("project") == project.id))
    project.unregister()


def _transcripts(workspace: Workspace, hosts: Iterable[Host], session: str) -> set[str]:
    """The files of that session and its subagents, or of all."""
    found = {t.path for t in workspace.stored_history.transcripts() if session in ("", t.session, t.parent)}
    found |= {seen.transcript for seen in recent.of_project(workspace.project) if session in ("", seen.id)}
    found |= {
        s.path for s in transcript_import.survey_hosts(workspace, hosts).sources if session in ("", s.session, s.parent)
    }
    return found


def _known_sessions(workspace: Workspace) -> set[str]:
    found = {transcript.session for transcript in workspace.stored_history.transcripts()}
    found |= {seen.id for seen in recent.of_project(workspace.project)}
    for path in paths.PENDING_BRIEF.existing(project=workspace.project.id):
        found.add(jsondata.text_at(files.read_object(path), "origin", "session"))
    found |= {session for each in carried.of_project(workspace.project.id) for session in each.sessions}
    return (found | workspace.ledger.sessions()) - {""}
