"""The program at the other end, as a tool call sees it."""

from __future__ import annotations

from cairn.support.fastjson import dig, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.mcp.scheduler import Scheduler
    from cairn.support.fastjson import Json


class Client:
    """`greeting` is what it said of itself in `initialize`."""

    def __init__(self, greeting: Json, scheduler: Scheduler) -> None:
        self.name = text_at(greeting, "clientInfo", "name")
        self.offers_sampling = dig(greeting, "capabilities", "sampling") is not None
        self._scheduler = scheduler

    def ask(self, request_id: str, method: str, params: Json) -> Json:
        """A tool call's own request to the client. The answer has no result if the client cancels or goes away."""
        return self._scheduler.current().ask(request_id, method, params)
