"""A small copy of the rules that bear on calls, so that deciding on one neither opens nor waits for the ledger.

Whoever writes to the ledger, or repairs it, brings the copy up to date before letting go of the ledger's lock.
"""

from __future__ import annotations

import os

from cairn.base.plumbing import files, jsondata
from cairn.stores.ledger import holders, seal
from cairn.stores.ledger.entry import Entry
from cairn.stores.ledger.rules.rule import Rule, without_overridden
from cairn.stores.ledger.tasks import Tasks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json
    from cairn.stores.database import Database


_PATIENCE = 5  # seconds, for the ledger, where the copy is missing


def in_force(path: str, project: str, session: str, *, is_home: bool, with_uncertain: bool = True) -> list[Rule]:
    """Those that bind the session, the personal ones and the oldest first. `path` is the ledger's."""
    copy = _read(path)
    guards = [*copy.get(holders.EVERY_PROJECT, ()), *copy.get(project, ())]
    if not guards:
        return []
    members = Tasks(project).binding(session, with_uncertain=with_uncertain)

    def binds(rule: Rule, held: dict[str, float]) -> bool:
        """The home folder is no project."""
        is_tasks = any(each.covers(held[key]) for each in members if (key := holders.of_session(each.session)) in held)
        return is_tasks or rule.is_personal or (holders.PROJECT in held and not is_home)

    rules = [(rule, held) for row, held in guards if binds(rule := Rule(row), held)]
    for rule, held in rules:
        rule.stated_by = holders.sessions_in(held)
    return [rule for rule in without_overridden([rule for rule, _ in rules]) if rule.guard]


def refresh(database: Database) -> None:
    """Where the copy cannot be written it is removed, since a missing one is safer than an outdated one."""
    path = database.path + seal.GUARDS
    text = jsondata.dumps(_of_ledger(database))
    if files.read_bytes(path) != text.encode():
        try:
            files.write(path, text, durable=True)
        except OSError:
            files.remove(path)


def _read(path: str) -> Json:
    if not (os.path.exists(path) or os.path.exists(path + seal.COPY)):
        return {}
    if copy := files.read_object(path + seal.GUARDS):
        return copy
    from cairn.stores.ledger.schema import BareDatabase

    database = BareDatabase(path, _PATIENCE)
    try:
        return _of_ledger(database) if database.exists else {}
    finally:
        database.close()


def _of_ledger(database: Database) -> Json:
    """By project: each rule's row, and when each of its holders stated it."""
    from cairn.stores.ledger.schema import IS_GUARDED

    sql = f"""SELECT s.project, {Entry.COLUMNS} FROM (SELECT * FROM ledger_status WHERE {IS_GUARDED}) s
        CROSS JOIN ledger_rows r ON r.seq = s.entry"""
    found: Json = {"": []}  # so that a copy without guards is not taken for a missing one
    for project, *row in sorted(database.rows(sql)):
        if (rule := Rule(tuple(row))).guard or rule.overrides:
            held = database.rows("SELECT holder, stated FROM ledger_holds WHERE entry = ?", row[0])
            found.setdefault(project, []).append([row, dict(held)])
    return found
