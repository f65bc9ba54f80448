"""JSON-RPC messages, one a line, on standard input and output."""

from __future__ import annotations

import os
import sys
import threading

from cairn.base.plumbing import jsondata
from cairn.base.plumbing.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

MAX_MESSAGE_BYTES = 32 << 20
PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
INTERNAL_ERROR, UNSUPPORTED_VERSION = -32603, -32022


class ProtocolError(Exception):
    def __init__(self, code: int, message: str, data: Json | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.data = data

    def as_json(self) -> Json:
        error: Json = {"code": self.code, "message": str(self)}
        if self.data:
            error["data"] = self.data
        return error


class Transport:
    def __init__(self) -> None:
        self._input, self._output = sys.stdin.buffer, sys.stdout.buffer
        self._output_lock = threading.Lock()
        sys.stdout = sys.stderr  # a stray print must not reach the protocol
        self.closed = threading.Event()
        if sys.platform != "win32":  # there a process keeps its parent's id
            threading.Thread(target=self._end_with_parent, args=(os.getppid(),), daemon=True).start()

    def receive(self) -> Json | list[object] | None:
        """The next message or batch, or None when the input has ended. A malformed one is answered and skipped."""
        while line := self._input.readline(MAX_MESSAGE_BYTES + 1):
            try:
                if line.strip():
                    return self._parse(line)
            except ProtocolError as error:
                self.send(id=None, error=error.as_json())
        return None

    def send(self, **message: object) -> None:
        self._write({"jsonrpc": "2.0", **message})

    def send_batch(self, messages: list[Json]) -> None:
        self._write([{"jsonrpc": "2.0", **message} for message in messages])

    def _end_with_parent(self, parent: int) -> None:
        """Another process may hold the pipe open after the host is gone."""
        while not self.closed.wait(0.5):
            if os.getppid() != parent:
                os._exit(0)

    def _write(self, content: object) -> None:
        line = jsondata.dumps(content).encode() + b"\n"
        with self._output_lock:
            self._output.write(line)
            self._output.flush()

    def _parse(self, line: bytes) -> Json | list[object]:
        if len(line) > MAX_MESSAGE_BYTES:
            while line and not line.endswith(b"\n"):
                line = self._input.readline(1 << 20)
            raise ProtocolError(INVALID_REQUEST, f"The message is over the limit of {MAX_MESSAGE_BYTES >> 20} MB")
        try:
            message = jsondata.loads(decode(line, "replace"))
        except ValueError as error:
            raise ProtocolError(PARSE_ERROR, f"Not JSON: {error}") from None
        if isinstance(message, list) and message:
            return message
        return checked_message(message)


def checked_message(message: object) -> Json:
    if not isinstance(message, dict) or not isinstance(message.get("id"), (str, int, float, type(None))):
        raise ProtocolError(INVALID_REQUEST, "A message is one JSON object, and its id a string or a number")
    return message


def failure(complaint: str) -> Json:
    """The result of a tool call that has failed."""
    return {"content": [{"type": "text", "text": complaint}], "isError": True}
