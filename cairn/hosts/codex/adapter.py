"""Codex's hooks and tool calls."""

from __future__ import annotations

import os

from cairn.hosts.protocol import Adapter
from cairn.session.host import Call, Introduction, WorkCues
from cairn.support.fastjson import dig, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.history.reader import Reader
    from cairn.support.fastjson import Json
    from cairn.zone import Usage

_FOREIGN_KEYS = ("timestamp", "host")  # Copilot CLI sets that variable too, and so OpenCode may inherit it


class Codex(Adapter):
    name = "codex"
    title = "Codex"
    ecosystem = "openai"
    session_variable = "CODEX_THREAD_ID"
    home_variable = "CODEX_HOME"
    manifest = ".codex-plugin/plugin.json"
    writes_briefs = True
    filters_server_environment = True
    project_files = (".codex/config.toml",)
    announces_clear = False
    compaction_marker = b'"compacted"'
    work_cues = WorkCues(editing=("apply_patch",), every_prompt=True)

    def sent(self, payload: Json) -> bool:
        if transcript := text_at(payload, "transcript_path"):  # surer than a variable, which a nested host inherits
            return os.path.basename(transcript).startswith("rollout-") or "turn_id" in payload
        return "turn_id" in payload or ("PLUGIN_ROOT" in os.environ and payload.keys().isdisjoint(_FOREIGN_KEYS))

    def read_call(self, event: str, payload: Json) -> Call:
        call = super().read_call(event, payload)
        if event == "session-start":
            from cairn.hosts.codex import launch

            call.setup.update(started_in=call.folder, profile=launch.profile())
        tool, text = payload.get("tool_name"), text_at(payload, "tool_input", "command")
        if tool == "Bash":
            call.command = text
            call.output = text_at(payload, "tool_response")
        if tool == "apply_patch" or call.command.lstrip().startswith("apply_patch"):  # Codex takes it in a shell too
            from cairn.shell import patch

            call.edited = patch.paths_in(text)
        return call

    def tool(self, name: str) -> str:
        return f"mcp__cairn__{name}"

    def caller(self, client: str, meta: Json) -> tuple[str, str] | None:
        session = text_at(meta, "sessionId")
        folder = text_at(meta, "codex/sandbox-state-meta", "sandboxCwd")
        if folder.startswith("file:"):
            from cairn.hosts.codex.rollout import path_of_uri

            folder = path_of_uri(folder)
        repositories = dig(meta, "x-codex-turn-metadata", "workspaces")
        if not folder and isinstance(repositories, dict):
            folder = next(iter(repositories), "")
        if session or folder or client.startswith("codex"):
            return session, folder
        return None

    def usage(self, session: str, transcript: str) -> Usage:
        from cairn.hosts.codex import rollout, settings
        from cairn.session.state import State

        notes = State(session).notes
        started_in = notes.get("started_in") or text_at(rollout.header(transcript), "cwd")
        return rollout.usage(transcript).capped(settings.cached_limit(session, started_in, notes.get("profile", "")))

    def reader(self, state: Json) -> Reader:
        from cairn.hosts.codex import reader

        return reader.RolloutReader(state)

    def transcripts(self) -> list[str]:
        from cairn.hosts.codex import discovery

        return discovery.everywhere()

    def live_transcripts(self) -> list[str]:
        from cairn.hosts.codex import discovery

        return discovery.live()

    def introduction(self, path: str) -> Introduction | None:
        from cairn.hosts.codex import discovery

        return discovery.introduction(path)

    def is_headless(self, transcript: str) -> bool:
        from cairn.hosts.codex import rollout

        return rollout.is_headless(rollout.header(transcript))

    def parent_of_fork(self, call: Call, candidates: list[Json]) -> str:
        from cairn.hosts.codex import rollout

        return text_at(rollout.header(call.transcript), "forked_from_id")


HOST = Codex()
