"""`search`, `get` and `archive`."""

from __future__ import annotations

from argparse import Namespace

from cairn import hosts
from cairn.cli import output
from cairn.i18n import age_of, tr
from cairn.session.workspace import Workspace
from cairn.support import clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json


def search(options: Namespace) -> None:
    from cairn import search

    workspace = hosts.workspace()
    hits = search.search(workspace, " ".join(options.query), options.limit, options.source)
    report_damage(workspace)
    if options.json:
        return output.show_json(hits)
    output.show("\n".join(map(_listed, hits)) or tr("Nothing found."))


def get(options: Namespace) -> None:
    from cairn.reports import lookup

    workspace = hosts.workspace()
    found = lookup.get(workspace, options.id)
    report_damage(workspace)
    if options.json:
        return output.show_json(found)
    output.show(_described(found))


def archive(options: Namespace) -> None:
    from cairn.cli import inputs
    from cairn.reports import lookup

    archived = lookup.archive(hosts.workspace(), options.id, inputs.agents_quote(options))
    output.show(tr("Archived {id}.", id=archived))


def report_damage(workspace: Workspace) -> None:
    for complaint in workspace.memory_damage():
        output.warn(complaint)


def _listed(hit: Json) -> str:
    remark = f" [{hit['remark']}]" if hit["remark"] else ""
    details = f"\n    {hit['snippet']}" if hit["snippet"] not in hit["title"] else ""
    return f"{hit['id']}  {hit['source']} {hit['kind']}: {hit['title']}{remark}{details}"


def _described(found: Json) -> str:
    before, after = (
        [f"[{t['id']}] {t['kind']}: {t['text']}" for t in found.pop(side, ())] for side in ("before", "after")
    )
    facts = {name: "; ".join(value) if isinstance(value, list) else value for name, value in found.items() if value}
    if found.get("exit_code") == 0:
        facts["exit_code"] = 0
    text = facts.pop("text", "") or facts.pop("body", "")
    if found["source"] == "memory":
        facts["time"] += f" ({age_of(clock.parse_iso(facts['time']))})"
    header = "\n".join(f"{name}: {value}" for name, value in facts.items())
    return "\n\n".join([header, *before, f"→ {text}" if before or after else str(text), *after])
