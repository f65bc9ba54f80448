"""The ledger's entries in words, for `cairn log` and the viewer."""

from __future__ import annotations

from collections import Counter

from cairn.brief import KINDS
from cairn.i18n import tr
from cairn.inject import bullets
from cairn.ledger.entry import Entry
from cairn.session.workspace import Workspace


def kind_titles() -> dict[str, str]:
    """In the order of listing."""
    return {
        "constraint": tr("Constraints"),
        "decision": tr("Decisions"),
        "discarded": tr("Dead ends"),
        "next_step": tr("Next steps"),
        "open_question": tr("Open questions"),
        "verbatim": tr("Exact values"),
        "evidence": tr("Evidence"),
        "brief": tr("Briefs"),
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


def scope_of(entry: Entry) -> str:
    if entry.kind not in bullets.STANDING:
        return ""
    return tr("whole project") if entry.data.get("scope") == "project" else tr("one task")


def brief_titles(workspace: Workspace, briefs: list[Entry]) -> dict[str, str]:
    """By id, what each brief holds, in place of its text."""
    counts: dict[str, Counter[str]] = {brief.id: Counter() for brief in briefs}
    for kind in KINDS.values() if briefs else ():
        for brief_id, entries in workspace.ledger.by_brief(kind).items():
            counts.get(brief_id, Counter())[kind] = len(entries)
    return {brief.id: bullets.tally(counts[brief.id]) or _without_items(brief) for brief in briefs}


def _without_items(brief: Entry) -> str:
    return tr("no items") if brief.data.get("form") == "brief" else tr("a plain summary")
