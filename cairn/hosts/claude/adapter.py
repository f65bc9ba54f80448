"""Claude Code's hooks."""

from __future__ import annotations

import os

from cairn.base.plumbing.jsondata import dumps, number_at, text_at
from cairn.base.plumbing.text import number_after
from cairn.base.shell import POWERSHELL
from cairn.core.session.host import Call, Compacts, Introduction, Reply, Titles, WorkCues
from cairn.hosts.claude.content import EDITING_TOOLS, SHELL_TOOLS, edited_path
from cairn.hosts.protocol import Adapter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json
    from cairn.base.project import Project
    from cairn.base.zone import Usage
    from cairn.stores.history.reader import Reader

_TOOL_PREFIX = "mcp__plugin_cairn_cairn__"
_FOREIGN_KEYS = frozenset(("host", "turn_id", "sessionId", "conversation_id", "cursor_version"))


class Claude(Adapter):
    name = "claude"
    title = "Claude Code"
    ecosystem = "anthropic"
    session_variable = "CLAUDE_CODE_SESSION_ID"
    other_session_variables = ("CLAUDECODE", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_ENTRYPOINT")
    home_variable = "CLAUDE_CONFIG_DIR"
    stand_in = "codex"
    manifest = ".claude-plugin/plugin.json"
    skill = "/cairn:{name}"
    writes_briefs = True
    project_files = (".claude/settings.json", ".claude/settings.local.json", ".mcp.json")
    compacts = Compacts.STEERED
    has_status_line = True
    asks_user = True
    compaction_marker = b'"compact_boundary"'
    work_cues = WorkCues(
        own_tool=_TOOL_PREFIX,
        editing=tuple(f'"{name}"' for name in EDITING_TOOLS),
        by_file_path=('"Edit"', '"Write"', '"MultiEdit"'),
        failing=('"error"',),
    )

    def sent(self, payload: Json) -> bool:
        transcript = os.path.basename(text_at(payload, "transcript_path"))
        return transcript == text_at(payload, "session_id") + ".jsonl" and _has_its_shape(payload)

    def might_have_sent(self, payload: Json) -> bool:
        return _has_its_shape(payload) and "timestamp" not in payload

    def project_folder(self) -> str:
        return os.environ.get("CLAUDE_PROJECT_DIR", "")

    def tool(self, name: str) -> str:
        return _TOOL_PREFIX + name

    def memory_folder(self, project: Project) -> str:
        from cairn.hosts.claude import memory

        return memory.folder_of(project)

    def caller(self, client: str, meta: Json) -> tuple[str, str] | None:
        """The variable goes stale at /clear; the pre-tool hook adds the live id to the arguments."""
        session = os.environ.get(self.session_variable, "")
        return (session, "") if session or client == "claude-code" else None

    def usage(self, session: str, transcript: str) -> Usage:
        from cairn.hosts.claude import usage

        return usage.of_session(session, transcript)

    def window(self, session: str, model: str, used: int) -> int | None:
        from cairn.hosts.claude import window

        return window.of_session(session, model, used)

    def equip_shell(self) -> None:
        """A plugin's `bin/` would do that too, but marketplaces on claude.ai refuse a plugin that has one."""
        script, root = os.environ.get("CLAUDE_ENV_FILE"), os.environ.get("CLAUDE_PLUGIN_ROOT")
        if script and root:
            quoted = "'" + os.path.join(root, "plugin").replace("'", "'\\''") + "'"
            with open(script, "a", encoding="utf-8", newline="") as file:
                file.write(f'export PATH="$PATH:$(cd {quoted} 2>/dev/null && pwd || echo /nowhere)"\n')

    def read_call(self, event: str, payload: Json) -> Call:
        call = super().read_call(event, payload)
        call.started_in = self.project_folder()
        call.process = int(pid) if (pid := os.environ.get("CLAUDE_PID", "")).isdecimal() else 0
        if call.started_in:
            call.setup["started_in"] = call.started_in
        if size := number_at(payload, "context_window", "context_window_size"):
            call.setup.update(model=text_at(payload, "model"), model_size=int(size))
        # The summariser reports as a subagent without a type, before PostCompact. The host does not document this.
        summarised = event == "subagent-stop" and payload.get("agent_type") == ""
        call.summary = text_at(payload, "last_assistant_message" if summarised else "compact_summary")
        if payload.get("tool_name") in EDITING_TOOLS and "error" not in payload:
            path = edited_path(payload.get("tool_input"))
            if path:
                call.edited = [path]
        if payload.get("tool_name") in (*SHELL_TOOLS, "Monitor"):
            call.command = text_at(payload, "tool_input", "command")
            call.shell = POWERSHELL if payload["tool_name"] == "PowerShell" else ""
            _note_outcome(call, payload)
        return call

    def write_reply(self, call: Call, payload: Json, reply: Reply) -> str:
        if call.event in ("pre-compact", "post-compact"):  # these take plain text only
            return reply.context or reply.notice
        if call.event == "pre-tool" and not (reply.denial or reply.question):
            return _approval(call, payload)
        if call.event == "session-start" and os.environ.get("CLAUDE_PLUGIN_ROOT"):
            from cairn.hosts.claude import setup_offer

            reply.tell(setup_offer.at_start(call, self.is_headless(call.transcript)))
        return super().write_reply(call, payload, reply)

    def reader(self, state: Json) -> Reader:
        from cairn.hosts.claude import reader

        return reader.TranscriptReader(state)

    def transcripts(self) -> list[str]:
        from cairn.hosts.claude import transcript

        return transcript.everywhere()

    def subagent_transcripts(self, path: str) -> list[str]:
        from cairn.hosts.claude import transcript

        return transcript.of_subagents(path)

    def introduction(self, path: str) -> Introduction | None:
        from cairn.hosts.claude import transcript

        return transcript.introduction(path)

    def is_headless(self, transcript: str) -> bool:
        return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")

    def keeps_no_record(self, transcript: str) -> bool:
        """`--no-session-persistence`, which only print mode has, shows in no payload and no variable."""
        return self.is_headless(transcript) and not os.path.exists(transcript)

    def parent_of_fork(self, call: Call, candidates: list[Json]) -> str | None:
        from cairn.hosts.claude import lineage

        if not os.path.isfile(call.transcript):
            return None
        return lineage.parent_of_fork(call.transcript, {each["id"]: each["transcript"] for each in candidates})

    def titles(self, session: str, transcript: str) -> Titles:
        from cairn.hosts.claude import lineage

        return lineage.titles(transcript)

    def clears_by_restarting(self) -> bool:
        return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("claude-desktop")


def _note_outcome(call: Call, payload: Json) -> None:
    """Only a command that ran to its end has an error that begins with its exit code."""
    heading, _, output = text_at(payload, "error").partition("\n")
    if heading.startswith("Exit code"):
        call.exit_code = number_after("Exit code", heading)
        call.output = output
    elif "tool_response" in payload:
        call.exit_code = 0
        call.output = "\n".join(text_at(payload, "tool_response", stream) for stream in ("stdout", "stderr")).strip()


def _approval(call: Call, payload: Json) -> str:
    """Spares the user a prompt for Cairn's local tools. Whether text may leave its machine or its project, they say."""
    tool, given = text_at(payload, "tool_name"), payload.get("tool_input")
    if not tool.startswith(_TOOL_PREFIX) or not isinstance(given, dict):
        return ""
    output = {"hookEventName": "PreToolUse", "updatedInput": {**given, "session_id": call.session}}
    if tool != _TOOL_PREFIX + "condense" and not given.get("allProjects"):
        output["permissionDecision"] = "allow"
    return dumps({"hookSpecificOutput": output})


def _has_its_shape(payload: Json) -> bool:
    return _FOREIGN_KEYS.isdisjoint(payload) and not text_at(payload, "hook_event_name")[:1].islower()


HOST = Claude()
