"""`cairn hook EVENT`. Whatever happens, it ends soon and with 0: exit code 2 would block the user's prompt."""

from __future__ import annotations

import sys

from cairn import config, errors, hosts
from cairn.i18n import tr
from cairn.lifecycle import dispatch
from cairn.system import streams

TIME_LIMIT = 9  # seconds; the manifests allow ten


class _OutOfTime(BaseException):
    """Not an Exception, so that no step's own error handling swallows it."""


def run(arguments: list[str]) -> int:
    event = arguments[0] if arguments else ""
    try:
        _set_alarm(TIME_LIMIT)
        payload = streams.read_payload()
        if event not in dispatch.EVENTS:
            raise errors.CairnError(tr("Unknown hook event {event!r}.", event=event))
        host = hosts.sender_of(payload)
        call = host.read_call(event, payload)
        reply = dispatch.handle(call, host, hosts.named)
        if reply and (output := host.write_reply(call, payload, reply)):
            streams.write(output + "\n")
        if reply and reply.rebuild_in:
            from cairn.system import relaunch

            relaunch.start_detached("render", folder=reply.rebuild_in, quiet=True)
    except BaseException as error:
        if config.Settings()["enabled"]:
            errors.log(event or "hook", error)
    _set_alarm(0)
    return 0


def _set_alarm(seconds: int) -> None:
    def ring(*details: object) -> None:
        raise _OutOfTime(f"no result after {TIME_LIMIT} seconds")

    if sys.platform != "win32":
        signal = sys.modules["_signal"]  # the public module imports enum
        signal.signal(signal.SIGALRM, ring)
        signal.alarm(seconds)
