"""`cairn hook EVENT`. Whatever happens, it ends soon and with 0: exit code 2 would block the user's prompt."""

from __future__ import annotations

import signal
import sys

from cairn import hosts
from cairn.base import config, errors, paths
from cairn.base.i18n import tr
from cairn.base.plumbing import files, jsondata
from cairn.base.plumbing.text import clip
from cairn.base.process import streams
from cairn.core.hooks import dispatch
from cairn.upkeep import upgrade

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

_MOST_TEXTS, _MOST_WRITTEN = 20, 50_000  # of an edit's texts, and of the characters of each, that are looked at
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
        if output := answer(event, payload):
            streams.write(output + "\n")
    except BaseException as error:
        host_has_gone = event == "stop" and isinstance(error, streams.NoPayloadError)  # as a headless one may
        if config.Settings()["enabled"] and not host_has_gone:
            errors.log(event or "hook", error)
            if event == "session-start" and not isinstance(error, (errors.CairnError, OSError)):
                _tell_of_fault(error)
    _set_alarm(0)
    return 0


def answer(event: str, payload: Json) -> str:
    """What the hook prints."""
    host = hosts.sender_of(payload)
    if not host:  # a reply in the wrong shape might break its session, so only `doctor` is told
        files.write(paths.UNKNOWN_HOST(), clip(", ".join(payload), 300))
        return ""
    if event == "session-start":
        errors.attempt(event, host.equip_shell)
    is_upgraded = config.is_switched_off() or upgrade.for_hook()
    call = host.read_call(event, payload)
    if call.edited:
        call.written = [text[:_MOST_WRITTEN] for text in jsondata.strings_in(payload.get("tool_input"))[:_MOST_TEXTS]]
    reply = dispatch.handle(call, host, hosts.named)
    if reply and not is_upgraded:  # the stores may still hold secrets that earlier patterns missed
        from cairn.base import secrets

        reply.context = secrets.redact(reply.context)
    if reply and reply.rebuild_in:
        from cairn.base.process import relaunch

        relaunch.start_detached("render", folder=reply.rebuild_in, quiet=True)
    return host.write_reply(call, payload, reply) if reply else ""


def _tell_of_fault(error: BaseException) -> None:
    """In the one form that every host with notices understands, since the sender may not be known yet."""
    notice = tr(
        "Cairn could not prepare this session ({kind}). `cairn doctor` has the details.", kind=type(error).__name__
    )
    streams.show_json({"systemMessage": notice})


def _set_alarm(seconds: int) -> None:
    def ring(*details: object) -> None:
        raise _OutOfTime(f"no result after {TIME_LIMIT} seconds")

    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, ring)
        signal.alarm(seconds)
