"""Starts tool calls in the order they came, and passes them what the client says about them."""

from __future__ import annotations

import queue
import sys
import threading

from cairn.mcp.job import Job
from cairn.mcp.transport import INVALID_PARAMS, ProtocolError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json
    from cairn.mcp.request import Request

# Seconds that a call has to itself before the next one starts. A search sent right after a save then finds the note.
HEAD_START = 2.0


class Scheduler:
    def __init__(self) -> None:
        self._jobs: list[Job] = []
        self._waiting: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._starter = threading.Thread(target=self._start_in_order, daemon=True)
        self._starter.start()
        # Beside a thread that computes, every other one waits this long after each system call. The default is 5 ms.
        sys.setswitchinterval(0.0002)

    def add(self, job: Job) -> None:
        unanswered = [earlier for earlier in self._jobs if not earlier.over.is_set()]
        self._jobs = [*unanswered, job]
        self._waiting.put(job)

    def current(self) -> Job:
        """The call that this thread works for."""
        return next(job for job in self._jobs if job.worker is threading.current_thread())

    def pass_reply(self, reply: Json) -> None:
        for job in self._jobs:
            if job.question_id and job.question_id == reply.get("id"):
                job.take_reply(reply)

    def continue_call(self, request: Request, params: Json) -> None:
        """A stateless client replies to a question by repeating its call."""
        for job in self._jobs:
            if job.is_continued_by(params):
                job.continue_with(request, params)
                return
        raise ProtocolError(INVALID_PARAMS, "This requestState is not this call's, or has expired. Call without it")

    def cancel(self, request_id: object) -> None:
        """The id is that of a call, or of a call's question to the client."""
        for job in self._jobs:
            if job.request.id == request_id and not job.request.is_settled:
                job.cancel()
        self.pass_reply({"id": request_id})

    def finish(self) -> None:
        """The input has ended. Returns once every call is answered or given up."""
        for job in self._jobs:
            job.note_closed_input()
        self._waiting.put(None)
        self._starter.join()
        for job in self._jobs:
            job.over.wait(job.closing_limit + 2)  # even writing the answer can block

    def _start_in_order(self) -> None:
        for job in iter(self._waiting.get, None):
            job.start()
            job.over.wait(HEAD_START)
