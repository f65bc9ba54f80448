"""`get` and `archive`."""

from __future__ import annotations

from argparse import Namespace

from cairn import hosts
from cairn.continuity import lookup
from cairn.i18n import tr
from cairn.support import streams

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json


def get(options: Namespace) -> None:
    found = lookup.entry(hosts.workspace(), options.id).as_json()
    if options.json:
        return streams.show_json(found)
    streams.show(_described(found))


def archive(options: Namespace) -> None:
    workspace = hosts.workspace()
    found = lookup.entry(workspace, options.id)
    lookup.archive(workspace, found)
    streams.show(tr("Archived {id}.", id=found.id))


def _described(found: Json) -> str:
    facts = {name: "; ".join(value) if isinstance(value, list) else value for name, value in found.items() if value}
    text = facts.pop("text", "")
    return "\n".join([*(f"{name}: {value}" for name, value in facts.items()), "", str(text)])
