"""The ledger's entries in words, for `cairn log`, `cairn rule list` and the viewer."""

from __future__ import annotations

from collections import Counter

from cairn.base.brief import KINDS
from cairn.base.i18n import tr
from cairn.core.inject import bullets
from cairn.core.rules import sharing
from cairn.core.session.workspace import Workspace
from cairn.stores.ledger.entry import Entry
from cairn.stores.ledger.rules.rule import Rule
from cairn.stores.memory.note import Note


def kind_titles() -> dict[str, str]:
    """In the order of listing."""
    return {
        "constraint": tr("Rules"),
        "decision": tr("Decisions"),
        "discarded": tr("Dead ends"),
        "next_step": tr("Next steps"),
        "open_question": tr("Open questions"),
        "verbatim": tr("Exact values"),
        "evidence": tr("Evidence"),
        "brief": tr("Task summaries"),
    }


def status_of(entry: Entry) -> str:
    """Nothing for an entry that simply stands."""
    words = {
        "proposed": tr("proposed"),
        "superseded": tr("superseded"),
        "ended": tr("ended"),
        "archived": tr("archived"),
    }
    return words.get(entry.status, "")


def brief_titles(workspace: Workspace, briefs: list[Entry]) -> dict[str, str]:
    """By id, what each brief holds, in place of its text."""
    counts: dict[str, Counter[str]] = {brief.id: Counter() for brief in briefs}
    for kind in KINDS.values() if briefs else ():
        for brief_id, entries in workspace.ledger.by_brief(kind).items():
            counts.get(brief_id, Counter())[kind] = len(entries)
    return {brief.id: bullets.tally(counts[brief.id]) or _without_items(brief) for brief in briefs}


def _without_items(brief: Entry) -> str:
    return tr("no items") if brief.form == "brief" else tr("a plain summary")


def overriding(rule: Rule, standing: list[Rule]) -> list[str]:
    return [tr("overridden here by {id}", id=other.id) for other in standing if other.overrides in rule.ids]


def proposal(note: Note) -> tuple[str, str]:
    """The text of a rule that the repository proposes, and what it would do."""
    rule = sharing.drafted(note)
    return rule.text, bullets.acts(rule.mode, rule.commands + rule.paths + rule.tools, rule.requires, 10_000)
