"""`cairn mcp`: answers the protocol's methods. Nothing of the stores is imported until a tool is called.

The main thread only reads messages and gives the quick answers. Each tool call has a thread of its own.
"""

from __future__ import annotations

import threading

from cairn.base.plumbing.jsondata import dig, text_at
from cairn.mcp import catalogue, revisions, updates
from cairn.mcp.request import Request, RequestBatch
from cairn.mcp.transport import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    INVALID_REQUEST,
    NO_SUCH_METHOD,
    ProtocolError,
    Transport,
    checked_message,
    failure,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json
    from cairn.mcp.scheduler import Scheduler

_HOOKS_PATIENCE = 5  # seconds that a hook gets to finish once the input has ended


class Server:
    def __init__(self) -> None:
        self._program = updates.Program()
        self.transport = Transport()
        self._greeting: Json = {}  # what the client said of itself in `initialize` or `server/discover`
        self._hooks: list[threading.Thread] = []
        self._scheduler: Scheduler | None = None  # made at the first tool call

    def serve(self) -> int:
        try:
            while (message := self.transport.receive()) is not None:
                if isinstance(message, list):
                    self._handle_batch(message)
                else:
                    self._handle(message)
            if self._scheduler:
                self._scheduler.finish()
            for thread in self._hooks:
                thread.join(_HOOKS_PATIENCE)
        except (BrokenPipeError, KeyboardInterrupt):
            pass
        self.transport.closed.set()
        return 0

    def _handle_batch(self, members: list[object]) -> None:
        if self._greeting.get("protocolVersion") != revisions.WITH_BATCHES:
            error = ProtocolError(INVALID_REQUEST, f"Only revision {revisions.WITH_BATCHES} has batches")
            Request(self.transport, None).refuse(error)
            return
        batch = RequestBatch(self.transport, len(members))
        for member in members:
            try:
                message = checked_message(member)
            except ProtocolError as error:
                Request(self.transport, None, batch).refuse(error)
            else:
                self._handle(message, batch)

    def _handle(self, message: Json, batch: RequestBatch | None = None) -> None:
        is_reply = "result" in message or "error" in message
        if "id" in message and not is_reply:
            self._answer(Request(self.transport, message["id"], batch), message)
            return
        if self._scheduler and is_reply:
            self._scheduler.pass_reply(message)
        elif self._scheduler and message.get("method") == "notifications/cancelled":
            self._scheduler.cancel(dig(message, "params", "requestId"))
        if batch:
            batch.settle(None)

    def _answer(self, request: Request, message: Json) -> None:
        method = text_at(message, "method")
        params = message.get("params") or {}
        try:
            if not isinstance(params, dict) or not method:
                raise ProtocolError(INVALID_REQUEST, "A request has a method, and its params are an object")
            if method == "initialize":
                self._initialize(request, params)
            else:
                self._dispatch(request, method, params)
        except ProtocolError as error:
            request.refuse(error)
        except Exception:
            if not self._program.has_changed():
                raise
            request.refuse(ProtocolError(INTERNAL_ERROR, updates.restart_request()))

    def _initialize(self, request: Request, params: Json) -> None:
        if request.batch:
            raise ProtocolError(INVALID_REQUEST, "initialize may not be part of a batch")
        self._greeting = params
        request.answer(revisions.handshake(params))

    def _dispatch(self, request: Request, method: str, params: Json) -> None:
        greeting = self._greeting
        if stateless := revisions.stateless_greeting(params):
            request.is_stateless = True
            # A request need not name its client.
            greeting = {**stateless, "clientInfo": stateless["clientInfo"] or greeting.get("clientInfo")}
        if method == "tools/call":
            self._schedule(request, params, greeting)
        elif method == "tools/list":
            self._list_tools(request, greeting)
        elif method == "server/discover":
            self._discover(request, greeting)
        elif method == "ping":
            request.answer({})
        else:
            raise ProtocolError(NO_SUCH_METHOD, f"Method not found: {method[:100]}")

    def _discover(self, request: Request, greeting: Json) -> None:
        if not request.is_stateless:
            raise ProtocolError(NO_SUCH_METHOD, f"server/discover needs revision {revisions.STATELESS} in _meta")
        self._greeting.setdefault("clientInfo", greeting["clientInfo"])
        request.answer(revisions.discovery())

    def _list_tools(self, request: Request, greeting: Json) -> None:
        result: Json = {"tools": catalogue.listed(text_at(greeting, "clientInfo", "name"))}
        if request.is_stateless:
            result.update(revisions.NOT_CACHED)
        request.answer(result)

    def _schedule(self, request: Request, params: Json, greeting: Json) -> None:
        name = text_at(params, "name")
        if name == "hook" and isinstance(given := params.get("arguments"), dict):
            from cairn.mcp import hook_tool

            self._hooks = [
                *filter(threading.Thread.is_alive, self._hooks),
                hook_tool.start(request, given, self._program),
            ]
            return
        if name not in catalogue.TOOLS:
            raise ProtocolError(INVALID_PARAMS, f"Unknown tool {name!r}. Tools: {', '.join(catalogue.TOOLS)}")
        if self._program.has_changed():
            request.answer(failure(updates.restart_request()))
            return
        from cairn.mcp import tool_call
        from cairn.mcp.client import Client
        from cairn.mcp.job import Job
        from cairn.mcp.scheduler import Scheduler

        if self._scheduler is None:
            self._scheduler = Scheduler()
        if request.is_stateless and params.get("requestState") is not None:
            self._scheduler.continue_call(request, params)
            return
        client = Client(greeting, self._scheduler)

        def work() -> Json:
            result = tool_call.call(client, name, params)
            if result.get("isError") and self._program.has_changed():  # while the call waited or ran
                return failure(updates.restart_request())
            return result

        self._scheduler.add(Job(self.transport, request, params, work))
