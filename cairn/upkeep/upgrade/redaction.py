"""Takes the secrets that today's patterns know out of what was stored under earlier ones."""

from __future__ import annotations

from contextlib import closing

from cairn.base import paths, secrets
from cairn.base.plumbing import files, journal, jsondata
from cairn.core.session import state
from cairn.stores.history.store import History
from cairn.stores.ledger import transfer
from cairn.stores.ledger.backup import aside
from cairn.stores.ledger.fold import Row
from cairn.stores.ledger.store import Ledger, every_project

_PATIENCE = 15


def redact_home() -> None:
    """The ledger comes first, since most of what is injected is from there."""
    changed = [_redact_ledger(ledger) for ledger in every_project(paths.ledger(), _PATIENCE)]
    for path in paths.HISTORY.existing():
        history = History(path, _PATIENCE)
        with closing(history.database):
            changed.append(history.rewrite(secrets.redact))
    for path in paths.TALLIES.existing():
        journal.rewrite(path, secrets.redact_all(journal.read(path)))
    with state.lock():
        for path in (*paths.PENDING_BRIEF.existing(), *paths.SESSION.existing()):
            stored = files.read_object(path)
            if (redacted := secrets.redact_all(stored)) != stored:
                files.write(path, jsondata.dumps(redacted), durable=True)
    if any(changed):
        files.remove(*(path for place in paths.DISPOSABLE for path in place.with_leftovers()))


def _redact_ledger(ledger: Ledger) -> bool:
    with closing(ledger.database):
        if not any(_redact(row) for _, row in transfer.rows(ledger)):
            return False
        with ledger.deleting() as database:
            aside.reduce(database, secrets.redact_all)
            rows = [row for _, row in transfer.rows(ledger)]
            for row in rows:
                _redact(row)
            transfer.replace(ledger, rows)
    return True


def _redact(row: Row) -> bool:
    before = row.text, row.data
    row.text, row.data = secrets.redact(row.text), secrets.redact_all(row.data)
    return (row.text, row.data) != before
