"""Corrects an entry, or takes it out of the archive. Both only append rows."""

from __future__ import annotations

from cairn.ledger import fold, recorder, transfer
from cairn.ledger.entry import Entry, Origin
from cairn.ledger.store import Ledger
from cairn.support.fastjson import text_at

_HOLDING_MARKS = ("restate", "inherit", "adopt", "release")
_ABOUT_THE_OLD_TEXT = ("check", "originals")


def replace(ledger: Ledger, old: Entry, text: str, changes: dict[str, str], editor: Origin) -> str:
    """Adds an entry that binds whom the old one did, and is erased with the same session. Returns its id."""
    data = {**old.data, **changes, "supersedes": [old.id], "status": old.status}
    data.pop("stopped", None)  # it may be another session's call
    if text != old.text:
        data = {name: value for name, value in data.items() if name not in _ABOUT_THE_OLD_TEXT}
    with ledger.database:
        tables = fold.Tables(ledger.database, ledger.project)
        new_id = tables.append(fold.Row(old.kind, old.origin, text=text, data=data, brief=old.brief))
        _hold_like(ledger, old, new_id)
        recorder.mark(ledger, "supersede", old, editor, superseded_by=new_id, edited="yes")
    return new_id


def reopen(ledger: Ledger, entry: Entry, editor: Origin) -> None:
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
