"""The constraints and exact values that a session's briefs had in force at a given moment."""

from __future__ import annotations

from collections import defaultdict

from cairn.stores.ledger.entry import Entry
from cairn.stores.ledger.store import Ledger


class InForce:
    """One session's entries. Calls of `at` with rising moments take one pass over them in all."""

    def __init__(self) -> None:
        self._entries: list[Entry] = []  # the oldest first
        self._begun = 0
        self._open: list[Entry] = []
        self._moment = 0.0

    def add(self, entry: Entry) -> None:
        self._entries.append(entry)

    def at(self, moment: float) -> list[Entry]:
        if moment < self._moment:
            self._begun = 0
            self._open = []
        self._moment = moment
        while self._begun < len(self._entries) and self._entries[self._begun].ts < moment:
            self._open.append(self._entries[self._begun])
            self._begun += 1
        self._open = [entry for entry in self._open if entry.is_current or entry.stated > moment]
        return list(self._open)


def by_session(ledger: Ledger) -> defaultdict[str, InForce]:
    entries = ledger.entries(kind="constraint") + ledger.entries(kind="verbatim")
    found: defaultdict[str, InForce] = defaultdict(InForce)
    for entry in sorted(entries, key=lambda entry: entry.ts):
        found[entry.session].add(entry)
    return found
