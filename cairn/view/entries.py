"""The page's cards: rules, decisions, dead ends, briefs and notes. A card's texts are all shown, and all searched."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cairn.i18n import tr
from cairn.ledger import holders, recorder, transfer
from cairn.ledger.entry import Entry
from cairn.memory import anchors
from cairn.memory.note import Note
from cairn.reports import listing
from cairn.session.workspace import Workspace

if TYPE_CHECKING:
    from cairn.support.fastjson import Json


@dataclass
class Card:
    id: str
    title: str
    time: float
    body: str = ""
    code: str = ""
    fields: list[tuple[str, str]] = field(default_factory=list)  # each a label and a text
    tags: list[str] = field(default_factory=list)
    alert: str = ""
    closed: bool = False
    commands: list[tuple[str, str]] = field(default_factory=list)  # each a label and a line to copy
    calls: list[Json] = field(default_factory=list)  # that a rule stopped
    items: list[Card] = field(default_factory=list)  # of a brief


class Cards:
    """In each list the current ones come first, and among those the newest."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._entries = sorted(workspace.ledger.entries(), key=lambda entry: (not entry.is_current, -entry.seq))
        self._by_id = {entry.id: entry for entry in self._entries}
        self._kinds = listing.kind_titles()

    def of_kind(self, kind: str) -> list[Card]:
        return [self._card(entry) for entry in self._entries if entry.kind == kind]

    def briefs(self) -> list[Card]:
        """A current brief has all that its chain holds, and an earlier one the items that only it had."""
        briefs = [entry for entry in self._entries if entry.kind == "brief"]
        titles = listing.brief_titles(self._workspace, briefs)
        past_items: dict[str, list[Entry]] = {}
        for entry in reversed(self._entries):
            if entry.kind in recorder.PASSING and not entry.is_current:
                past_items.setdefault(entry.brief, []).append(entry)
        cards = []
        for brief in briefs:
            items = self._held_with(brief) if brief.is_current else past_items.get(brief.id, [])
            card = self._card(brief)
            card.title = titles[brief.id]
            card.body = brief.data.get("notes", "") if brief.data.get("form") == "brief" else brief.text
            card.tags.append(self._workspace.host_named(brief.host).title)
            card.items = [self._item(item) for item in items if item.kind != "discarded"]
            cards.append(card)
        return cards

    def notes(self) -> list[Card]:
        """The stale ones first, then the pinned."""
        memory = self._workspace.memory
        notes = memory.read(lambda index: index.current()) if memory else []
        examined = anchors.examine(self._workspace.project.worktree, notes)
        return [_note(note) for note in sorted(examined, key=lambda note: (not note.problem, not note.is_pinned))]

    def _held_with(self, brief: Entry) -> list[Entry]:
        chain = holders.chain(brief.session)
        return [entry for kind in recorder.PASSING for entry in self._workspace.ledger.held(chain, kind)]

    def _item(self, entry: Entry) -> Card:
        card = self._card(entry)
        card.tags.insert(0, self._kinds[entry.kind])
        return card

    def _card(self, entry: Entry) -> Card:
        data = entry.data
        card = Card(entry.id, entry.text, entry.stated, code=data.get("quote", ""), closed=not entry.is_current)
        if entry.kind == "verbatim":
            card.title, card.code = data.get("label", ""), entry.text
        replaced = [self._by_id[old].text for old in data.get("supersedes", ()) if old in self._by_id]
        fields = [
            (tr("Why"), data.get("why", "")),
            (tr("Alternatives"), "; ".join(data.get("alternatives", ()))),
            (tr("Source"), data.get("source", "")),
            (tr("You said"), data.get("words", "")),
            *((tr("Replaces"), text) for text in replaced if text != entry.text),
        ]
        card.fields = [(label, text) for label, text in fields if text]
        card.tags = [tag for tag in (listing.status_of(entry), listing.scope_of(entry), entry.branch) if tag]
        if data.get("check") == "unverified":
            card.alert = tr("The session's transcript does not have this text.")
        if entry.kind == "constraint":
            self._add_guard(card, entry)
        return card

    def _add_guard(self, card: Card, rule: Entry) -> None:
        if not rule.is_guarded:
            card.fields.append((tr("Guard"), tr("none; the agent is only told")))
            return
        card.fields.append((tr("Guard"), ", ".join(rule.guarded_patterns)))
        card.fields.append((tr("Calls stopped"), rule.data.get("stops", "0")))
        marks = transfer.rows_about(self._workspace.ledger, rule.id) if "stops" in rule.data else []
        stops = [mark for mark in reversed(marks) if mark.target and mark.data.get("stopped")]
        card.calls = [{"time": mark.origin.ts, "text": mark.data["stopped"]} for mark in stops]
        if rule.is_current:
            card.commands = [(tr("Let one call through"), f"cairn rule allow {rule.id}")]
            card.commands.append((tr("Lift it"), f"cairn rule lift {rule.id}"))


def _note(note: Note) -> Card:
    kinds = {"gotcha": tr("gotcha"), "convention": tr("convention"), "decision": tr("decision"), "fact": tr("fact")}
    card = Card(note.id, note.title, note.saved, body=note.body)
    fields = [(tr("Why"), note.why), (tr("Keywords"), note.keywords)]
    card.fields = [(label, text) for label, text in fields if text]
    card.tags = [tag for tag in (kinds.get(note.kind, note.kind), note.topic, note.place) if tag]
    if note.is_pinned:
        card.tags.append(tr("pinned"))
    if note.problem:
        card.alert = tr("Stale. {path}: {problem}", path=note.place, problem=anchors.explained(note.problem))
        name = shlex.quote(note.id)  # a shared file may hold any id
        card.commands = [
            (tr("Still true"), f"cairn check --confirm {name}"),
            (tr("No longer true"), f"cairn archive {name}"),
        ]
    return card
