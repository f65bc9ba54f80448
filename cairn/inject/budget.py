"""Fits sections of text into a number of bytes."""

from __future__ import annotations

from cairn import wrapper
from cairn.i18n import tr
from cairn.support.text import size

SHARE = 1 / 30  # of the room, that every section gets before any gets more
FIRST_ITEM = 1 / 6  # a section's share stretches to this rather than stay empty
TOP_SHARE = 1 / 2  # the share of a section of rank 0
SECOND_TIER = 9  # sections of a lower rank get their fuller forms before these get more than a share


class Item:
    """`forms` run from the shortest acceptable to the fullest.

    A `late` item waits until every section has had its turn. An `optional` one only fills spare room.
    """

    def __init__(self, key: str, *forms: str, optional: bool = False, late: bool = False, place: float = 0) -> None:
        self.key, self.forms, self.optional, self.place = key, [wrapper.defuse(f) for f in forms], optional, place
        self.late, self.chosen = late, -1

    @property
    def cost(self) -> int:
        return size(self.forms[self.chosen]) + 1 if self.chosen >= 0 else 0


class Section:
    """Sections are filled by rising `rank`, and their items in the order given; items are shown by `place`.

    `unread` counts items that exist but were not even fetched. `command` is the one that shows them all.
    """

    def __init__(self, title: str, items: list[Item], rank: float, command: str, unread: int = 0) -> None:
        self.title, self.items, self.rank, self.command, self.unread = title, items, rank, command, unread
        self.heading = f"\n## {wrapper.defuse(title)}"
        self.used = 0

    @property
    def shown(self) -> list[Item]:
        return sorted([item for item in self.items if item.chosen >= 0], key=lambda item: item.place)

    @property
    def left_out(self) -> int:
        return self.unread + sum(item.chosen < 0 for item in self.items)


def pack(opening: str, sections: list[Section], budget: int) -> tuple[str, list[str]]:
    """The wrapped text and the keys of its items; no text if there is nothing to say."""
    sections = [section for section in sections if section.items or section.unread]
    if not sections and not opening:
        return "", []
    opening = wrapper.defuse(opening).encode("utf-8", "replace")[: budget // 2].decode("utf-8", "ignore")
    room = budget - size(wrapper.wrap(opening))
    reserved = size(_omissions(sections, room // 2, unread_only=True))
    while True:
        _Filling(sections, room - reserved, budget).run()
        omissions = _omissions(sections, room // 2)
        if size(omissions) <= reserved:
            break
        reserved = size(omissions) + 8  # slack for a count that gains a digit, which saves a round
    rows = [opening]
    for section in sections:
        if shown := section.shown:
            rows += [section.heading, *(item.forms[item.chosen] for item in shown)]
    keys = [item.key for section in sections for item in section.shown if item.key]
    return wrapper.wrap("\n".join(rows) + omissions), keys


def _omissions(sections: list[Section], limit: int, *, unread_only: bool = False) -> str:
    short = [section for section in sections if (section.unread if unread_only else section.left_out)]
    if not short:
        return ""
    commands = ", ".join(dict.fromkeys(section.command for section in short))
    counts = "; ".join(f"{section.left_out} × {section.title.partition(' (')[0]}" for section in short)
    if size(counts + commands) + 40 > limit:
        counts, commands = str(sum(section.left_out for section in short)), short[0].command
    return "\n\n" + wrapper.defuse(tr("Left out: {counts}. See {commands}.", counts=counts, commands=commands))


class _Filling:
    def __init__(self, sections: list[Section], room: int, budget: int) -> None:
        self._sections = sorted(sections, key=lambda section: section.rank)
        self._room, self._budget = room, budget
        for section in sections:
            section.used = 0
            for item in section.items:
                item.chosen = -1

    def run(self) -> None:
        whole = self._room
        for section in self._sections:
            for item in [item for item in section.items if not item.optional]:
                share = TOP_SHARE if not section.rank else SHARE if section.used else FIRST_ITEM
                if not self._choose(section, item, 0, whole * share - section.used) and section.used:
                    break
        for group in ([s for s in self._sections if s.rank < SECOND_TIER], self._sections):
            needed = [(section, item) for section in group for item in section.items if not item.optional]
            for section, item in sorted(needed, key=lambda pair: pair[1].late):
                self._choose(section, item, 0, self._room)
            for section, item in needed:
                if item.chosen >= 0 and len(item.forms) > 1:
                    any(self._choose(section, item, form, self._room) for form in range(len(item.forms) - 1, 0, -1))
        for section in self._sections:
            for item in section.items:
                if item.optional:  # the budget is a ceiling, not a goal
                    self._choose(section, item, 0, self._room - self._budget / 2)

    def _choose(self, section: Section, item: Item, form: int, limit: float) -> bool:
        if item.chosen >= form or len(item.forms[form]) - item.cost > limit:
            return False
        cost = size(item.forms[form]) + 1 - item.cost + (0 if section.used else size(section.heading) + 1)
        if cost > min(limit, self._room):
            return False
        item.chosen = form
        section.used += cost
        self._room -= cost
        return True
