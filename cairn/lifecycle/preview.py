"""What a context would be given, worked out without changing anything."""

from __future__ import annotations

from contextlib import suppress

from cairn.errors import CairnError
from cairn.i18n import tr
from cairn.inject import compose
from cairn.lifecycle import start
from cairn.session import recent
from cairn.session.state import State
from cairn.session.workspace import Workspace

_NEW_SESSION = "preview"


class _UndoError(Exception):
    """Ends a transaction without storing it."""


def text(caller: Workspace, after: str, session: str = "", host: str = "") -> str:
    """`after` is start, clear or compact. A start with a `session` is its resumption; the others need one."""
    if not caller.settings["enabled"]:
        return ""
    if after != "start" and not session:
        session = caller.session or _latest_session(caller)
    in_new_session = after == "clear" or not session
    host = host or _host_of(caller, session)
    workspace = Workspace(
        caller.project, caller.host_named(host), _NEW_SESSION if in_new_session else session, caller.host_named
    )
    workspace.work_on_a_copy_of_history()
    try:
        if after == "clear":
            return _after_clear(workspace, session)
        if after == "compact":
            return compose.after_compaction(workspace, "", workspace.transcript).text
        return _at_start(workspace)
    finally:
        workspace.close()


def _at_start(workspace: Workspace) -> str:
    state = State(workspace.session)
    if state.notes.get("told"):
        return start.news(workspace, state).text
    return compose.for_new_session(workspace, [workspace.session], "").text


def _after_clear(workspace: Workspace, cleared: str) -> str:
    follows = start.ancestors(cleared)
    if workspace.project.is_home:
        return _at_start(workspace)
    if not workspace.ledger.passed_on_by(cleared):
        return compose.for_new_session(workspace, follows, "").text
    with suppress(_UndoError), workspace.ledger.database:
        start.inherit(workspace, cleared)
        injection = compose.for_new_session(workspace, follows, "")
        raise _UndoError
    return injection.text


def _latest_session(workspace: Workspace) -> str:
    sessions = [each.id for each in recent.of_project(workspace.project)]
    sessions += [transcript.session for transcript in workspace.stored_history.with_requests(0, 1)]
    if not sessions:
        raise CairnError(tr("This project has no session yet, so none can be cleared or compacted."))
    return sessions[0]


def _host_of(workspace: Workspace, session: str) -> str:
    """Hints are worded for a host. A new session is taken to be of the caller's, or else of the one used last."""
    if known := workspace.stored_history.of_session(session):
        return known.host
    if workspace.session and not session:
        return workspace.host.name
    hosts = [each.host for each in recent.of_project(workspace.project) if session in ("", each.id)]
    return next(iter(hosts), workspace.host.name)
