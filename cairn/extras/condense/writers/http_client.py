"""One JSON request over HTTP: bounded in time, size and retries, and never redirected."""

from __future__ import annotations

import http.client
import json
import time
import urllib.error
import urllib.request
from typing import Any
from urllib.parse import urlsplit

from cairn.base.i18n import tr
from cairn.extras.condense.writer import FinalError, Writer, WriterError
from cairn.extras.condense.writers.response import Response

ATTEMPTS = 3
LONGEST_WAIT = 30.0
MAX_REPLY_BYTES = 4 << 20


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would send the key along to wherever the server points."""

    def redirect_request(self, *details: Any, **named: Any) -> None:
        return None


def post(url: str, headers: dict[str, str], body: object, seconds: int, writer: Writer) -> dict[str, Any]:
    """Every retry of a failed request happens here, so what it raises is a FinalError."""
    request = urllib.request.Request(url, json.dumps(body).encode(), {"content-type": "application/json", **headers})
    attempt = 0
    while True:
        writer.stop_if_cancelled()
        attempt += 1
        try:
            response = _exchange(request, seconds, writer)
        except WriterError as silence:
            if attempt > 1:  # each such attempt may take the whole time limit
                raise FinalError(str(silence)) from None
            continue
        if response.succeeded():
            return response.body
        wait = response.wait(default=0.25 * 2**attempt)
        if attempt == ATTEMPTS or wait > LONGEST_WAIT or not response.may_be_retried():
            raise response.error()
        time.sleep(wait)


def _exchange(request: urllib.request.Request, seconds: int, writer: Writer) -> Response:
    is_local = urlsplit(request.full_url).hostname in ("localhost", "127.0.0.1", "::1")
    opener = urllib.request.build_opener(_NoRedirects, urllib.request.ProxyHandler({} if is_local else None))
    deadline, data = time.monotonic() + seconds, b""
    try:
        try:
            response = opener.open(request, timeout=seconds)
        except urllib.error.HTTPError as refusal:
            response = refusal
        writer.sent = True
        with response:
            while chunk := response.read1(1 << 16):
                writer.stop_if_cancelled()
                data += chunk
                if len(data) > MAX_REPLY_BYTES or time.monotonic() > deadline:
                    raise WriterError(tr("The server's reply is too long or too slow."))
        return Response(response.status, response.headers, data)
    except (OSError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", error)
        if not isinstance(cause, ConnectionRefusedError):
            writer.sent = True  # in doubt, say that it left
        raise WriterError(tr("No answer from {host}: {cause}", host=request.host, cause=cause)) from None
