"""`cairn mcp`: answers the protocol's methods. Nothing of the stores is imported until a tool is called.

The main thread only reads messages and gives the quick answers. Each tool call has a thread of its own.
"""

from __future__ import annotations

from cairn import __version__
from cairn.mcp import catalogue, updates
from cairn.mcp.transport import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    INVALID_REQUEST,
    NO_SUCH_METHOD,
    ProtocolError,
    Transport,
    failure,
)
from cairn.support.fastjson import dig, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.mcp.scheduler import Scheduler
    from cairn.support.fastjson import Json

PROTOCOL_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")


class Server:
    def __init__(self) -> None:
        self._program = updates.Program()
        self.transport = Transport()
        self._greeting: Json = {}  # what the client said of itself
        self._scheduler: Scheduler | None = None  # made at the first tool call, because threading is slow to import

    def serve(self) -> int:
        try:
            while (message := self.transport.receive()) is not None:
                self._handle(message)
            if self._scheduler:
                self._scheduler.finish()
        except (BrokenPipeError, KeyboardInterrupt):
            pass
        return 0

    def _handle(self, message: Json) -> None:
        if "result" in message or "error" in message:
            if self._scheduler:
                self._scheduler.pass_reply(message)
        elif "id" in message:
            self._answer(message)
        elif message.get("method") == "notifications/cancelled" and self._scheduler:
            self._scheduler.cancel(dig(message, "params", "requestId"))

    def _answer(self, request: Json) -> None:
        method = text_at(request, "method")
        params = request.get("params") or {}
        try:
            if not isinstance(params, dict) or not method:
                raise ProtocolError(INVALID_REQUEST, "A request has a method, and its params are an object")
            if method == "tools/call":
                self._schedule(request["id"], params)
            else:
                self.transport.send(id=request["id"], result=self._result(method, params))
        except ProtocolError as error:
            self.transport.refuse(request["id"], error)
        except Exception:
            if not self._program.has_changed():
                raise
            self.transport.refuse(request["id"], ProtocolError(INTERNAL_ERROR, updates.restart_request()))

    def _schedule(self, request_id: object, params: Json) -> None:
        name = text_at(params, "name")
        if name not in catalogue.TOOLS:
            raise ProtocolError(INVALID_PARAMS, f"Unknown tool {name!r}. Tools: {', '.join(catalogue.TOOLS)}")
        if self._program.has_changed():
            self.transport.send(id=request_id, result=failure(updates.restart_request()))
            return
        from cairn.mcp import tool_call
        from cairn.mcp.client import Client
        from cairn.mcp.job import Job
        from cairn.mcp.scheduler import Scheduler

        if self._scheduler is None:
            self._scheduler = Scheduler()
        client = Client(self._greeting, self._scheduler)

        def work() -> Json:
            result = tool_call.call(client, name, params)
            if result.get("isError") and self._program.has_changed():  # while the call waited or ran
                return failure(updates.restart_request())
            return result

        self._scheduler.add(Job(self.transport, request_id, name, work))

    def _result(self, method: str, params: Json) -> Json:
        if method == "initialize":
            self._greeting = params
            asked = params.get("protocolVersion")
            return {
                "protocolVersion": asked if asked in PROTOCOL_VERSIONS else PROTOCOL_VERSIONS[0],
                # Declaring the second makes Codex send the session's folder with each call.
                "capabilities": {"tools": {}, "experimental": {"codex/sandbox-state-meta": {}}},
                "serverInfo": {"name": "cairn", "version": __version__},
                "instructions": catalogue.instructions(),
            }
        if method == "tools/list":
            return {"tools": catalogue.listed()}
        if method == "ping":
            return {}
        raise ProtocolError(NO_SUCH_METHOD, f"Method not found: {method[:100]}")
