"""The line that tells the user what a starting session was given."""

from __future__ import annotations

from cairn.base.i18n import tr
from cairn.base.parts import Rank
from cairn.core.inject import bullets
from cairn.core.inject.budget import Section

_OF_THE_LAST_SESSION = (Rank.LATER_WORDS, Rank.OWN_WORDS, Rank.PAST_WORK)


def of(sections: list[Section], kinds: dict[str, str]) -> str:
    """`sections` have been packed. `kinds` has the kind of each ledger entry, by id."""
    shown = [section for section in sections if section.shown]
    counts = dict.fromkeys(bullets.STANDING, 0)
    has_brief = any(section.rank == Rank.SUMMARY for section in shown)
    for kind in (kinds[item.key] for section in shown for item in section.shown if item.key in kinds):
        if kind in counts:
            counts[kind] += 1
        else:
            has_brief = True
    notes = sum(len(section.shown) for section in shown if section.rank == Rank.MEMORY)
    parts = [bullets.tally(counts)]
    if notes:
        parts.append(tr("1 note") if notes == 1 else tr("{n} notes", n=notes))
    if has_brief:
        parts.append(tr("the task's last summary"))
    if any(section.rank in _OF_THE_LAST_SESSION for section in shown):
        parts.append(tr("where the last session stood"))
    if listed := sum(len(section.shown) for section in shown if section.rank == Rank.OTHER_TASKS):
        parts.append(tr("the title of 1 other task") if listed == 1 else tr("the titles of {n} other tasks", n=listed))
    what = ", ".join(filter(None, parts)) or tr("a short note")
    return tr("Cairn gave the agent {what}.", what=what)
