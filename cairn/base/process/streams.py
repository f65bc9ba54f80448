"""The standard streams as UTF-8, whatever the locale says."""

from __future__ import annotations

import sys

from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import jsondata
from cairn.base.plumbing.text import decode, printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

MAX_PAYLOAD_BYTES = 32 << 20


class NoPayloadError(CairnError):
    pass


def read_payload() -> Json:
    """The JSON object that a host sends to a hook or to the status line."""
    data = sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)
    if len(data) > MAX_PAYLOAD_BYTES:
        raise CairnError(tr("The host's payload is over the limit of {mb} MB.", mb=MAX_PAYLOAD_BYTES >> 20))
    try:
        payload = jsondata.loads(decode(data, "replace"))
    except ValueError as error:
        kind = CairnError if data else NoPayloadError
        raise kind(tr("The host's payload is not JSON: {error}", error=error)) from None
    if not isinstance(payload, dict):
        raise CairnError(tr("The host's payload is not a JSON object."))
    return payload


def write(text: str) -> None:
    sys.stdout.buffer.write(text.encode("utf-8", "replace"))
    sys.stdout.buffer.flush()


def show(text: str) -> None:
    """Prints for a person: stored text cannot drive the terminal."""
    write(printable(text) + "\n")


def show_json(value: object) -> None:
    write(jsondata.dumps(value) + "\n")


def warn(text: str) -> None:
    sys.stderr.buffer.write(f"cairn: {printable(text)}\n".encode("utf-8", "replace"))
    sys.stderr.buffer.flush()
