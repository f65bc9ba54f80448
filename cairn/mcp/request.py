"""The client's requests, alone or in a batch, and the way back for their answers."""

from __future__ import annotations

import threading

from cairn.mcp import revisions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json
    from cairn.mcp.transport import ProtocolError, Transport


class RequestBatch:
    """Holds its requests' answers back, and sends them as one array once none is outstanding."""

    def __init__(self, transport: Transport, size: int) -> None:
        self._transport = transport
        self._outstanding = size
        self._answers: list[Json] = []
        self._lock = threading.Lock()

    def settle(self, answer: Json | None) -> None:
        """Once for each member. None stands for one that gets no answer."""
        with self._lock:
            if answer:
                self._answers.append(answer)
            self._outstanding -= 1
            if self._answers and not self._outstanding:
                self._transport.send_batch(self._answers)


class Request:
    """It is settled once, by whichever thread comes first: with a result, with an error, or with silence."""

    def __init__(self, transport: Transport, request_id: object, batch: RequestBatch | None = None) -> None:
        self.id = request_id
        self.batch = batch
        self.is_stateless = False
        self._transport = transport
        self._settled = threading.Lock()

    @property
    def is_settled(self) -> bool:
        return self._settled.locked()

    def answer(self, result: Json) -> None:
        if self.is_stateless:
            result = revisions.stateless_result(result)
        self._settle({"id": self.id, "result": result})

    def refuse(self, error: ProtocolError) -> None:
        self._settle({"id": self.id, "error": error.as_json()})

    def leave_unanswered(self) -> None:
        self._settle(None)

    def _settle(self, answer: Json | None) -> None:
        if not self._settled.acquire(blocking=False):
            return
        if self.batch:
            self.batch.settle(answer)
        elif answer:
            self._transport.send(**answer)
