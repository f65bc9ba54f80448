"""The steps of a session's chart, in order: readings of its context, compactions and handoffs."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

from cairn.base.plumbing import clock
from cairn.stores.history.event import Compaction, Event, TokenCount

if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

MAX_READINGS = 600


@dataclass
class _Step:
    kind: str  # reading, compaction or handoff
    at: float
    tokens: int = 0  # of a compaction: just before it, if the host says


def steps(events: list[Event], handoffs: list[float]) -> list[Json]:
    found = []
    for event in events:
        if isinstance(event, TokenCount):
            found.append(_Step("reading", clock.parse_iso_or(event.time, 0), event.tokens))
        elif isinstance(event, Compaction):
            found.append(_Step("compaction", clock.parse_iso_or(event.time, 0), event.tokens))
    found = _thinned(found)
    for moment in handoffs:
        place = next((place for place, step in enumerate(found) if step.at > moment), len(found))
        found.insert(place, _Step("handoff", moment))
    return [vars(step) for step in found]


def _thinned(found: list[_Step]) -> list[_Step]:
    """Keeps the highest of each run of readings, and the readings on both sides of each compaction."""
    run_length = len(found) // MAX_READINGS + 1
    kept = []
    for kind, group in groupby(found, key=lambda step: step.kind):
        context = list(group)
        if kind != "reading" or len(context) <= 2:
            kept += context
            continue
        first, *between, last = context
        runs = [between[start : start + run_length] for start in range(0, len(between), run_length)]
        kept += [first, *(max(run, key=lambda step: step.tokens) for run in runs), last]
    return kept
