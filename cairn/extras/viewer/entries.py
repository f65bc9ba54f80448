"""The page's cards: rules, decisions, dead ends, briefs and notes. A card's texts are all shown, and all searched."""

from __future__ import annotations

import shlex
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.core import moved_files
from cairn.core.inject import bullets
from cairn.core.rules import sharing
from cairn.core.session.workspace import Workspace
from cairn.lookup import listing
from cairn.stores.ledger import recorder
from cairn.stores.ledger.entry import Entry
from cairn.stores.ledger.rules.rule import Authority, Mode, Rule
from cairn.stores.ledger.rules.tally import Tallies, Tally
from cairn.stores.memory import anchors
from cairn.stores.memory.note import Note

if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json


@dataclass
class Card:
    id: str
    title: str
    time: float
    body: str = ""
    code: str = ""
    fields: list[tuple[str, str]] = field(default_factory=list)  # each a label and a text
    tags: list[str] = field(default_factory=list)
    task: str = ""  # the key of the task that it belongs to
    alert: str = ""
    closed: bool = False
    commands: list[tuple[str, str]] = field(default_factory=list)  # each a label and a line to copy
    calls: list[Json] = field(default_factory=list)  # that a rule stopped
    items: list[Card] = field(default_factory=list)  # of a brief


class Cards:
    """In each list the current ones come first, and among those the newest."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        entries = workspace.ledger.entries() + workspace.ledger.personal.entries()
        self._entries = sorted(entries, key=lambda entry: (not entry.is_current, -entry.seq))
        self._by_id = {entry.id: entry for entry in self._entries}
        self._rules = workspace.ledger.rules()
        self._tallies = Tallies(workspace.project.id).all()
        self._kinds = listing.kind_titles()

    def of_kind(self, kind: str) -> list[Card]:
        return [self._card(entry) for entry in self._entries if entry.kind == kind]

    def rules(self) -> list[Card]:
        """What the repository proposes comes first."""
        return [*map(_proposal, sharing.proposed(self._workspace)), *self.of_kind("constraint")]

    def briefs(self) -> list[Card]:
        """A current brief has all that its task holds, and an earlier one the items that only it had."""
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
            card.body = brief.prose
            card.tags.append(self._workspace.host_named(brief.host).title)
            card.items = [self._item(item) for item in items if item.kind != "discarded"]
            cards.append(card)
        return cards

    def notes(self) -> list[Card]:
        """The stale ones first, then the pinned."""
        memory = self._workspace.memory
        notes = memory.read(lambda index: index.current()) if memory else []
        examined = anchors.examine(self._workspace.project.worktree, notes)
        return [self._note(note) for note in sorted(examined, key=lambda note: (not note.problem, not note.is_pinned))]

    def _held_with(self, brief: Entry) -> list[Entry]:
        return [entry for kind in recorder.PASSING for entry in self._workspace.ledger.of_task(brief.session, kind)]

    def _item(self, entry: Entry) -> Card:
        card = self._card(entry)
        card.tags.insert(0, self._kinds[entry.kind])
        return card

    def _card(self, entry: Entry) -> Card:
        data = entry.data
        card = Card(entry.id, entry.text, entry.stated, code=data.get("quote", ""), closed=not entry.is_current)
        if not isinstance(entry, Rule) or entry.is_for_task or entry.source != Authority.COMMAND:
            card.task = self._workspace.tasks.task_at(entry.session, entry.ts)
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
        card.tags = [tag for tag in (listing.status_of(entry), bullets.scope_of(entry), entry.branch) if tag]
        if data.get("check") == "unverified":
            card.alert = tr("The session's transcript does not have this text.")
        if isinstance(entry, Rule):
            self._add_guard(card, entry)
        return card

    def _add_guard(self, card: Card, rule: Rule) -> None:
        card.fields.append((tr("Effect"), bullets.guard_of(rule, 10_000) or tr("none; the agent is only told")))
        card.tags += listing.overriding(rule, self._rules)
        if rule.guard:
            stops = self._tallies.get(rule.id, Tally()).stops
            card.fields.append((tr("Calls stopped") if rule.mode == Mode.STOP else tr("Calls held"), str(len(stops))))
            card.calls = [{"time": stop["time"], "text": stop["call"]} for stop in reversed(stops) if stop.get("call")]
        if rule.is_current:
            if rule.guard and rule.mode != Mode.REMIND:
                card.commands.append((tr("Let one call through"), f"cairn rule allow {rule.id}"))
            card.commands.append((tr("Lift it"), f"cairn rule lift {rule.id}"))

    def _note(self, note: Note) -> Card:
        kinds = {"gotcha": tr("gotcha"), "convention": tr("convention"), "decision": tr("decision"), "fact": tr("fact")}
        card = Card(note.id, note.title, note.saved, body=note.body)
        fields = [(tr("Why"), note.why), (tr("Keywords"), note.keywords)]
        card.fields = [(label, text) for label, text in fields if text]
        card.tags = [tag for tag in (kinds.get(note.kind, note.kind), note.topic, note.place) if tag]
        if note.is_pinned:
            card.tags.append(tr("pinned"))
        if note.problem:
            card.alert = tr("Stale. {path}: {problem}", path=note.place, problem=anchors.explained(note.problem))
            card.commands = [
                (tr("Still true"), shlex.join(["cairn", "check", "--confirm", note.id, *self._way_to_confirm(note)])),
                (tr("No longer true"), shlex.join(["cairn", "archive", note.id])),
            ]
        return card

    def _way_to_confirm(self, note: Note) -> list[str]:
        """The flags without which the command would fail."""
        root = self._workspace.project.worktree
        path = moved_files.path_now(root, note)
        with suppress(CairnError):
            anchors.describe(root, anchors.whereabouts(root, note, path), root)
            return []
        with suppress(CairnError):
            anchors.describe(root, path, root)
            return ["--anchor", path]
        return ["--no-anchor"]


def _proposal(note: Note) -> Card:
    text, effect = listing.proposal(note)
    card = Card(note.id, text, note.saved, fields=[(tr("Effect"), effect)] * bool(effect))
    card.alert = tr("The repository proposes this rule. It is not in force.")
    card.commands = [(tr("Accept it"), shlex.join(["cairn", "rule", "accept", note.id]))]
    return card
