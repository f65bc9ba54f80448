"""`cairn mcp`: answers the protocol's methods. Nothing of the stores is imported until a tool is called."""

from __future__ import annotations

from cairn import __version__
from cairn.mcp import catalogue
from cairn.mcp.transport import INVALID_PARAMS, INVALID_REQUEST, NO_SUCH_METHOD, ProtocolError, Transport
from cairn.support.fastjson import text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

PROTOCOL_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")


class Server:
    def __init__(self) -> None:
        self.transport = Transport()
        self.client: Json = {}  # what the client said of itself
        self._waiting: list[Json] = []  # requests that came while we waited for an answer

    def serve(self) -> int:
        try:
            while (message := self._waiting.pop(0) if self._waiting else self.transport.receive()) is not None:
                self.answer(message)
        except (BrokenPipeError, KeyboardInterrupt):
            pass
        return 0

    def answer(self, message: Json) -> None:
        if "id" not in message or "result" in message or "error" in message:
            return  # a notification, or an answer that nobody waits for
        params = message.get("params") or {}
        try:
            if not isinstance(params, dict) or not text_at(message, "method"):
                raise ProtocolError(INVALID_REQUEST, "A request has a method, and its params are an object")
            self.transport.send(id=message["id"], result=self._result(message["method"], params))
        except ProtocolError as error:
            self.transport.refuse(message["id"], error)

    def ask(self, request_id: str, method: str, params: Json) -> Json:
        """Our own request to the client. The answer is empty if the client cancels or goes away."""
        self.transport.send(id=request_id, method=method, params=params)
        while (message := self.transport.receive()) is not None:
            if message.get("id") == request_id and "method" not in message:
                return message
            if message.get("method") == "notifications/cancelled":
                break
            if message.get("method") == "ping":
                self.answer(message)
            else:
                self._waiting.append(message)
        return {}

    def _result(self, method: str, params: Json) -> Json:
        if method == "initialize":
            self.client, asked = params, params.get("protocolVersion")
            return {
                "protocolVersion": asked if asked in PROTOCOL_VERSIONS else PROTOCOL_VERSIONS[0],
                # Declaring the second makes Codex send the session's folder with each call.
                "capabilities": {"tools": {}, "experimental": {"codex/sandbox-state-meta": {}}},
                "serverInfo": {"name": "cairn", "version": __version__},
                "instructions": catalogue.instructions(),
            }
        if method == "tools/list":
            return {"tools": catalogue.listed()}
        if method == "tools/call":
            name = text_at(params, "name")
            if name not in catalogue.TOOLS:
                raise ProtocolError(INVALID_PARAMS, f"Unknown tool {name!r}. Tools: {', '.join(catalogue.TOOLS)}")
            from cairn.mcp import calling

            return calling.call(self, name, params)
        if method == "ping":
            return {}
        raise ProtocolError(NO_SUCH_METHOD, f"Method not found: {method[:100]}")
