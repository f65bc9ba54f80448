"""Decisions that come beside a brief. As in Cairn 1.4, one may have an id of the caller's, or be superseded already."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cairn.base import secrets
from cairn.base.brief import Brief
from cairn.core.session.workspace import Workspace
from cairn.stores.ledger import fold, legacy, recorder
from cairn.stores.ledger.entry import Entry

if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

_NAME = "decisionId"


class NamedDecisions:
    """`decisions` are a brief's items, which may also have a `decisionId` and the status "superseded".

    Those that say the same share one entry, which stays current if the call also states it as standing.
    """

    def __init__(self, workspace: Workspace, decisions: list[Json]) -> None:
        self._workspace = workspace
        self._decisions = secrets.redact_all(decisions)
        self._by_name = {decision[_NAME]: decision for decision in self._decisions if decision.get(_NAME)}
        replaced = [self._sibling(decision, name) for decision in self._decisions for name in _replaced(decision)]
        self._standing = [
            decision
            for decision in self._decisions
            if decision.get("status") != "superseded" and decision not in replaced
        ]
        self._in_brief: list[Json] = []

    def note_brief(self, brief: Brief) -> None:
        """For the brief as it was written, without `items`."""
        self._in_brief = [dict(item) for item in brief.items_in("decisions")]

    def items(self) -> list[Json]:
        """As a brief takes them. What it cannot say is left to `mark_stored`."""
        items = []
        for decision in self._decisions:
            stated = self._as_it_stands(decision)
            item = {key: value for key, value in stated.items() if key not in (_NAME, "supersedes")}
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
            standing = self._standing_ids()
            for decision, entry in stored:
                if name := self._as_it_stands(decision).get(_NAME) or decision.get(_NAME):
                    self._mark("restate", entry, {_NAME: name})
            for decision, entry in stored:
                self._supersede_siblings(decision, entry, standing)
            for decision, entry in stored:
                if decision.get("status") == "superseded" and entry.id not in standing and self._entry_of(decision):
                    self._mark("supersede", entry, {})

    def _as_it_stands(self, decision: Json) -> Json:
        """In place of a superseded decision, the standing one that says the same: its reason and status count."""
        if decision in self._standing:
            return decision
        return next((other for other in self._standing if _wording(other) == _wording(decision)), decision)

    def _standing_ids(self) -> set[str]:
        entries = map(self._entry_of, secrets.redact_all(self._standing + self._in_brief))
        restated = {item["id"] for item in self._in_brief if "id" in item}
        return restated | {entry.id for entry in entries if entry}

    def _supersede_siblings(self, decision: Json, entry: Entry, standing: set[str]) -> None:
        for name in _replaced(decision):
            sibling = self._sibling(decision, name)
            old = self._entry_of(sibling) if sibling else None
            if old and old.id != entry.id and old.id not in standing:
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
        imported = ledger.get(legacy.entry_id(name))
        return imported.id if imported else name

    def _entry_of(self, decision: Json) -> Entry | None:
        """The current entry that says the same."""
        text = decision["text"]
        wording = _wording(decision)
        for entry in self._workspace.ledger.with_fingerprint("decision", fold.fingerprint("decision", text, decision)):
            if fold.comparable("decision", entry.text, entry.data) == wording:
                return entry
        return None

    def _mark(self, kind: str, entry: Entry, data: Json) -> None:
        recorder.mark(self._workspace.ledger, kind, entry, self._workspace.origin(), **data)


def _wording(decision: Json) -> str:
    return fold.comparable("decision", decision["text"], decision)


def _replaced(decision: Json) -> list[str]:
    names = decision.get("supersedes", [])
    if isinstance(names, str):
        names = [names]
    return [name for name in names if name]
