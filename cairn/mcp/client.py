"""The program at the other end, as a tool call sees it."""

from __future__ import annotations

from cairn.base.plumbing.jsondata import dig, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json
    from cairn.mcp.job import Job
    from cairn.mcp.scheduler import Scheduler


class Client:
    """`greeting` is what it said of itself in `initialize`, or in the request."""

    def __init__(self, greeting: Json, scheduler: Scheduler) -> None:
        self.name = text_at(greeting, "clientInfo", "name")
        self.offers_sampling = dig(greeting, "capabilities", "sampling") is not None
        self._scheduler = scheduler

    @property
    def job(self) -> Job:
        """Its call that this thread works for."""
        return self._scheduler.current()

    def ask(self, request_id: str, method: str, params: Json) -> Json:
        """A tool call's own request to the client. The answer has no result if the client goes away."""
        return self.job.ask(request_id, method, params)
