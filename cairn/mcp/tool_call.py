"""Runs one tool call for the session that made it."""

from __future__ import annotations

import os

from cairn import errors, hosts, i18n, project, secrets, wrapper
from cairn.i18n import tr
from cairn.mcp import arguments, catalogue, tools
from cairn.mcp.transport import failure
from cairn.session.host import Host
from cairn.session.state import State
from cairn.session.workspace import Workspace
from cairn.support import fastjson
from cairn.support.fastjson import dig, text_at
from cairn.support.text import well_formed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.mcp.server import Server
    from cairn.support.fastjson import Json


def call(server: Server, name: str, params: Json) -> Json:
    workspace = None
    try:
        given = params.get("arguments") or {}
        workspace = _workspace(server, params)
        i18n.use(workspace.settings["lang"])
        if isinstance(given, dict):
            if name == "handoff" and given.pop("mode", None) not in (None, "account"):
                raise errors.CairnError(
                    tr(
                        "handoff only stores your own brief. Other modes belong to the condense tool, which is listed "
                        "once the user enables one: `cairn config set modes MODE`, or CAIRN_ENABLE_MODES."
                    )
                )
            given = {key: value for key, value in given.items() if key != "session_id"}  # our own hook adds it
        given = arguments.checked(given, catalogue.TOOLS[name]["inputSchema"], name)
        if name == "condense" and "source" not in given:
            _require_callers_project(server, params, workspace)
        result = (
            tools.condense(workspace, given, server) if name == "condense" else getattr(tools, name)(workspace, given)
        )
        if warnings := errors.take_notices() + workspace.memory_damage()[:3]:
            result["warnings"] = result.get("warnings", []) + warnings
        result = wrapper.defuse_all(result)
        return {"content": [{"type": "text", "text": fastjson.dumps(result)}], "structuredContent": result}
    except (errors.CairnError, OSError) as error:
        complaint = str(error)
    except Exception as error:
        errors.log(name, error)
        complaint = tr("Unexpected {kind}. The details are in {log}.", kind=type(error).__name__, log=errors.log_path())
    finally:
        if workspace:
            workspace.close()
    return failure(wrapper.defuse(secrets.redact(complaint)))


def _workspace(server: Server, params: Json) -> Workspace:
    """A server may outlive a session, serve several, and start anywhere, so each call says whose it is."""
    host, session, folder = _caller(server, params)
    session = text_at(params, "arguments", "session_id") or session
    notes = State(session).notes if session else {}
    if notes and type(host) is Host:
        host = hosts.named(notes.get("host", ""))
    places = (folder, notes.get("folder"), notes.get("main"), os.environ.get("CLAUDE_PROJECT_DIR"))
    if place := next((place for place in places if place and os.path.isdir(place)), None):
        return Workspace(project.of_session(place), host, well_formed(session), hosts.named)
    if os.path.isdir(".codex-plugin") and not os.path.exists(".git") and os.path.isfile("plugin/boot.py"):
        raise errors.CairnError(tr("Cairn cannot tell this session's project. Approve its hooks with /hooks."))
    return Workspace(project.of_command(os.getcwd()), host, well_formed(session), hosts.named)


def _caller(server: Server, params: Json) -> tuple[Host, str, str]:
    """The host, and the session and the folder as far as it tells them."""
    client = text_at(server.client, "clientInfo", "name")
    for adapter in map(hosts.adapter, reversed(hosts.NAMES)):
        if caller := adapter.caller(client, dig(params, "_meta") or {}):
            return adapter, *caller
    return Host(), "", ""


def _require_callers_project(server: Server, params: Json, workspace: Workspace) -> None:
    """Where our hook does not run, the model can write `session_id` itself, and so name any project's session."""
    named = text_at(params, "arguments", "session_id")
    _, session, folder = _caller(server, params)
    if named in ("", session) or os.path.isdir(folder):
        return
    place = os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()
    if project.of_command(place).id != workspace.project.id:
        raise errors.CairnError(tr("This project has no session {id!r}.", id=named))
