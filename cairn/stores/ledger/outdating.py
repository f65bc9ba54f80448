"""Which of a task's exact values and dead ends a new brief puts an end to. The others outlast it."""

from __future__ import annotations

from cairn.base.brief import Brief
from cairn.base.plumbing.text import squeeze
from cairn.stores.ledger.entry import Entry


class Outdating:
    def __init__(self, brief: Brief) -> None:
        self._is_brief = brief.form == "brief"
        self._value_names = set()
        for item in brief.items_in("verbatim"):
            self._value_names |= _names_of(item["text"], item.get("label", ""))
        self._discarded = {_plain(item["text"]) for item in brief.items_in("discarded")}
        self._decided = {_plain(item["text"]) for item in brief.items_in("decisions")}

    def ends(self, entry: Entry) -> bool:
        if entry.kind == "verbatim":
            has_new_value = bool(self._value_names & _names_of(entry.text, entry.label))
            return has_new_value or _plain(entry.text) in self._discarded
        if entry.kind == "discarded":
            # That a constraint was lifted is news for one brief only, and no dead end.
            return (self._is_brief and "lifts" in entry.data) or _plain(entry.text) in self._decided
        return False


def _names_of(value: str, label: str) -> set[str]:
    """What a value is known by: its label, and the left side of `TIMEOUT=30` or `port: 8080`."""
    names = {_plain(label)}
    for separator in ("=", ": "):
        name, found, _ = value.partition(separator)
        is_setting = separator == ": " or len(name.split()) == 1
        if found and is_setting and len(name) <= 40 and "\n" not in value:
            names.add(_plain(name))
    return names - {""}


def _plain(text: str) -> str:
    return squeeze(text).strip("`*.").lower()
