"""Decisions that come beside a brief. As in Cairn 1.4, one may have an id of the caller's, or be superseded already."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cairn import secrets
from cairn.ledger import fold, recorder
from cairn.ledger.entry import Entry
from cairn.session.workspace import Workspace

if TYPE_CHECKING:
    from cairn.support.fastjson import Json

_NAME = "decisionId"


class NamedDecisions:
    """`decisions` are a brief's items, which may also have a `decisionId` and the status "superseded"."""

    def __init__(self, workspace: Workspace, decisions: list[Json]) -> None:
        self._workspace = workspace
        self._decisions = secrets.redact_all(decisions)
        self._by_name = {decision[_NAME]: decision for decision in self._decisions if decision.get(_NAME)}

    def items(self) -> list[Json]:
        """As a brief takes them. What it cannot say is left to `mark_stored`."""
        items = []
        for decision in self._decisions:
            item = {key: value for key, value in decision.items() if key not in (_NAME, "supersedes")}
            if item.get("status") == "superseded":
                del item["status"]
            earlier = [name for name in _replaced(decision) if not self._sibling(decision, name)]
            if earlier:
                item["supersedes"] = [self._ledger_id(name) for name in earlier]
            items.append(item)
        return items

    def mark_stored(self) -> None:
        """For when the brief has been stored."""
        if not self._by_name and all(decision.get("status") != "superseded" for decision in self._decisions):
            return
        with self._workspace.ledger.database:
            stored = [(decision, entry) for decision in self._decisions if (entry := self._entry_of(decision))]
            for decision, entry in stored:
                if decision.get(_NAME):
                    self._mark("restate", entry, {_NAME: decision[_NAME]})
            for decision, entry in stored:
                self._supersede_siblings(decision, entry)
            for decision, entry in stored:
                if decision.get("status") == "superseded" and self._entry_of(decision):
                    self._mark("supersede", entry, {})

    def _supersede_siblings(self, decision: Json, entry: Entry) -> None:
        for name in _replaced(decision):
            sibling = self._sibling(decision, name)
            old = self._entry_of(sibling) if sibling else None
            if old and old.id != entry.id:
                self._mark("supersede", old, {"superseded_by": entry.id})

    def _sibling(self, decision: Json, name: str) -> Json | None:
        """Another decision of the same call."""
        found = self._by_name.get(name)
        return None if found is decision else found

    def _ledger_id(self, name: str) -> str:
        """The name is an entry's id, one that a caller gave earlier, or one from an imported 1.4 ledger."""
        ledger = self._workspace.ledger
        if ledger.get(name):
            return name
        for entry in reversed(ledger.entries(kind="decision")):
            if entry.data.get(_NAME) == name:
                return entry.id
        imported = ledger.get(fold.derived_id("cairn-1.4/" + name))
        return imported.id if imported else name

    def _entry_of(self, decision: Json) -> Entry | None:
        """The current entry that says the same."""
        text = decision["text"]
        wording = fold.comparable("decision", text, decision)
        for entry in self._workspace.ledger.with_fingerprint("decision", fold.fingerprint("decision", text, decision)):
            if fold.comparable("decision", entry.text, entry.data) == wording:
                return entry
        return None

    def _mark(self, kind: str, entry: Entry, data: Json) -> None:
        recorder.mark(self._workspace.ledger, kind, entry, self._workspace.origin(), **data)


def _replaced(decision: Json) -> list[str]:
    names = decision.get("supersedes", [])
    if isinstance(names, str):
        names = [names]
    return [name for name in names if name]
