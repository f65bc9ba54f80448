"""Model profiles: models.json beside this file, with the user's own models.json in CAIRN_HOME laid over it."""

from __future__ import annotations

import os

from cairn.base import config, paths
from cairn.base.plumbing.jsondata import dig, number_at, text_at


class Profile:
    """Every figure may be None. Rank 1 is the strongest of its ecosystem; `cost` is in any one unit."""

    def __init__(self, known: object) -> None:
        self.ecosystem = text_at(known, "ecosystem")
        self.window = int(number_at(known, "window") or 0) or None
        self.output = int(number_at(known, "output") or 0) or None
        self.rank = number_at(known, "rank")
        self.cost = number_at(known, "cost")


def base_name(model: str) -> str:
    """An id may end in a date or in Claude Code's `[1m]`, and begin with Gemini's `models/`."""
    name = model.strip().removeprefix("models/").partition("[1m]")[0]
    head, _, ending = name.rpartition("-")
    if len(ending) == 8 and ending.isdigit():
        return head
    return name


def profile(model: str) -> Profile:
    name, large, _ = model.strip().partition("[1m]")
    merged: dict[str, object] = {}
    for path in (os.path.join(os.path.dirname(__file__), "models.json"), paths.user_models()):
        known = dig(config.read_file(path), "models")
        found = dig(known, name) or dig(known, base_name(name))
        if isinstance(found, dict):
            merged.update(found)
    if large:
        merged["window"] = 1_000_000
    return Profile(merged)
