"""`search`, `why`, `get` and `archive`."""

from __future__ import annotations

import os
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
    query = " ".join(options.query)
    hits = search.search(workspace, query, options.limit, options.source, options.kind, options.since, options.session)
    report_damage(workspace)
    if options.json:
        return output.show_json(hits)
    output.show("\n".join(map(_listed, hits)) or tr("Nothing found."))


def why(options: Namespace) -> None:
    from cairn import search
    from cairn.search import about_file

    search.check_limit(options.limit)
    workspace = hosts.workspace()
    found = about_file.why(workspace, options.path, os.getcwd(), options.limit)
    report_damage(workspace)
    if options.json:
        return output.show_json(found)
    parts = [_change(hit) for hit in found["sessions"]]
    if not parts:
        parts.append(tr("No recorded session changed {path}. `cairn import` reads past sessions.", path=found["path"]))
    if found["total"] > options.limit:
        parts.append(tr("{n} earlier sessions are not shown; raise --limit.", n=found["total"] - options.limit))
    if found["entries"]:
        parts.append("\n".join([tr("Decisions and notes that name it:"), *map(_listed, found["entries"])]))
    output.show("\n\n".join(parts))


def get(options: Namespace) -> None:
    from cairn.reports import lookup

    workspace = hosts.workspace()
    if options.output or options.cursor:
        return _show_output(workspace, options)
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


def _show_output(workspace: Workspace, options: Namespace) -> None:
    from cairn.reports import command_output

    page = command_output.page(workspace, options.id, options.cursor)
    if options.json:
        return output.show_json(page)
    output.show(page["output"])
    if page["nextCursor"]:
        output.warn(tr("There is more: add --cursor {nextCursor} (of {characters} characters).", **page))


def _change(hit: Json) -> str:
    heading = tr("{age}, session {session}: {path} [{id}]", **{**hit, "session": hit["session"][:13]})
    facts = {tr("Request"): hit["title"], tr("The agent said"): hit["snippet"], tr("Commit"): hit["commit"]}
    return "\n".join([heading, *(f"  {label}: {value}" for label, value in facts.items() if value)])


def _listed(hit: Json) -> str:
    remarks = ", ".join(filter(None, [hit["age"], hit["remark"]]))
    remark = f" [{remarks}]" if remarks else ""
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
