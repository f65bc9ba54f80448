"""Corrects an entry, or takes it out of the archive. Both only append rows."""

from __future__ import annotations

from cairn.base.plumbing.jsondata import text_at
from cairn.stores.ledger import fold, recorder, transfer
from cairn.stores.ledger.entry import Entry, Origin, Scope
from cairn.stores.ledger.rules.rule import Rule
from cairn.stores.ledger.store import Ledger

_HOLDING_MARKS = ("restate", "release")
_ABOUT_THE_OLD_TEXT = ("check", "originals")


def replace(ledger: Ledger, old: Entry, text: str, changes: dict[str, str], editor: Origin) -> str:
    """Adds an entry that binds whom the old one did, and is erased with the same session. Returns its id."""
    data = {**old.data, **changes, "supersedes": [old.id], "status": old.status}
    if text != old.text:
        data = {name: value for name, value in data.items() if name not in _ABOUT_THE_OLD_TEXT}
    if isinstance(old, Rule) and old.is_personal:
        data["formerly"] = " ".join(old.ids)
    scope = changes.get("scope", old.scope)
    kept_in = ledger.personal if scope == Scope.PERSONAL else ledger
    with ledger.database:
        row = fold.Row(old.kind, recorder.origin_for(scope, old.origin), text=text, data=data, brief=old.brief)
        new_id = fold.Tables(ledger.database, kept_in.project).append(row)
        if kept_in is ledger:
            _hold_like(ledger, old, new_id)
        recorder.mark(ledger, "supersede", old, editor, superseded_by=new_id, edited="yes")
    return new_id


def reopen(ledger: Ledger, entry: Entry, editor: Origin) -> None:
    ledger = ledger.keeping(entry)
    with ledger.database:
        statuses = [text_at(row.data, "status") for row in transfer.rows_about(ledger, entry.id)]
        status = next((status for status in reversed(statuses) if status), "accepted")
        recorder.mark(ledger, "reopen", entry, editor, status=status)
        _hold_like(ledger, entry, entry.id)


def _hold_like(ledger: Ledger, model: Entry, target: str) -> None:
    """Repeats the marks by which sessions took the model up or let it go: the last of each kind from each place."""
    last: dict[tuple[str, str, str], fold.Row] = {}
    for mark in transfer.rows_about(ledger, model.id):
        if mark.kind in _HOLDING_MARKS:
            key = (mark.kind, mark.origin.session, mark.origin.branch)
            last.pop(key, None)
            last[key] = mark
    tables = fold.Tables(ledger.database, ledger.project)
    for mark in last.values():
        tables.append(fold.Row(mark.kind, mark.origin, target=target, brief=mark.brief))
