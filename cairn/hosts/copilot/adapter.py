"""GitHub Copilot CLI's hooks. They have Claude Code's names, but other payloads and replies."""

from __future__ import annotations

import os

from cairn.base.plumbing.jsondata import dumps, strings_in, text_at
from cairn.base.shell import POWERSHELL
from cairn.core.session.host import Call, Compacts, Introduction, Parent, Reply, WorkCues
from cairn.core.session.state import Session
from cairn.hosts.protocol import Adapter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json
    from cairn.base.zone import Usage
    from cairn.stores.history.reader import Reader

_TOOL_PREFIX = "cairn-"
# One may send text away. Of the others, the host's question is all that the user would see.
_ASKED_FOR = ("condense", "rule", "task")
_SHELL_TOOLS = ("Bash", "powershell", "PowerShell")
_EDITING_TOOLS = ("Write", "Edit", "apply_patch")


class Copilot(Adapter):
    name = "copilot"
    title = "Copilot CLI"
    session_variable = "COPILOT_AGENT_SESSION_ID"
    other_session_variables = ("COPILOT_CLI", "COPILOT_PROJECT_DIR")
    home_variable = "COPILOT_HOME"
    first_prompt_flags = ("-i",)
    manifest = ".github/plugin/plugin.json"
    project_files = (".mcp.json", ".github/mcp.json")
    compacts = Compacts.SILENTLY
    shows_notices = False
    asks_user = True
    announces_origin = False
    resumes_with_injection = False
    transcript_delay = 6
    shows_result_twice = True
    page_bytes = 17_000  # from 20 KiB on, its model gets a file's path
    compaction_marker = b'"session.compaction_complete"'
    work_cues = WorkCues(
        own_tool=f'"{_TOOL_PREFIX}',
        editing=tuple(f'"{name}"' for name in _EDITING_TOOLS),
        failing=("with exit code [1-9]", "Output too large"),
        every_prompt=True,
    )

    def sent(self, payload: Json) -> bool:
        """Not by its variables, which another host inherits in Copilot's shell."""
        transcript = text_at(payload, "transcript_path")
        has_its_transcript = not transcript or os.path.basename(transcript) == "events.jsonl"
        return "timestamp" in payload and "session_id" in payload and has_its_transcript

    def read_call(self, event: str, payload: Json) -> Call:
        from cairn.hosts.copilot import output, transcript

        call = super().read_call(event, payload)
        if parent := text_at(payload, "parent_agent_id"):  # a subagent's hooks carry its own id as the session's
            _place_subagent(call, parent)
        call.transcript = call.transcript or transcript.path_of(call.session)
        call.cause = "startup" if call.cause == "new" else call.cause
        tool, given = payload.get("tool_name"), payload.get("tool_input")
        if tool in _SHELL_TOOLS:
            call.command = text_at(given, "command")
            call.shell = POWERSHELL if tool != "Bash" else call.shell
            call.output, call.exit_code = output.outcome(text_at(payload, "tool_result", "text_result_for_llm"))
        elif tool in _EDITING_TOOLS and "error" not in payload:
            call.edited = _edited(given)
        return call

    def write_reply(self, call: Call, payload: Json, reply: Reply) -> str:
        """Copilot shows the user nothing from a hook."""
        if reply.denial or reply.question:
            return super().write_reply(call, payload, reply)
        tool, given = self.own_tool(text_at(payload, "tool_name")), payload.get("tool_input")
        if call.event == "pre-tool" and tool and isinstance(given, dict):
            decision = {"hookEventName": "PreToolUse", "updatedInput": {**given, "session_id": call.session}}
            if tool not in _ASKED_FOR and not given.get("allProjects"):
                decision["permissionDecision"] = "allow"
            return dumps({"hookSpecificOutput": decision})
        return dumps({"additionalContext": reply.context}) if reply.context else ""

    def tool(self, name: str) -> str:
        return _TOOL_PREFIX + name

    def caller(self, client: str, meta: Json) -> tuple[str, str] | None:
        return (os.environ.get(self.session_variable, ""), "") if client.startswith("copilot") else None

    def usage(self, session: str, transcript: str) -> Usage:
        from cairn.hosts.copilot import transcript as events

        return events.usage(transcript)

    def origin_of(self, call: Call, candidates: list[str]) -> Parent | None:
        from cairn.hosts.copilot import origin

        return origin.of_session(call.transcript, candidates)

    def dropped_injection_at(self, transcript: str) -> float:
        from cairn.hosts.copilot import transcript as events

        return events.rewound_at(transcript)

    def summary_after(self, transcript: str, offset: int) -> str | None:
        from cairn.hosts.copilot import transcript as events

        return events.summary_after(transcript, offset)

    def reader(self, state: Json) -> Reader:
        from cairn.hosts.copilot import reader

        return reader.EventsReader(state)

    def transcripts(self) -> list[str]:
        from cairn.hosts.copilot import transcript

        return transcript.everywhere()

    def introduction(self, path: str) -> Introduction | None:
        from cairn.hosts.copilot import transcript

        return transcript.introduction(path)


def _place_subagent(call: Call, parent: str) -> None:
    """Its parent may be a subagent too, so each notes the session that the user is in."""
    subagent = call.session
    above = Session(parent)
    call.session = above.top or parent
    if call.event == "prompt":
        call.event = "subagent-start"
        if above.is_known:  # it is not where Cairn is off
            Session(subagent).update(top=call.session)


def _edited(given: object) -> list[str]:
    if path := text_at(given, "path"):
        return [path]
    from cairn.base.shell import patch

    return patch.paths_in("\n".join(strings_in(given)))


HOST = Copilot()
