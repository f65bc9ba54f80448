"""`audit`, `export`, `sync` and `forget`."""

from __future__ import annotations

import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from cairn import hosts
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing.text import clip
from cairn.base.process import streams
from cairn.cli import inputs, output
from cairn.core.inject import bullets
from cairn.core.rules import book
from cairn.core.session import outbox
from cairn.core.session.state import Session
from cairn.lookup.audit import audit as audit_reports
from cairn.lookup.audit import fate_names, kind_names
from cairn.stores.ledger import exchange
from cairn.upkeep import erase, ledger_files
from cairn.upkeep.sync import run as syncing

if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json
    from cairn.core.session.workspace import Workspace

_LISTED = 15


def audit(options: Namespace) -> None:
    reports = audit_reports(hosts.workspace(), hosts.every(), options.session)
    if options.json:
        return output.show_json(reports)
    tables = [_table(report, whole=bool(options.session) or len(reports) == 1) for report in reports]
    output.show("\n\n".join([*tables, _total(reports)]))


def _total(reports: list[Json]) -> str:
    if not reports:
        return tr("No session of this project has been compacted yet.")
    fates = [fact["fate"] for report in reports for fact in report["facts"]]
    counts = ", ".join(f"{fates.count(fate)} {name}" for fate, name in fate_names().items())
    return tr("Total (compactions: {n}): {counts}.", n=len(reports), counts=counts)


def export(options: Namespace) -> None:
    workspace = hosts.workspace()
    if options.markdown:
        return streams.show(ledger_files.as_markdown(workspace, only_personal=options.personal))
    for line in exchange.export(workspace.ledger.personal if options.personal else workspace.ledger):
        sys.stdout.buffer.write(line.encode() + b"\n")
    sys.stdout.buffer.flush()
    if not options.personal and workspace.ledger.personal.rules():
        output.warn(tr("Your personal rules are not in it. `cairn export --personal` prints those."))


def _forget_personal(options: Namespace) -> None:
    workspace = hosts.workspace()
    if options.session is not None or options.project:
        raise CairnError(tr("Name one session, or pass --project or --personal."))
    news = book.before_ending(workspace, workspace.ledger.personal.rules() * hosts.is_agents_shell(), options.quote)
    inputs.confirm(tr("Erase all your personal rules, for good?"), options.yes)
    with syncing.forgetting(workspace, personal=True):
        erase.forget_personal(workspace)
    _warn_of_what_is_left(workspace)
    outbox.post(Session(workspace.session), *news)
    streams.show(tr("Erased your personal rules."))


def forget(options: Namespace) -> None:
    if options.personal:
        return _forget_personal(options)
    workspace = hosts.workspace()
    if options.session is not None and (options.project or not options.session.strip()):
        raise CairnError(tr("Name one session, or pass --project or --personal."))
    session = erase.session_named(workspace, hosts.every(), options.session) if options.session else ""
    rules = workspace.ledger.rules()
    its_own = [rule for rule in rules if rule.session == session or not (session or rule.is_personal)]
    guarded = [rule for rule in its_own if rule.is_protected] if hosts.is_agents_shell() else []
    news = book.before_ending(workspace, guarded, options.quote)
    what = tr("session {id}", id=session) if session else tr("all of {path}", path=workspace.project.main_worktree)
    for rule in its_own if session and not options.yes else ():
        output.warn(tr("It stated this rule, which would end: {rule}", rule=bullets.rule_line(rule)))
    inputs.confirm(tr("Erase {what} from Cairn, for good?", what=what), options.yes)
    with syncing.forgetting(workspace, session):
        erase.forget(workspace, hosts.every(), session)
    _warn_of_what_is_left(workspace)
    outbox.post(Session(workspace.session), *news)
    left = {(rule.id, rule.scope, *rule.guard) for rule in workspace.ledger.rules()}
    for rule in rules if session else ():
        if (rule.id, rule.scope, *rule.guard) not in left:
            output.show(
                tr("This rule rested on that session, and no longer holds: {rule}", rule=bullets.rule_line(rule))
            )
    streams.show(tr("Erased {what}. The host's transcripts and the project's .cairn folder are untouched.", what=what))
    if not session and workspace.ledger.personal.rules():
        streams.show(tr("Your personal rules stay. `cairn forget --personal` erases those."))


def _warn_of_what_is_left(workspace: Workspace) -> None:
    if workspace.settings["sync_folder"] and (problem := syncing.status().get("problem")):
        streams.warn(f"{problem} " + tr("The text leaves it at the next exchange."))
    for warning in erase.out_of_reach(workspace):
        streams.warn(warning)


def sync(options: Namespace) -> None:
    moved = syncing.exchange(hosts.workspace(), hosts.every())
    if options.json:
        return output.show_json(moved)
    rows = []
    for each in moved:
        name = each["project"] or tr("Personal rules")
        if each["skipped"]:
            rows.append(tr("{name} is left out: {why}.", name=name, why=each["skipped"]))
        elif each["sent"] or each["received"]:
            rows.append(
                tr("{name}: changes sent: {sent}, received: {n}.", name=name, sent=each["sent"], n=each["received"])
            )
    output.show("\n".join(rows) or tr("Nothing is new."))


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
        rows += [f"  {name:<14}" + "".join(f"{count:>22}" for count in counts)] * any(counts)
    dropped = [fact for fact in report["facts"] if fact["fate"] != "kept"]
    facts = sorted(dropped, key=lambda fact: fact["kind"] != "constraint")
    rows += [""] * bool(facts)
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
