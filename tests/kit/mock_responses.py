"""A scripted stand-in for the OpenAI Responses API, for driving the real Codex CLI.

    with MockResponses() as api:
        api.script(call("exec_command", {"cmd": "ls"}), say("Done.", tokens=90_000))
        ...  # run Codex against api.url
        assert "hello" in api.seen("main")[0].text

Standard library only. Listens on 127.0.0.1 and never opens a connection itself.
"""

from __future__ import annotations

import json
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tests.kit.scripted_api import Handler, Json, ScriptedApi


@dataclass
class Reply:
    """One model response. Codex takes input + output tokens as the context in use."""

    items: list[Json] = field(default_factory=list)
    input_tokens: int = 1_000
    output_tokens: int = 0
    cached_tokens: int = 0
    quota: float | None = None  # the share of the five hours' quota that is spent; at 1 the request is refused


def _id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:12]}"


def say(text: str, *, tokens: int = 1_000) -> Reply:
    """An assistant message; it ends the turn. Also the answer to a local compaction."""
    content = [{"type": "output_text", "text": text}]
    item = {"type": "message", "id": _id("msg"), "role": "assistant", "content": content}
    return Reply([item], tokens)


def call(name: str, args: Json, namespace: str | None = None, *, tokens: int = 1_000) -> Reply:
    """A function call, or an MCP call: call("handoff", {...}, namespace="mcp__cairn")."""
    item = {"type": "function_call", "id": _id("fc"), "call_id": _id("call"), "name": name}
    item["arguments"] = json.dumps(args)
    if namespace:
        item["namespace"] = namespace
    return Reply([item], tokens)


def custom_call(name: str, text: str, *, tokens: int = 1_000) -> Reply:
    """A free-form call: "apply_patch" with a patch, or "exec" with JavaScript (code mode)."""
    item = {"type": "custom_tool_call", "id": _id("ctc"), "call_id": _id("call"), "name": name}
    return Reply([{**item, "input": text}], tokens)


def compaction(encrypted: str = "OPAQUE", *, tokens: int = 1_000) -> Reply:
    """The answer to a remote compaction: a blob that only the provider can read."""
    return Reply([{"type": "compaction", "id": _id("cmp"), "encrypted_content": encrypted}], tokens)


def flatten(value: Any) -> str:
    """Every string inside a JSON value, one per line."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(filter(None, map(flatten, value)))
    return value if isinstance(value, str) else ""


@dataclass
class Request:
    """One request from the client. Header names are lower case."""

    method: str
    path: str
    headers: dict[str, str]
    body: Json

    @property
    def input(self) -> list[Json]:
        """The conversation items sent to the model."""
        return self.body.get("input", [])

    @property
    def text(self) -> str:
        """All the text the model would see: instructions, conversation and tools."""
        return flatten([self.body.get(key) for key in ("instructions", "input", "tools")])

    @property
    def metadata(self) -> Json:
        """Codex's own description of the request (request_kind, thread_id, ...)."""
        key = "x-codex-turn-metadata"
        return json.loads(self.body.get("client_metadata", {}).get(key) or self.headers.get(key, "{}"))

    @property
    def kind(self) -> str:
        """One of "main" (a step of the user's turn), "compact", "other" (titles, subagents)."""
        metadata = self.metadata
        if metadata.get("request_kind") == "compaction":
            return "compact"
        users_turn = metadata.get("thread_source", "user") == "user"
        return "main" if metadata.get("request_kind") == "turn" and users_turn else "other"


def _default(request: Request) -> Reply:
    if request.kind != "compact":
        return say("OK")
    remote = any(item.get("type") == "compaction_trigger" for item in request.input)
    return compaction() if remote else say("MOCK SUMMARY")


def _events(reply: Reply) -> Iterator[Json]:
    response = {"id": _id("resp")}
    yield {"type": "response.created", "response": response}
    for index, item in enumerate(reply.items):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    usage = {
        "input_tokens": reply.input_tokens,
        "input_tokens_details": {"cached_tokens": reply.cached_tokens},
        "output_tokens": reply.output_tokens,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": reply.input_tokens + reply.output_tokens,
    }
    yield {"type": "response.completed", "response": {**response, "usage": usage}}


def _quota_headers(spent: float | None) -> dict[str, str]:
    if spent is None:
        return {}
    values = {"used-percent": spent * 100, "window-minutes": 300, "reset-at": int(time.time()) // 3600 * 3600 + 7200}
    return {f"x-codex-primary-{name}": str(value) for name, value in values.items()}


class _Handler(Handler):
    def _serve(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            body = json.loads(raw)
        except ValueError:
            body = {}
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, body if isinstance(body, dict) else {})
        status, text, self.extra_headers = self.server.api.answer(request)
        self._send(status, "text/event-stream" if status == 200 else "text/plain", text)

    do_GET = do_POST = do_CONNECT = _serve


class MockResponses(ScriptedApi):
    """The server. Unscripted requests get "OK", or a stock compaction result.

    Anything but POST .../responses (proxy CONNECTs too) is recorded as "other" and answered 404.
    """

    handler = _Handler

    def __enter__(self) -> MockResponses:
        super().__enter__()
        self.origin = self.url
        self.url = f"{self.origin}/v1"
        return self

    def answer(self, request: Request) -> tuple[int, str, dict[str, str]]:
        with self._lock:
            self._seen.append((request.kind, request))
            if request.method != "POST" or not request.path.endswith("/responses"):
                return 404, "not mocked", {}
            queue = self._queues[request.kind]
            step = queue.popleft() if queue else _default
        try:
            reply = step(request) if callable(step) else step
        except Exception as error:
            self._failures.append(error)
            return 400, f"scripted reply raised {error!r}", {}
        headers = _quota_headers(reply.quota)
        if reply.quota == 1:
            return 429, json.dumps({"error": {"type": "usage_limit_reached", "message": "Limit reached"}}), headers
        return 200, "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _events(reply)), headers
