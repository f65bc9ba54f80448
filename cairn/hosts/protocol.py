"""The hook protocol that the hosts share. A host's adapter overrides what it does differently."""

from __future__ import annotations

import os

from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import jsondata
from cairn.base.plumbing.jsondata import text_at
from cairn.base.plumbing.text import well_formed
from cairn.base.shell import POWERSHELL
from cairn.core.session.host import Call, Host, Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

# As in the MCP catalogue, which a hook has no time to load.
TOOL_NAMES = [
    "handoff",
    "resume",
    "task",
    "decide",
    "search",
    "said",
    "get",
    "save",
    "archive",
    "rule",
    "decision_log",
    "context_status",
    "host_status",
    "condense",
]
_TAKES_CONTEXT = {
    "session-start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "tool": "PostToolUse",
    "subagent-start": "SubagentStart",
}


class Adapter(Host):
    session_variable = ""  # names the session in the agent's shell
    other_session_variables: tuple[str, ...] = ()  # these also tie a program to the session that started it
    home_variable = ""  # moves the host's own settings and transcripts
    manifest = ""  # its path in the plugin
    first_prompt_flags: tuple[str, ...] = ()  # what stands before a prompt that its interactive client submits at once
    writes_briefs = False  # whether `extras/condense/writers` has a bridge to it
    filters_server_environment = False  # whether the MCP server gets only the variables that the manifest names

    def sent(self, payload: Json) -> bool:
        """Whether a hook's payload comes from this host."""
        return False

    def might_have_sent(self, payload: Json) -> bool:
        """Whether it takes a payload that no host is sure of."""
        return False

    def session_in_shell(self) -> str:
        """Of the agent that ran this command, if it is this host's."""
        return os.environ.get(self.session_variable, "")

    def own_tool(self, name: str) -> str:
        """Which of Cairn's tools this is, if any. Another server's name may begin like Cairn's."""
        return next((own for own in TOOL_NAMES if self.tool(own) == name), "")

    def hint(self, command: str) -> str:
        """By the tools, since in a sandbox the command cannot write."""
        name, _, entry_id = command.partition(" ")
        tool = self.tool("decision_log" if name == "log" else name)
        return f'{tool} {{"id": "{entry_id}"}}' if entry_id not in ("", "list") else tool

    def caller(self, client: str, meta: Json) -> tuple[str, str] | None:
        """If a tool call is this host's, its session and its folder, as far as the call tells them."""
        return None

    def equip_shell(self) -> None:
        """At a session's start, gives the agent's shell the `cairn` command, if the host has a way."""

    def read_call(self, event: str, payload: Json) -> Call:
        session = well_formed(text_at(payload, "session_id"))
        if not session:
            raise CairnError(tr("The host's payload has no session_id."))
        call = Call(event, session, text_at(payload, "cwd") or os.getcwd(), text_at(payload, "transcript_path"))
        call.agent = text_at(payload, "agent_id")
        call.prompt = text_at(payload, "prompt") or text_at(payload, "initial_prompt")
        call.cause = text_at(payload, "source") or text_at(payload, "trigger") or text_at(payload, "reason")
        call.shell = POWERSHELL if os.name == "nt" else ""  # unless the host says otherwise
        tool = text_at(payload, "tool_name")
        call.tool = "" if self.own_tool(tool) else tool
        return call

    def write_reply(self, call: Call, payload: Json, reply: Reply) -> str:
        output: Json = {}
        if reply.notice:
            output["systemMessage"] = reply.notice
        if reason := reply.denial or reply.question:
            decision = {"permissionDecision": "deny" if reply.denial else "ask", "permissionDecisionReason": reason}
            output["hookSpecificOutput"] = {"hookEventName": "PreToolUse", **decision}
        if reply.context and call.event in _TAKES_CONTEXT:
            name = _TAKES_CONTEXT[call.event]
            if text_at(payload, "hook_event_name") == name + "Failure":
                name += "Failure"
            output["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": reply.context}
        return jsondata.dumps(output) if output else ""
