"""One tool call under way: its thread, its time limit and its one answer."""

from __future__ import annotations

import queue
import threading
import time

from cairn import errors, i18n
from cairn.i18n import tr
from cairn.mcp.transport import failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from cairn.mcp.transport import Transport
    from cairn.support.fastjson import Json

TIME_LIMIT = 50  # seconds; under a minute, which is when many clients give up without learning why
CLOSING_LIMIT = 10  # seconds that a call still gets once the client has closed our input
CONDENSE_CLOSING_LIMIT = 600
_TICK = 0.2


class _Stopped(BaseException):
    """Not an Exception, so that no step's own error handling swallows it."""


class Job:
    """One thread does the work. A second watches the clock and answers, so the answer comes even if the work hangs."""

    def __init__(self, transport: Transport, request_id: object, tool: str, work: Callable[[], Json]) -> None:
        self.request_id = request_id
        self.question_id = ""  # of the request to the client that it waits on
        self.worker = threading.Thread(target=self._work, daemon=True)
        self.over = threading.Event()
        self._transport = transport
        self._tool = tool
        self._compute_result = work
        self._result: Json | None = None
        self._replies: queue.SimpleQueue[Json] = queue.SimpleQueue()
        self._cancelled = False
        self._input_closed = False
        self._started = 0.0
        self._deadline = float("inf")

    @property
    def closing_limit(self) -> int:
        return CONDENSE_CLOSING_LIMIT if self._tool == "condense" else CLOSING_LIMIT

    def start(self) -> None:
        if self._cancelled:
            self.over.set()
            return
        self._started = time.monotonic()
        if self._tool != "condense":  # it has the `timeout` setting, and the client may be asking its user
            self._deadline = self._started + TIME_LIMIT
        self.worker.start()
        threading.Thread(target=self._supervise, daemon=True).start()

    def ask(self, question_id: str, method: str, params: Json) -> Json:
        if self._cancelled or self._input_closed:
            return {}
        self.question_id = question_id
        self._transport.send(id=question_id, method=method, params=params)
        return self._replies.get()

    def take_reply(self, reply: Json) -> None:
        self.question_id = ""
        self._replies.put(reply)

    def cancel(self) -> None:
        """Work that has begun goes on, but the client wants no answer."""
        self._cancelled = True
        self.take_reply({})

    def note_closed_input(self) -> None:
        self._input_closed = True
        self.take_reply({})

    def _work(self) -> None:
        i18n.reset()
        try:
            self._result = self._compute_result()
        except _Stopped:
            pass
        except Exception as error:
            errors.log(self._tool, error)
            kind = type(error).__name__
            self._result = failure(tr("Unexpected {kind}. The details are in {log}.", kind=kind, log=errors.log_path()))

    def _supervise(self) -> None:
        try:
            self._wait_for_worker()
            if self._result is None:
                self._give_up()
            else:
                self._answer(self._result)
        finally:
            self.over.set()

    def _wait_for_worker(self) -> None:
        while self.worker.is_alive() and time.monotonic() < self._deadline:
            if self._input_closed:
                self._deadline = min(self._deadline, time.monotonic() + self.closing_limit)
            self.worker.join(_TICK)

    def _give_up(self) -> None:
        thread_id = self.worker.ident or 0
        i18n.use_language_of(thread_id)
        complaint = tr(
            "{tool} gave no result in {n} seconds and was stopped. What it had stored by then is kept. "
            "If it happens again, run `cairn doctor`.",
            tool=self._tool,
            n=int(time.monotonic() - self._started),
        )
        self._answer(failure(complaint))
        errors.log(self._tool, complaint)
        if self.worker.is_alive():
            _stop(thread_id)

    def _answer(self, result: Json) -> None:
        if self._cancelled:
            return
        try:
            self._transport.send(id=self.request_id, result=result)
        except BrokenPipeError:
            pass  # the client has gone


def _stop(thread_id: int) -> None:
    """Raises in that thread at its next Python statement, which ends a loop and frees the locks that it holds."""
    import ctypes

    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread_id), ctypes.py_object(_Stopped))
