"""What a context would be given, worked out without changing anything."""

from __future__ import annotations

from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.core.hooks import start
from cairn.core.inject import compose
from cairn.core.session import recent
from cairn.core.session.workspace import Workspace
from cairn.core.tasks.on_branch import BranchTasks
from cairn.stores.ledger.tasks import Why

_NEW_SESSION = "preview"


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
        if after == "clear" and not workspace.project.is_home:
            workspace.tasks.suppose(_NEW_SESSION, session, Why.CLEAR)
        elif in_new_session and (claim := BranchTasks(workspace).standing_claim()):
            workspace.tasks.suppose(_NEW_SESSION, workspace.tasks.last_to_join(claim.task), Why.BRANCH)
        if after == "compact":
            return compose.after_compaction(workspace, "", workspace.transcript).text
        return _at_start(workspace)
    finally:
        workspace.close()


def _at_start(workspace: Workspace) -> str:
    return (start.news(workspace) if workspace.caller.told else compose.for_new_session(workspace, "")).text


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
