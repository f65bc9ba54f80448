"""Runs one tool call for the session that made it."""

from __future__ import annotations

import os

from cairn import hosts
from cairn.base import errors, i18n, project, secrets, wrapper
from cairn.base.i18n import tr
from cairn.base.plumbing import jsondata
from cairn.base.plumbing.jsondata import dig, text_at
from cairn.base.plumbing.text import well_formed
from cairn.core.session.host import Host
from cairn.core.session.state import Session
from cairn.core.session.workspace import Workspace
from cairn.mcp import arguments, catalogue, tools
from cairn.mcp.transport import failure
from cairn.upkeep import upgrade

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json
    from cairn.mcp.client import Client


def call(client: Client, name: str, params: Json) -> Json:
    workspace = None
    try:
        upgrade.for_hook()
        workspace = _workspace(client, params)
        i18n.use(workspace.settings["lang"])
        result = _run(client, name, params, workspace)
        if warnings := errors.take_notices() + workspace.memory_damage()[:3]:
            result["warnings"] = result.get("warnings", []) + warnings
        result = wrapper.defuse_all(result)
        as_text = [] if workspace.host.shows_result_twice else [{"type": "text", "text": jsondata.dumps(result)}]
        return {"content": as_text, "structuredContent": result}
    except (errors.CairnError, OSError) as error:
        complaint = str(error)
    except Exception as error:
        errors.log(name, error)
        complaint = tr("Unexpected {kind}. The details are in {log}.", kind=type(error).__name__, log=errors.log_path())
    finally:
        if workspace:
            workspace.close()
    return failure(wrapper.defuse(secrets.redact(complaint)))


def _run(client: Client, name: str, params: Json, workspace: Workspace) -> Json:
    given = _checked_arguments(name, params)
    client.job.stop_if_cancelled()
    if name == "condense":
        if "source" not in given:
            _require_callers_project(client, params, workspace)
        return tools.condense(workspace, given, client)
    if catalogue.hands_off_with_mode(name, given):
        _check_handoff_may_send(workspace)
    if name == "handoff":
        return tools.handoff(workspace, given, client)
    result: Json = getattr(tools, name)(workspace, given)
    return result


def _checked_arguments(name: str, params: Json) -> Json:
    given = params.get("arguments") or {}
    if isinstance(given, dict):
        given = dict(given)
        given.pop("session_id", None)  # our own hook adds it
    checked: Json = arguments.checked(given, catalogue.accepted(name), name)
    return checked


def _check_handoff_may_send(workspace: Workspace) -> None:
    """The hosts run `handoff` without asking the user, so there it must not send anything."""
    if type(workspace.host) is not Host or not workspace.settings["modes"]:
        raise errors.CairnError(
            tr(
                "handoff only stores your own brief. Other modes belong to the condense tool, which is listed "
                "once the user enables one: `cairn config set modes MODE`, or CAIRN_ENABLE_MODES."
            )
        )


def _workspace(client: Client, params: Json) -> Workspace:
    """A server may outlive a session, serve several, and start anywhere, so each call says whose it is."""
    host, session, folder = _caller(client, params)
    session = text_at(params, "arguments", "session_id") or session
    known = Session(session)
    if known.is_known and type(host) is Host:
        host = hosts.named(known.host)
    found = _project(folder, known.folder, known.main)
    return Workspace(found, host, well_formed(session), hosts.named)


def _project(*folders: str) -> project.Project:
    """That of the first folder that exists, or else of the one that the server was started for."""
    for folder in (*folders, hosts.project_folder()):
        if folder and os.path.isdir(folder):
            return project.of_session(folder)
    if os.path.isfile("plugin/boot.py") and not os.path.exists(".git"):  # a host's copy of the plugin, not a checkout
        raise errors.CairnError(tr("Cairn cannot tell this session's project. Approve its hooks with /hooks."))
    return project.of_command(os.getcwd())


def _caller(client: Client, params: Json) -> tuple[Host, str, str]:
    """The host, and the session and the folder as far as it tells them."""
    for adapter in map(hosts.adapter, reversed(hosts.NAMES)):
        if caller := adapter.caller(client.name, dig(params, "_meta") or {}):
            return adapter, *caller
    return Host(), "", ""


def _require_callers_project(client: Client, params: Json, workspace: Workspace) -> None:
    """Where our hook does not run, the model can write `session_id` itself, and so name any project's session."""
    named = text_at(params, "arguments", "session_id")
    _, session, folder = _caller(client, params)
    if named in ("", session) or os.path.isdir(folder):
        return
    place = hosts.project_folder() or os.getcwd()
    if project.of_command(place).id != workspace.project.id:
        raise errors.CairnError(tr("This project has no session {id!r}.", id=named))
