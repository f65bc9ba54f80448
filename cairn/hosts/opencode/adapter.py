"""OpenCode, whose hooks reach Cairn through the shim in `.opencode-plugin`."""

from __future__ import annotations

import os

from cairn.base.plumbing.jsondata import dumps, number_at, text_at
from cairn.core.session.host import Call, Compacts, Introduction, Parent, Reply, WorkCues
from cairn.core.session.state import Session
from cairn.hosts.opencode.tools import EDITING_TOOLS, edited_by
from cairn.hosts.protocol import Adapter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json
    from cairn.base.zone import Usage
    from cairn.stores.history.reader import Reader

_TOOL_PREFIX = "cairn_"


class OpenCode(Adapter):
    name = "opencode"
    title = "OpenCode"
    session_variable = "OPENCODE_SESSION_ID"  # the shim sets it
    home_variable = "XDG_DATA_HOME"
    first_prompt_flags = ("--prompt",)
    manifest = ".opencode-plugin/package.json"
    project_files = ("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")
    compacts = Compacts.STEERED
    announces_origin = False
    compaction_marker = b'"summary"'
    work_cues = WorkCues(
        own_tool=f'"{_TOOL_PREFIX}',
        editing=tuple(f'"{name}"' for name in EDITING_TOOLS),
        failing=('"exit_code":[1-9]',),
    )

    def sent(self, payload: Json) -> bool:
        return payload.get("host") == self.name

    def read_call(self, event: str, payload: Json) -> Call:
        from cairn.hosts.opencode import contents

        call = super().read_call(event, payload)
        if top := contents.top_session(call.session):
            call.agent, call.session = call.session, top
            call.event = "subagent-start" if event == "session-start" else event
        call.transcript = contents.refreshed(call.session)
        call.summary = text_at(payload, "summary")
        if call.cause == "startup" and Session(call.session).told and not contents.is_empty(call.session):
            call.cause = "resume"  # the shim knows only its own process
        if size := number_at(payload, "window"):
            call.setup["model_size"] = int(size)
        _note_tool(call, payload)
        return call

    def write_reply(self, call: Call, payload: Json, reply: Reply) -> str:
        answer: Json = {"context": reply.context, "notice": reply.notice, "denial": reply.denial}
        if call.event == "pre-tool" and self.own_tool(text_at(payload, "tool_name")):
            answer["arguments"] = {"session_id": call.session}
        return dumps(answer) if any(answer.values()) else ""

    def tool(self, name: str) -> str:
        return _TOOL_PREFIX + name

    def caller(self, client: str, meta: Json) -> tuple[str, str] | None:
        session = text_at(meta, "ai.opencode/sessionID")
        return (session, "") if session or client == self.name else None

    def session_in_shell(self) -> str:
        session = super().session_in_shell()
        if not session:
            return ""
        from cairn.hosts.opencode import contents

        return contents.top_session(session) or session

    def origin_of(self, call: Call, candidates: list[str]) -> Parent | None:
        from cairn.hosts.opencode import contents

        parent = contents.forked_from(call.session, candidates)
        return Parent("fork", parent) if parent else None

    def usage(self, session: str, transcript: str) -> Usage:
        from cairn.hosts.opencode import database

        usage = database.usage(session)
        usage.window = self.window(session, usage.model, usage.used or 0)
        return usage

    def window(self, session: str, model: str, used: int) -> int | None:
        from cairn.base import models

        return Session(session).model_size or models.profile(model).window

    def refresh(self, transcript: str) -> None:
        from cairn.hosts.opencode import contents

        contents.refreshed(os.path.basename(transcript).removesuffix(".jsonl"))

    def reader(self, state: Json) -> Reader:
        from cairn.hosts.opencode import reader

        return reader.PartsReader(state)

    def transcripts(self) -> list[str]:
        from cairn.hosts.opencode import contents

        return contents.everywhere()

    def introduction(self, path: str) -> Introduction | None:
        from cairn.hosts.opencode import contents

        return contents.introduction(path)


def _note_tool(call: Call, payload: Json) -> None:
    tool, given = payload.get("tool_name"), payload.get("tool_input")
    if tool in EDITING_TOOLS:
        call.edited = edited_by(given)
    elif tool in ("bash", "shell"):
        code = number_at(payload, "exit_code")
        call.command = text_at(given, "command")
        call.output = text_at(payload, "tool_response")
        call.exit_code = None if code is None else int(code)
        call.command_folder = os.path.join(call.folder, text_at(given, "workdir"))


HOST = OpenCode()
