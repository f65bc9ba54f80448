"""Fits sections of text into a number of bytes."""

from __future__ import annotations

from cairn.base import wrapper
from cairn.base.i18n import tr
from cairn.base.parts import Part, Rank
from cairn.base.plumbing.text import size
from cairn.core.session.host import Host

SHARE = 1 / 30  # of the room, that every section gets before any gets more
FIRST_ITEM = 1 / 6  # a section's share stretches to this rather than stay empty
TOP_SHARE = 1 / 2  # the share of the constraints


class Item:
    """`forms` run from the shortest acceptable to the fullest.

    An `optional` item only fills spare room. `place` is where it is shown among its section's items.
    """

    def __init__(self, key: str, *forms: str, optional: bool = False, place: float = 0) -> None:
        self.key = key
        self.forms = [wrapper.defuse(form) for form in forms]
        self.optional = optional
        self.place = place
        self.chosen = -1  # the form that is shown, if any

    @property
    def cost(self) -> int:
        return size(self.forms[self.chosen]) + 1 if self.chosen >= 0 else 0


class Section:
    """A part with its items. They get room in the order given, and are shown by `place`.

    `unread` counts items that exist but were not even fetched. `remark` follows the heading, and `values` fill it in.
    """

    def __init__(self, part: Part, items: list[Item], unread: int = 0, remark: str = "", **values: object) -> None:
        self.part = part
        self.title = part(**values) + remark
        self.items = items
        self.rank = part.rank
        self.unread = unread
        self.heading = f"\n## {wrapper.defuse(self.title)}"
        self.used = 0

    @property
    def shown(self) -> list[Item]:
        return sorted([item for item in self.items if item.chosen >= 0], key=lambda item: item.place)

    @property
    def needed(self) -> list[Item]:
        return [item for item in self.items if not item.optional]

    @property
    def left_out(self) -> int:
        return self.unread + sum(item.chosen < 0 for item in self.items)


def pack(opening: str, sections: list[Section], budget: int, host: Host) -> tuple[str, list[str]]:
    """The wrapped text and the keys of its items; no text if there is nothing to say. Hints are worded for the host."""
    sections = [section for section in sections if section.items or section.unread]
    if not sections and not opening:
        return "", []
    opening = wrapper.defuse(opening).encode("utf-8", "replace")[: budget // 2].decode("utf-8", "ignore")
    omissions = _fill(sections, budget - size(wrapper.wrap(opening)), budget, host)
    rows = [opening]
    keys = []
    for section in sections:
        if shown := section.shown:
            rows += [section.heading, *(item.forms[item.chosen] for item in shown)]
            keys += [item.key for item in shown if item.key]
    return wrapper.wrap("\n".join(rows) + omissions), keys


def limit(sections: list[Section], room: int) -> int:
    """Cuts the sections down to what fits in that room, before they are packed with others. Returns what they take."""
    _Filling(sections, room, 2 * room).run()
    for section in sections:
        section.unread, section.items = section.left_out, [item for item in section.items if item.chosen >= 0]
        for item in section.items:
            del item.forms[item.chosen + 1 :]
    return sum(section.used for section in sections)


def _fill(sections: list[Section], room: int, budget: int, host: Host) -> str:
    """Chooses the items, leaving room for the line that counts the rest. Returns that line."""
    reserved = size(_omissions(sections, room // 2, host, unread_only=True))
    while True:
        _Filling(sections, room - reserved, budget).run()
        omissions = _omissions(sections, room // 2, host)
        if size(omissions) <= reserved:
            return omissions
        reserved = size(omissions) + 8  # slack for a count that gains a digit, which saves a round


def _omissions(sections: list[Section], limit: int, host: Host, *, unread_only: bool = False) -> str:
    short = [section for section in sections if (section.unread if unread_only else section.left_out)]
    if not short:
        return ""
    commands = ", ".join(dict.fromkeys(host.hint(section.part.more) for section in short))
    counts = "; ".join(f"{section.left_out} × {section.title.partition(' (')[0]}" for section in short)
    if size(counts + commands) + 40 > limit:
        counts, commands = str(sum(section.left_out for section in short)), host.hint(short[0].part.more)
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
            self._give_share(section, whole)
        self._fill_up([section for section in self._sections if section.rank < Rank.SECOND_TIER])
        self._fill_up(self._sections)
        for section in self._sections:
            for item in section.items:
                if item.optional:  # the budget is a ceiling, not a goal
                    self._choose(section, item, 0, self._room - self._budget / 2)

    def _give_share(self, section: Section, whole: int) -> None:
        for item in section.needed:
            share = SHARE if section.used else FIRST_ITEM
            if section.rank == Rank.CONSTRAINTS:
                share = TOP_SHARE
            was_chosen = self._choose(section, item, 0, whole * share - section.used)
            if section.used and not was_chosen:
                return

    def _fill_up(self, sections: list[Section]) -> None:
        """First every item in its shortest form, then each in the fullest that fits."""
        needed = [(section, item) for section in sections for item in section.needed]
        for section, item in needed:
            self._choose(section, item, 0, self._room)
        for section, item in needed:
            fuller = range(len(item.forms) - 1, 0, -1) if item.chosen >= 0 else ()
            for form in fuller:
                if self._choose(section, item, form, self._room):
                    break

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
