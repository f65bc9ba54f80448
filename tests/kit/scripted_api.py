"""What the mocks of the models' APIs share.

An empty queue yields a harmless default reply, so unscripted requests never hang.
An exception in a callable reply is raised again when the `with` block ends.
"""

from __future__ import annotations

import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal

Json = dict[str, Any]
Kind = Literal["main", "compact", "other"]


@dataclass(frozen=True)
class ToolCall:
    name: str
    input: Json = field(default_factory=dict)


class Handler(BaseHTTPRequestHandler):
    def _json(self, status: int, payload: Json) -> None:
        self._send(status, "application/json", json.dumps(payload))

    def _send(self, status: int, content_type: str, text: str) -> None:
        data = text.encode()
        try:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(data)))
            for name, value in getattr(self, "extra_headers", {}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            pass  # the client abandons side requests when it exits

    def log_message(self, format: str, *args: Any) -> None:
        pass


class ScriptedApi:
    """Serves scripted replies on 127.0.0.1 and records every request body."""

    handler: type[Handler]
    reply: type  # with the fields `text` and `error`
    default_summary = "Default mock summary."

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._queues: dict[Kind, deque[Any]] = {kind: deque() for kind in ("main", "compact", "other")}
        self._seen: list[tuple[Kind, Any]] = []
        self._failures: list[Exception] = []

    def __enter__(self) -> ScriptedApi:
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self.handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exc: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        if self._failures:  # the client retries after an error, which would hide these
            raise self._failures[0]

    def script(self, *replies: Any, kind: Kind = "main") -> None:
        """Queue replies for the next requests of `kind`; a callable receives the request."""
        with self._lock:
            self._queues[kind].extend(replies)

    def seen(self, kind: Kind | None = None) -> list[Any]:
        """Requests received so far, oldest first; every kind when `kind` is None."""
        with self._lock:
            return [body for seen_kind, body in self._seen if kind in (None, seen_kind)]

    def classify(self, request: Json) -> Kind:
        """Tells conversation turns (subagents' too) from summary requests and side requests."""
        raise NotImplementedError

    def answer(self, request: Json) -> Any:
        kind = self.classify(request)
        with self._lock:
            self._seen.append((kind, request))
            queue = self._queues[kind]
            reply = queue.popleft() if queue else self.reply(self.default_summary if kind == "compact" else "OK.")
        try:
            return reply(request) if callable(reply) else reply
        except Exception as error:
            self._failures.append(error)
            return self.reply(error=f"scripted reply failed: {error!r}")
