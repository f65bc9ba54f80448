"""Carries a rule into a repository's shared memory, and out of it."""

from __future__ import annotations

from cairn.errors import CairnError
from cairn.i18n import tr
from cairn.ledger import recorder
from cairn.ledger.entry import Entry
from cairn.manage import memories
from cairn.memory.note import RULE_TOPIC, Note
from cairn.rules import book, consent, draft, proposals
from cairn.session.workspace import Workspace
from cairn.support import fastjson
from cairn.support.text import clip


def promote(workspace: Workspace, rule: Entry) -> fastjson.Json:
    """What is worth sharing is the project's, so a task's rule binds the project from then on."""
    guard = {"rule_commands": rule.data.get("commands", []), "rule_paths": rule.data.get("paths", [])}
    saved = memories.promote(workspace, rule, topic=RULE_TOPIC + rule.id, extra=guard)
    proposals.note_as_known(workspace, [Note(saved)])
    if rule.data.get("memory") != saved["id"]:
        recorder.mark(workspace.ledger, "restate", rule, workspace.origin(), scope="project", memory=saved["id"])
        book.tell(workspace, tr('Now binding the whole project: "{text}"', text=clip(rule.text, 200)))
    return saved


def proposed(workspace: Workspace) -> list[Note]:
    if not workspace.memory:
        return []
    return proposals.open_ones(workspace, workspace.memory.read(lambda index: index.rules()))


def accept(workspace: Workspace, note: Note, quote: str | None) -> book.Outcome:
    """An agent needs the user's word for this, or a repository's file could have it accept its own rules."""
    if not note.is_rule or note.status != "current":
        raise CairnError(
            tr("{id} is not a rule that the repository proposes. `cairn rule list` shows them.", id=note.id)
        )
    said = None
    if quote is not None:
        said = next(iter(consent.find(workspace, quote)), None)
        if not said:
            raise CairnError(tr("Only the user can accept a rule.") + " " + consent.not_found(quote))
    root = workspace.project.worktree
    checked = draft.checked(note.body or note.title, "project", note.rule_commands, note.rule_paths, root)
    rule = book.store(workspace, checked, by="repository", said=said, memory=note.id)
    if said:
        book.tell(workspace, tr("The agent added rule {rule}", rule=book.line(rule)), said)
    return book.outcome(rule, tr("Added rule {rule}", rule=book.line(rule)))
