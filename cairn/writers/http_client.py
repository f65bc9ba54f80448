"""One JSON request over HTTP: bounded in time, size and retries, and never redirected."""

from __future__ import annotations

import http.client
import json
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

from cairn.condense.writer import RateLimitError, WriterError
from cairn.i18n import tr
from cairn.support.fastjson import load_object, objects_at, text_at

ATTEMPTS = 3
LONGEST_WAIT = 30.0
MAX_REPLY_BYTES = 4 << 20
_PASSING = (408, 409, 429, *range(500, 600))


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would send the key along to wherever the server points."""

    def redirect_request(self, *details: Any, **named: Any) -> None:
        return None


def post(url: str, headers: dict[str, str], body: object, seconds: int, on_sent: Callable[[], None]) -> dict[str, Any]:
    request = urllib.request.Request(url, json.dumps(body).encode(), {"content-type": "application/json", **headers})
    for attempt in range(1, ATTEMPTS + 1):
        status, after, reply = _exchange(request, seconds, on_sent)
        if status == 200:
            return reply
        wait = _wait(after, reply, 0.25 * 2**attempt)
        out_of_credit = text_at(reply, "error", "code") == "insufficient_quota"
        turned_away = out_of_credit or wait > LONGEST_WAIT
        if status not in _PASSING or turned_away or attempt == ATTEMPTS:
            break
        time.sleep(wait)
    said = text_at(reply, "error", "message") or text_at(reply, "error")
    said = tr("a redirect, which Cairn does not follow") if 300 <= status < 400 else said
    raise (RateLimitError if turned_away else WriterError)(f"HTTP {status}: {said}".rstrip(": "))


def _exchange(
    request: urllib.request.Request, seconds: int, on_sent: Callable[[], None]
) -> tuple[int, str, dict[str, Any]]:
    is_local = urlsplit(request.full_url).hostname in ("localhost", "127.0.0.1", "::1")
    opener = urllib.request.build_opener(_NoRedirects, urllib.request.ProxyHandler({} if is_local else None))
    deadline, data = time.monotonic() + seconds, b""
    try:
        try:
            response = opener.open(request, timeout=seconds)
        except urllib.error.HTTPError as refusal:
            response = refusal
        on_sent()
        with response:
            while chunk := response.read1(1 << 16):
                data += chunk
                if len(data) > MAX_REPLY_BYTES or time.monotonic() > deadline:
                    raise WriterError(tr("The server's reply is too long or too slow."))
        return response.status, response.headers.get("retry-after", ""), load_object(data)
    except (OSError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", error)
        if not isinstance(cause, ConnectionRefusedError):
            on_sent()  # in doubt, say that it left
        raise WriterError(tr("No answer from {host}: {cause}", host=request.host, cause=cause)) from None


def _wait(header: str, reply: object, default: float) -> float:
    """Retry-After has seconds or a date; Gemini says it in the error's details."""
    delays = [text_at(detail, "retryDelay").removesuffix("s") for detail in objects_at(reply, "error", "details")]
    told = header.strip() or next(filter(None, delays), "")
    try:
        seconds = float(told) if told[:1].isdecimal() else parsedate_to_datetime(told).timestamp() - time.time()
    except (TypeError, ValueError):
        return default
    return max(0.0, seconds)
