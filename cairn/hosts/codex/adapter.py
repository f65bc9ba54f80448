"""Codex's hooks and tool calls."""

from __future__ import annotations

import os

from cairn.base.plumbing.jsondata import dig, text_at
from cairn.core.session.host import Call, Introduction, Titles, WorkCues
from cairn.hosts.protocol import Adapter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json
    from cairn.base.zone import Quota, Usage
    from cairn.stores.history.reader import Reader

_FOREIGN_KEYS = ("timestamp", "host")  # Copilot CLI sets that variable too, and so OpenCode may inherit it


class Codex(Adapter):
    name = "codex"
    title = "Codex"
    ecosystem = "openai"
    session_variable = "CODEX_THREAD_ID"
    home_variable = "CODEX_HOME"
    manifest = ".codex-plugin/plugin.json"
    skill = "$cairn:{name}"
    writes_briefs = True
    filters_server_environment = True
    project_files = (".codex/config.toml",)
    reports_quota = True
    announces_clear = False
    announces_typed_input = False  # `write_stdin` fires no hook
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
            call.process = launch.process()
        tool, text = payload.get("tool_name"), text_at(payload, "tool_input", "command")
        if tool == "Bash":
            call.command = text
            call.output = text_at(payload, "tool_response")
        if tool == "apply_patch" or call.command.lstrip().startswith("apply_patch"):  # Codex takes it in a shell too
            from cairn.base.shell import patch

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
        from cairn.core.session.state import Session
        from cairn.hosts.codex import rollout, settings

        known = Session(session)
        started_in = known.started_in or text_at(rollout.header(transcript), "cwd")
        return rollout.usage(transcript).capped(settings.cached_limit(session, started_in, known.profile))

    def quota(self, transcript: str) -> Quota | None:
        from cairn.hosts.codex import rollout

        return rollout.quota(transcript)

    def is_in_turn(self, transcript: str) -> bool:
        from cairn.hosts.codex import rollout

        return rollout.is_in_turn(transcript)

    def titles(self, session: str, transcript: str) -> Titles:
        from cairn.hosts.codex import discovery

        return discovery.titles(session)

    def folder_of_turn(self, call: Call) -> str:
        from cairn.hosts.codex import rollout

        return rollout.folder_of_turn(call.transcript)

    def begins_empty(self, transcript: str) -> bool:
        from cairn.hosts.codex import rollout

        return not rollout.header(transcript).get("history_base")

    def keeps_no_record(self, transcript: str) -> bool:
        return not transcript  # as with `--ephemeral`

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

    def parent_of_fork(self, call: Call, candidates: list[Json]) -> str | None:
        from cairn.hosts.codex import rollout

        header = rollout.header(call.transcript)
        return text_at(header, "forked_from_id") if header else None


HOST = Codex()
