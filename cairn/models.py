"""Model profiles: models.json beside this file, with the user's own models.json in CAIRN_HOME laid over it."""

from __future__ import annotations

import os

from cairn import config
from cairn.support.fastjson import dig, number_at, text_at


class Profile:
    """Every figure may be None. Rank 1 is the strongest of its ecosystem; `cost` is in any one unit."""

    def __init__(self, known: object) -> None:
        self.ecosystem = text_at(known, "ecosystem")
        self.window = int(number_at(known, "window") or 0) or None
        self.output = int(number_at(known, "output") or 0) or None
        self.rank, self.cost = number_at(known, "rank"), number_at(known, "cost")


def profile(model: str) -> Profile:
    """An id may end in a date, or in Claude Code's `[1m]`."""
    name, large, _ = model.strip().partition("[1m]")
    head, _, ending = name.rpartition("-")
    merged: dict[str, object] = {}
    for path in (os.path.join(os.path.dirname(__file__), "models.json"), config.home_path("models.json")):
        known = dig(config.read_file(path), "models")
        found = dig(known, name) or (dig(known, head) if len(ending) == 8 and ending.isdigit() else None)
        merged.update(found if isinstance(found, dict) else {})
    return Profile({**merged, "window": 1_000_000} if large else merged)
