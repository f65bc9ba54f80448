"""Carries a rule into a repository's shared memory, and out of it."""

from __future__ import annotations

from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import jsondata
from cairn.core import memories
from cairn.core.inject.bullets import rule_line
from cairn.core.rules import book, consent, draft, proposals
from cairn.core.session import outbox
from cairn.core.session.workspace import Workspace
from cairn.stores.ledger import recorder
from cairn.stores.ledger.entry import Scope
from cairn.stores.ledger.rules.rule import Authority, Mode, Rule
from cairn.stores.memory.note import RULE_TOPIC, Note


def promote(workspace: Workspace, rule: Rule) -> jsondata.Json:
    """What is worth sharing is the project's, so a task's rule binds the project from then on."""
    if rule.is_personal:
        raise CairnError(tr("{id} is a personal rule. Share it with `cairn edit --scope project` first.", id=rule.id))
    more = {name: rule.data[name] for name in ("tools", "requires", "mode") if rule.data.get(name)}
    guard = {"rule_commands": rule.commands, "rule_paths": rule.paths, **{f"rule_{name}": more[name] for name in more}}
    saved = memories.promote(workspace, rule, topic=RULE_TOPIC + rule.id, extra=guard)
    proposals.note_as_known(workspace, [Note(saved)])
    if rule.note != saved["id"]:
        recorder.mark(workspace.ledger, "restate", rule, workspace.origin(), scope=Scope.PROJECT, memory=saved["id"])
        book.tell(workspace, outbox.WIDENED, rule)
    return saved


def proposed(workspace: Workspace) -> list[Note]:
    if not workspace.memory:
        return []
    return proposals.open_ones(workspace, workspace.memory.read(lambda index: index.rules()))


def accept(workspace: Workspace, note: Note, quote: str | None) -> book.RuleChange:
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
    checked = draft.checked(drafted(note), workspace.project.worktree)
    rule = book.store(workspace, checked, by=Authority.REPOSITORY, said=said, memory=note.id)
    if said:
        book.tell(workspace, outbox.ADDED, rule, said)
    return book.outcome(workspace, rule, tr("Added rule {rule}", rule=rule_line(rule)))


def drafted(note: Note) -> draft.RuleDraft:
    """Whatever the file says, it is a rule of this project alone."""
    lists = [note.of_rule(name) for name in ("commands", "paths", "tools", "requires")]
    mode = next((each for each in note.of_rule("mode") if each in Mode.ALL), Mode.STOP)
    return draft.RuleDraft(note.body or note.title, Scope.PROJECT, lists[0], lists[1], lists[2], lists[3], mode)
