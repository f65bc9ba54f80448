"""One tool call under way: its thread, its time limit and its one answer."""

from __future__ import annotations

import os
import queue
import threading
import time

from cairn.base import errors, i18n
from cairn.base.i18n import tr
from cairn.base.plumbing.jsondata import dig
from cairn.mcp import catalogue
from cairn.mcp.transport import failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from cairn.base.plumbing.jsondata import Json
    from cairn.mcp.request import Request
    from cairn.mcp.transport import Transport

TIME_LIMIT = 50  # seconds; under a minute, which is when many clients give up without learning why
CLOSING_LIMIT = 10  # seconds that a call still gets once the client has closed our input
CONDENSE_CLOSING_LIMIT = 600
REPEAT_LIMIT = 3600  # seconds that a stateless client has to repeat a call with what it was asked for
_TICK = 0.2


class _Stopped(BaseException):
    """Not an Exception, so that no step's own error handling swallows it."""


class Job:
    """One thread does the work. A second watches the clock and answers, so the answer comes even if the work hangs."""

    def __init__(self, transport: Transport, request: Request, params: Json, work: Callable[[], Json]) -> None:
        self.request = request
        self.question_id = ""  # of the request to the client that it waits on
        self.worker = threading.Thread(target=self._work, daemon=True)
        self.over = threading.Event()
        self._transport = transport
        self._tool: str = params["name"]
        self._arguments = params.get("arguments")
        self._may_ask_a_model = self._tool == "condense" or catalogue.hands_off_with_mode(self._tool, self._arguments)
        self._input_required: Json = {}  # the answer that put the open question to a stateless client
        self._compute_result = work
        self._result: Json | None = None
        self._replies: queue.SimpleQueue[Json] = queue.SimpleQueue()
        self._cancelled = False
        self._input_closed = False
        self._started = 0.0
        self._deadline = float("inf")

    @property
    def closing_limit(self) -> int:
        return CONDENSE_CLOSING_LIMIT if self._may_ask_a_model else CLOSING_LIMIT

    def start(self) -> None:
        if self._cancelled:
            self.over.set()
            return
        self._started = time.monotonic()
        if not self._may_ask_a_model:  # it has the `timeout` setting, and the client may be asking its user
            self._deadline = self._started + TIME_LIMIT
        self.worker.start()
        threading.Thread(target=self._supervise, daemon=True).start()

    def stop_if_cancelled(self) -> None:
        """For the worker, before a step that leaves a trace."""
        if self._cancelled:
            raise _Stopped

    def ask(self, question_id: str, method: str, params: Json) -> Json:
        self.stop_if_cancelled()
        if self._input_closed:
            return {}
        self.question_id = question_id
        if self.request.is_stateless:
            reply = self._ask_in_the_answer({"method": method, "params": params})
        else:
            self._transport.send(id=question_id, method=method, params=params)
            reply = self._replies.get()
        if self._cancelled and not self.request.is_stateless:
            self._withdraw(question_id)
        self.stop_if_cancelled()
        return reply

    def take_reply(self, reply: Json) -> None:
        self.question_id = ""
        self._input_required = {}
        self._replies.put(reply)

    def is_continued_by(self, params: Json) -> bool:
        is_same_call = params["name"] == self._tool and params.get("arguments") == self._arguments
        return is_same_call and params["requestState"] == self._input_required.get("requestState")

    def continue_with(self, request: Request, params: Json) -> None:
        self.request = request
        result = dig(params, "inputResponses", self.question_id)
        if result is None:
            request.answer(self._input_required)
        else:
            self.take_reply({"result": result})

    def cancel(self) -> None:
        """The work ends before its next request to a model, and before it begins to store."""
        self._cancelled = True
        self.request.leave_unanswered()
        self.take_reply({})

    def note_closed_input(self) -> None:
        self._input_closed = True
        self.take_reply({})

    def _ask_in_the_answer(self, question: Json) -> Json:
        """A stateless client takes no requests. One that declines simply does not call again, which ends the work."""
        self._input_required = {
            "resultType": "input_required",
            "inputRequests": {self.question_id: question},
            "requestState": os.urandom(16).hex(),
        }
        self.request.answer(self._input_required)
        try:
            reply = self._replies.get(timeout=REPEAT_LIMIT)
        except queue.Empty:
            reply = {}
        if not reply:
            self.cancel()
        return reply

    def _withdraw(self, question_id: str) -> None:
        try:
            self._transport.send(method="notifications/cancelled", params={"requestId": question_id})
        except BrokenPipeError:
            pass  # the client has gone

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
            if self._cancelled and not self.worker.is_alive():
                return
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
        try:
            self.request.answer(result)
        except BrokenPipeError:
            pass  # the client has gone


def _stop(thread_id: int) -> None:
    """Raises in that thread at its next Python statement, which ends a loop and frees the locks that it holds."""
    import ctypes

    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread_id), ctypes.py_object(_Stopped))
