"""The small files of releases up to 0.2.0."""

from __future__ import annotations

import re
from contextlib import closing
from typing import TYPE_CHECKING

from cairn.base import paths
from cairn.base.plumbing import files, jsondata
from cairn.core.session import outbox, state
from cairn.core.session.state import Phase
from cairn.stores.ledger.store import Ledger

if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

_IDS = re.compile(r"\[([0-9a-f]{8,12})\]")


def convert() -> None:
    files.remove(*paths.OLD_GUARDS.with_leftovers())
    with state.lock():
        files.remove(*paths.IDLE.existing())
        for path in paths.SESSION.existing():
            stored = files.read_object(path)
            if (record := _session_record(stored)) != stored:
                files.write(path, jsondata.dumps(record))


def _session_record(stored: Json) -> Json:
    """A compaction was six keys, and what waited for the next hook was finished text."""
    record = dict(stored)
    waiting = [[outbox.TEXT, line] for line in record.pop("notice", "").splitlines()]
    corrections = record.pop("corrections", "")
    if "→" in corrections:
        with closing((ledger := Ledger(paths.ledger(), record.get("project", ""), 1)).database):
            entries = [entry for entry in ledger.entries() if any(slip in corrections for slip in entry.miscopies)]
        waiting += [[outbox.MISCOPIED, entry.id] for entry in entries]
    for ids in filter(None, map(_IDS.findall, corrections.splitlines())):
        waiting.append([outbox.CHANGED, ids[:2][-1], ids[0]])  # as in "[old] was corrected, and is now [new]"
    if waiting:
        record["outbox"] = waiting
    if record.pop("compacting", False):
        record.update(phase=Phase.COMPACTING, phase_offset=record.pop("compacting_from", 0))
    if cause := "compact" if record.pop("owed", False) else jsondata.text_at(record.pop("postponed", None), "cause"):
        record["due"] = cause
    return record
