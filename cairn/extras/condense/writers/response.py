"""What an HTTP response says of a failure, and of trying again."""

from __future__ import annotations

import time
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import Any

from cairn.base.i18n import tr
from cairn.base.plumbing.jsondata import dig, load_any, number_at, objects_at, text_at
from cairn.base.plumbing.text import decode
from cairn.extras.condense.writer import FinalError, TokenLimitError

_PASSING = (408, 409, 429, *range(500, 600))
_BAD_REQUEST = (400, 413, 422)
_OVER_ALLOWANCE = (402, 429)
_ANSWER_KEYS = ("content", "choices", "candidates")
_MESSAGE_KEYS = ("error", "errors", "message", "detail", "msg")
_DEEPEST_MESSAGE = 5


class Response:
    def __init__(self, status: int, headers: Message, data: bytes) -> None:
        self._status = status
        self._headers = headers
        parsed = load_any(decode(data, "replace"))
        if isinstance(parsed, list) and parsed:  # Google wraps some errors in a list
            parsed = parsed[0]
        self.body: dict[str, Any] = parsed if isinstance(parsed, dict) else {}
        choice = next(iter(objects_at(self.body, "choices")), {})
        self._broke_off = bool(choice.get("error")) or choice.get("finish_reason") == "error"
        self._failure = choice if choice.get("error") else self.body

    def succeeded(self) -> bool:
        """A gateway may send status 200 before its model fails, and then has only the body to say so."""
        if self._status != 200 or self._broke_off:
            return False
        return any(self.body.get(key) for key in _ANSWER_KEYS) or not _message(self.body)

    def may_be_retried(self) -> bool:
        if self._exceeds_whole_allowance():
            return False
        told = self._headers.get("x-should-retry", "").strip().lower()
        if told in ("true", "false"):
            return told == "true"
        if text_at(self._failure, "error", "code") == "insufficient_quota":
            return False
        return self._code() in (200, *_PASSING)

    def wait(self, default: float) -> float:
        """In seconds. Gemini tells it in the error's details."""
        milliseconds = _number(self._headers.get("retry-after-ms", ""))
        if milliseconds is not None:
            return milliseconds / 1000
        header = self._headers.get("retry-after", "")
        told = [_number(header), _seconds_until(header)]
        for detail in objects_at(self._failure, "error", "details"):
            told.append(_number(text_at(detail, "retryDelay").removesuffix("s")))
        return next((seconds for seconds in told if seconds is not None), default)

    def error(self) -> FinalError:
        said = _message(self._failure)
        if 300 <= self._status < 400:
            said = tr("a redirect, which Cairn does not follow")
        elif self._broke_off and not said:
            said = tr("The model's answer was cut off.")
        complaint = f"HTTP {self._status}: {said}".rstrip(": ")
        if self._may_concern_the_cap():
            return TokenLimitError(complaint)
        return FinalError(complaint)

    def _may_concern_the_cap(self) -> bool:
        """Servers word a refused cap in any way, or not at all. Gemini answers a wrong key with 400."""
        said = _message(self._failure).lower()
        if self._code() in _BAD_REQUEST:
            return "api key" not in said
        return self._exceeds_whole_allowance() or (self._code() in _OVER_ALLOWANCE and "token" in said)

    def _exceeds_whole_allowance(self) -> bool:
        """The cap counts against the tokens allowed per minute. If it is more than all of them, no wait helps."""
        return self._code() == 429 and "too large" in _message(self._failure).lower()

    def _code(self) -> int:
        """The status, or the one that an error sent with status 200 names."""
        named = number_at(self._failure, "error", "code") or 0
        if self._status == 200 and 400 <= named < 600:
            return int(named)
        return self._status


def _message(value: object, depth: int = 0) -> str:
    """Servers nest it under various keys, as a string or as a list of errors."""
    if isinstance(value, str):
        return value
    if value is None or depth > _DEEPEST_MESSAGE:
        return ""
    if isinstance(value, list):
        return "; ".join(filter(None, (_message(item, depth + 1) for item in value)))
    return next(filter(None, (_message(dig(value, key), depth + 1) for key in _MESSAGE_KEYS)), "")


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if number >= 0 else None


def _seconds_until(date: str) -> float | None:
    try:
        return max(0.0, parsedate_to_datetime(date).timestamp() - time.time())
    except (TypeError, ValueError, OverflowError):
        return None
