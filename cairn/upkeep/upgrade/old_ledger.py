"""What releases up to 0.2.0 kept in the ledger's rows, and this one keeps elsewhere. The rows stay as they are."""

from __future__ import annotations

from contextlib import closing

from cairn.base import paths
from cairn.base.plumbing import journal
from cairn.stores.ledger import recorder, transfer
from cairn.stores.ledger.entry import Scope
from cairn.stores.ledger.fold import Row
from cairn.stores.ledger.rules.tally import Tallies
from cairn.stores.ledger.store import Ledger, every_project
from cairn.stores.ledger.tasks import Why

_PATIENCE = 15


def convert_all() -> None:
    for ledger in every_project(paths.ledger(), _PATIENCE):
        with closing(ledger.database):
            convert(ledger, with_allowances=True)
            ledger.refresh_guards()


def convert(ledger: Ledger, *, with_allowances: bool = False) -> None:
    """Also for an imported export. Its allowances are not taken, since they may have been used after it was made."""
    marks = [row for _, row in transfer.rows(ledger) if row.target]
    _join_tasks(ledger, marks)
    _move_tallies(ledger, marks, with_allowances)
    _tag_decisions(ledger)


def _join_tasks(ledger: Ledger, marks: list[Row]) -> None:
    """A cleared or forked session had an `inherit` mark on each rule, and a resuming one `adopt` marks.

    Only sessions that are in no task yet join one. An inherited guard counts for more than a later resume.
    """
    last: dict[str, Row] = {}
    for mark in sorted(marks, key=lambda mark: mark.kind == "inherit"):
        if mark.kind in ("inherit", "adopt") and not ledger.tasks.member(mark.origin.session).continues:
            last[mark.origin.session] = mark
    for session, mark in sorted(last.items(), key=lambda pair: pair[1].origin.ts):
        if entry := ledger.get(mark.brief or mark.target):
            why = Why.RESUME if mark.kind == "adopt" else Why.CLEAR
            ledger.tasks.join(session, entry.session, why, mark.brief, mark.origin.ts)


def _move_tallies(ledger: Ledger, marks: list[Row], with_allowances: bool) -> None:
    """A rule's data had `stops`, `used_messages` and `allowed_for`, and each stop was a mark with the call."""
    tallies = Tallies(ledger.project)
    known = tallies.all()
    calls: dict[str, list[dict[str, object]]] = {}
    for mark in marks:
        if mark.kind == "amend" and "stops" in mark.data:
            call = {"session": mark.origin.session, "call": mark.data.get("stopped", ""), "time": mark.origin.ts}
            calls.setdefault(mark.target, []).append(call)
    for rule in ledger.entries(kind="constraint"):
        if rule.id in known or not rule.data.keys() & {"stops", "allowed_for"}:
            continue
        count, stops = rule.data.get("stops", ""), calls.get(rule.id, [])
        unlisted = min(int(count), 10_000) - len(stops) if count.isdecimal() else 0  # those before an edit
        lines: list[dict[str, object]] = [{"event": "stop", "time": rule.ts}] * unlisted
        lines += [{"event": "stop", **stop} for stop in stops]
        lines += [{"event": "allow", "message": message} for message in rule.data.get("used_messages", ())]
        lines.append({"event": "withdraw"})
        lines += [{"event": "allow", "session": whom} for whom in rule.data.get("allowed_for", ()) if with_allowances]
        journal.append(tallies.path, [{"rule": rule.id, **line} for line in lines])


def _tag_decisions(ledger: Ledger) -> None:
    """Version 0.1.0 left a decision's `[project]` in its text."""
    for decision in ledger.entries(current_only=True, kind="decision"):
        if decision.text[:9].lower() in ("[project]", "[projekt]") and decision.scope != Scope.PROJECT:
            recorder.mark(ledger, "amend", decision, decision.origin, scope=Scope.PROJECT)
