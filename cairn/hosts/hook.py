"""`cairn hook EVENT`. Whatever happens, it ends soon and with 0: exit code 2 would block the user's prompt."""

from __future__ import annotations

import sys

from cairn import config, errors, hosts, paths
from cairn.i18n import tr
from cairn.lifecycle import dispatch
from cairn.support import files
from cairn.support.text import clip
from cairn.system import streams

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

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
        _answer(event, payload)
    except BaseException as error:
        host_has_gone = event == "stop" and isinstance(error, streams.NoPayloadError)  # as a headless one may
        if config.Settings()["enabled"] and not host_has_gone:
            errors.log(event or "hook", error)
    _set_alarm(0)
    return 0


def _answer(event: str, payload: Json) -> None:
    host = hosts.sender_of(payload)
    if not host:  # a reply in the wrong shape might break its session, so only `doctor` is told
        files.write(paths.UNKNOWN_HOST(), clip(", ".join(payload), 300))
        return
    call = host.read_call(event, payload)
    reply = dispatch.handle(call, host, hosts.named)
    if reply and (output := host.write_reply(call, payload, reply)):
        streams.write(output + "\n")
    if reply and reply.rebuild_in:
        from cairn.system import relaunch

        relaunch.start_detached("render", folder=reply.rebuild_in, quiet=True)


def _set_alarm(seconds: int) -> None:
    def ring(*details: object) -> None:
        raise _OutOfTime(f"no result after {TIME_LIMIT} seconds")

    if sys.platform != "win32":
        signal = sys.modules["_signal"]  # the public module imports enum
        signal.signal(signal.SIGALRM, ring)
        signal.alarm(seconds)
