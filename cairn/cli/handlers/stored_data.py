"""`audit`, `export` and `forget`."""

from __future__ import annotations

import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from cairn import hosts
from cairn.cli import inputs, output
from cairn.errors import CairnError
from cairn.i18n import tr
from cairn.ledger import exchange
from cairn.manage import erase, ledger_files
from cairn.reports.audit import audit as audit_reports
from cairn.reports.audit import fate_names, kind_names
from cairn.rules import book
from cairn.support.text import clip
from cairn.system import streams

if TYPE_CHECKING:
    from cairn.support.fastjson import Json

_LISTED = 15


def audit(options: Namespace) -> None:
    reports = audit_reports(hosts.workspace(), hosts.every(), options.session)
    if options.json:
        return output.show_json(reports)
    tables = [_table(report, whole=bool(options.session) or len(reports) == 1) for report in reports]
    output.show("\n\n".join(tables) or tr("No session of this project has been compacted yet."))


def export(options: Namespace) -> None:
    workspace = hosts.workspace()
    if options.markdown:
        return streams.show(ledger_files.as_markdown(workspace))
    for line in exchange.export(workspace.ledger):
        sys.stdout.buffer.write(line.encode() + b"\n")
    sys.stdout.buffer.flush()


def forget(options: Namespace) -> None:
    workspace = hosts.workspace()
    if options.session is not None and (options.project or not options.session.strip()):
        raise CairnError(tr("Name one session, or pass --project."))
    session = erase.session_named(workspace, hosts.every(), options.session) if options.session else ""
    guarded = (
        [rule for rule in workspace.ledger.guarded() if session in ("", rule.session)]
        if hosts.is_agents_shell()
        else []
    )
    notice = book.before_ending(workspace, guarded, options.quote)
    what = tr("session {id}", id=session) if session else tr("all of {path}", path=workspace.project.main_worktree)
    inputs.confirm(tr("Erase {what} from Cairn's ledger and history, for good?", what=what), options.yes)
    for copy in erase.forget(workspace, hosts.every(), session):
        streams.warn(tr("{path} is a damaged copy that may still hold some of it.", path=copy))
    book.tell(workspace, notice)
    streams.show(tr("Erased {what}. The host's transcripts and the project's .cairn folder are untouched.", what=what))


def _table(report: Json, *, whole: bool) -> str:
    names, fates = kind_names(), fate_names()
    host = hosts.named(report["host"]).title
    rows = [
        tr(
            "Compaction {n} of session {id} ({host}, {time})",
            n=report["number"],
            id=report["session"],
            host=host,
            time=report["time"][:16],
        )
    ]
    if report["summary"] == "encrypted":
        rows.append(tr("The summary is encrypted, so only the messages that the host retained count as kept."))
    rows.append(f"{'':<16}" + "".join(f"{title:>22}" for title in fates.values()))
    for kind, name in names.items():
        counts = [sum((fact["kind"], fact["fate"]) == (kind, fate) for fact in report["facts"]) for fate in fates]
        rows.append(f"  {name:<14}" + "".join(f"{count:>22}" for count in counts))
    facts = sorted(report["facts"], key=lambda fact: (fact["fate"] == "kept", fact["kind"] != "constraint"))
    rows.append("")
    shown = facts if whole else facts[:_LISTED]
    for fact in shown:
        fate = fates[fact["fate"]]
        if fact["host"] is False:
            fate = tr("lost by host") + ", " + fate
        if fact["partial"]:
            fate += ", " + tr("only in part")
        rows.append(f"  {names[fact['kind']]:<12} {fate:<32} {clip(fact['text'], 120)}")
    if not whole and len(facts) > _LISTED:
        more = f"`cairn audit --session {report['session']}`"
        rows.append("  " + tr("Left out: {counts}. See {commands}.", counts=len(facts) - _LISTED, commands=more))
    return "\n".join(rows)
