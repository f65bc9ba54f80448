"""`search`, `why` and `get`."""

from __future__ import annotations

import os
import sys
from argparse import Namespace

from cairn import hosts
from cairn.base.i18n import age_of, tr
from cairn.base.plumbing import clock
from cairn.cli import output
from cairn.cli.output import Style
from cairn.core.session import earlier
from cairn.core.session.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json


def search(options: Namespace) -> None:
    from cairn.lookup import search

    workspace = hosts.workspace()
    query = " ".join(options.query)
    hits = search.search(workspace, query, options.limit, options.source, options.kind, options.since, options.session)
    report_damage(workspace)
    if options.json:
        return output.show_json(hits)
    output.show_styled([_listed(hit) for hit in hits] or [tr("Nothing found.")])
    if hits and sys.stdout.isatty():
        output.show_styled([output.styled(tr("`cairn get ID` shows a hit whole."), Style.FAINT)])
    if not hits and earlier.is_due(workspace):
        output.warn(tr("Earlier sessions may be missing. `cairn import` reads them."))


def why(options: Namespace) -> None:
    from cairn.lookup import search
    from cairn.lookup.search import about_file

    search.check_limit(options.limit)
    workspace = hosts.workspace()
    found = about_file.why(workspace, options.path, os.getcwd(), options.limit)
    report_damage(workspace)
    if options.json:
        return output.show_json(found)
    parts = [_change(hit) for hit in found["sessions"]]
    if not parts:
        nothing = tr("No recorded session changed {path}. `cairn import` reads past sessions.", path=found["path"])
        parts.append(output.styled(nothing))
    if found["total"] > options.limit:
        parts.append(tr("{n} earlier sessions are not shown; raise --limit.", n=found["total"] - options.limit))
    if found["entries"]:
        heading = output.styled(tr("Decisions and notes that name it:"), Style.HEADING)
        parts.append("\n".join([heading, *map(_listed, found["entries"])]))
    output.show_styled(["\n\n".join(parts)])


def get(options: Namespace) -> None:
    from cairn.core import by_id

    workspace = hosts.workspace()
    if options.output or options.cursor:
        return _show_output(workspace, options)
    found = by_id.get(workspace, options.id)
    report_damage(workspace)
    if options.json:
        return output.show_json(found)
    output.show(_described(found))


def said(options: Namespace) -> None:
    from cairn.lookup import said

    page = said.page(hosts.workspace(), options.cursor, of_all_projects=options.all_projects)
    if options.json:
        return output.show_json(page)
    rows = []
    for each in page["sessions"]:
        heading = [each["date"], each["session"][:13], each["project"] if options.all_projects else ""]
        rows.append(output.styled(" ".join(filter(None, heading)), Style.HEADING))
        rows += [output.styled(f"- {text}") for text in each["messages"]]
    output.show_styled(rows or [tr("No message of yours is on record. `cairn import` reads past sessions.")])
    if page["nextCursor"]:
        output.warn(tr("There is more: add --cursor {cursor}.", cursor=page["nextCursor"]))


def report_damage(workspace: Workspace) -> None:
    for complaint in workspace.memory_damage():
        output.warn(complaint)


def _show_output(workspace: Workspace, options: Namespace) -> None:
    from cairn.lookup import command_output

    page = command_output.page(workspace, options.id, options.cursor)
    if options.json:
        return output.show_json(page)
    output.show(page["output"])
    if page["nextCursor"]:
        output.warn(tr("There is more: add --cursor {nextCursor} (of {characters} characters).", **page))


def _change(hit: Json) -> str:
    heading = tr("{age}, session {session}: {path} [{id}]", **{**hit, "session": hit["session"][:13]})
    facts = {tr("Request"): hit["title"], tr("The agent said"): hit["snippet"], tr("Commit"): hit["commit"]}
    rows = [output.styled(f"  {label}: {value}") for label, value in facts.items() if value]
    return "\n".join([output.styled(heading, Style.HEADING), *rows])


def _listed(hit: Json) -> str:
    row = output.styled(hit["id"], Style.NAME) + output.styled(f"  {_label(hit)}: {hit['title']}")
    if remarks := ", ".join(filter(None, [hit["age"], hit["remark"]])):
        row += output.styled(f" [{remarks}]", Style.FAINT)
    if hit["snippet"] not in hit["title"]:
        row += output.styled(f"\n    {hit['snippet']}")
    return row


def _label(hit: Json) -> str:
    kind = str(hit["kind"])
    if hit["source"] == "memory":
        return f"{tr('note')} ({kind})"
    words = {"constraint": tr("rule"), "brief": tr("summary"), "discarded": tr("dead end")}
    return {**words, "user": tr("user"), "assistant": tr("agent")}.get(kind, kind.replace("_", " "))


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
