"""Makes the task of another session's brief the calling session's own."""

from __future__ import annotations

from cairn.brief import KINDS
from cairn.ledger import fold, holders
from cairn.ledger.entry import Entry, Origin
from cairn.ledger.store import Ledger


def adopt(ledger: Ledger, brief: Entry, origin: Origin) -> list[str]:
    """Returns the ids of the entries that the session did not hold yet. A second call writes nothing.

    A task that the session adopted before, and has written no brief for, is given up: it was looking for this one.
    """
    if not _missing(ledger, brief, origin.session):
        return []
    with ledger.database:
        tables = fold.Tables(ledger.database, ledger.project)
        for entry in _of_abandoned_task(ledger, brief, origin.session):
            tables.append(fold.Row("release", origin, target=entry.id))
        missing = _missing(ledger, brief, origin.session)  # again, now that nobody else can write
        for entry in missing:
            tables.append(fold.Row("adopt", origin, target=entry.id, brief=brief.id))
    return [entry.id for entry in missing]


def _missing(ledger: Ledger, brief: Entry, session: str) -> list[Entry]:
    own = {entry.id for entry in _held(ledger, holders.chain(session))}
    return [entry for entry in _task_of(ledger, brief) if entry.id not in own]


def _of_abandoned_task(ledger: Ledger, brief: Entry, session: str) -> list[Entry]:
    earlier = ledger.brief_of(holders.adopter(session))
    if not earlier or earlier.id == brief.id:
        return []
    adopted = {entry.id for entry in _held(ledger, holders.adopter(session))}
    return [entry for entry in _task_of(ledger, earlier) if entry.id in adopted]


def _task_of(ledger: Ledger, brief: Entry) -> list[Entry]:
    """The brief and what its session holds."""
    held = _held(ledger, holders.chain(brief.session)) + _held(ledger, holders.heir(brief.session))
    return [brief, *{entry.id: entry for entry in held if entry.kind != "brief"}.values()]


def _held(ledger: Ledger, holder: str) -> list[Entry]:
    return [entry for kind in ("brief", *KINDS.values()) for entry in ledger.held(holder, kind)]
