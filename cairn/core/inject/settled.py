"""Tells which ledger entries a compaction's summary has dealt with, so that they need not be given again."""

from __future__ import annotations

from cairn.base.brief import Brief
from cairn.base.plumbing.text import squeeze, stands_in
from cairn.stores.ledger.entry import Entry
from cairn.stores.ledger.outdating import Outdating
from cairn.stores.ledger.rules.rule import has_guard

_LEAST_IN_PASSING = 25  # characters; fewer may stand in a summary by chance


class Settled:
    def __init__(self, brief: Brief, summary: str) -> None:
        """`brief` is the one that the summary holds."""
        standing = brief.buckets["decisions"] + brief.buckets["constraints"] + brief.buckets["discarded"]
        self._summary = summary
        self._squeezed = squeeze(summary)
        self._closed = closed_by(brief)
        self._outdating = Outdating(brief)
        self._values = {item["text"] for item in brief.buckets["verbatim"]}
        self._restated = {item["id"]: item["text"] for item in standing if "id" in item}
        self._wordings = {squeeze(item["text"]).rstrip(".") for item in standing}

    def covers(self, entry: Entry) -> bool:
        """Whether the summary holds, replaces or ends the entry."""
        if has_guard(entry):  # no summary ends it, nor tells of its guard
            return False
        if self._outdating.ends(entry):
            return True
        if entry.kind == "verbatim":
            is_intact = stands_in(entry.text, self._summary) and not has_blank_run(entry.text)
            return is_intact or entry.text in self._values
        text = squeeze(entry.text).rstrip(".")
        if entry.id in self._closed or text in self._wordings or self._restates(entry, text):
            return True
        return len(text) >= _LEAST_IN_PASSING and text in self._squeezed

    def _restates(self, entry: Entry, text: str) -> bool:
        """A bare id, "(unchanged)", or the request's own shortened line is no restatement."""
        again = self._restated.get(entry.id, "")
        return len(again) > len(text) / 3 and again != entry.id and not again.startswith("(") and "…" not in again


def closed_by(brief: Brief) -> set[str]:
    """The ids of the entries that it replaces or ends."""
    replaced = {name for item in brief.items() for name in item.get("supersedes", ())}
    return replaced | {item["id"] for item in brief.buckets["discarded"] if "id" in item}


def has_blank_run(code: str) -> bool:
    """Claude Code squeezes runs of blank lines in a summary, so such code is no longer exact there."""
    return "\n\n\n" in code.replace(" ", "").replace("\t", "")
