"""Claude Code's hooks."""

from __future__ import annotations

import os

from cairn.continuity.host import Call, Reply
from cairn.hosts.protocol import Adapter
from cairn.support.fastjson import number_at, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json


class Claude(Adapter):
    name = "claude"
    title = "Claude Code"
    session_variable = "CLAUDE_CODE_SESSION_ID"
    summary_takes_requests = True

    def read_call(self, event: str, payload: Json) -> Call:
        call = super().read_call(event, payload)
        call.started_in = os.environ.get("CLAUDE_PROJECT_DIR", "")
        call.context_tokens = number_at(payload, "context_tokens")
        # The summariser reports as a subagent without a type, before PostCompact. The host does not document this.
        summarised = event == "subagent-stop" and payload.get("agent_type") == ""
        call.summary = text_at(payload, "last_assistant_message" if summarised else "compact_summary")
        return call

    def write_reply(self, call: Call, payload: Json, reply: Reply) -> str:
        if call.event in ("pre-compact", "post-compact"):  # these take plain text only
            return reply.context or reply.notice
        if call.event == "session-start" and os.environ.get("CLAUDE_PLUGIN_ROOT"):
            from cairn.hosts.claude import greeting

            reply.notice = reply.notice or greeting.at_start(call)
        return super().write_reply(call, payload, reply)

    def parent_of_fork(self, call: Call, candidates: list[Json]) -> str:
        """The payload does not name the parent, but it has the token count of the parent's last reply."""
        from cairn.hosts.claude import usage

        for candidate in candidates:
            last = usage.last_reply(candidate["transcript"])
            if last and usage.tokens_in(last) + (number_at(last, "usage", "output_tokens") or 0) == call.context_tokens:
                return str(candidate["id"])
        return ""


HOST = Claude()
