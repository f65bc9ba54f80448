"""Everything that Cairn says goes through `tr`, so that it can be said in another language."""

from __future__ import annotations


def tr(english: str, /, **values: object) -> str:
    return english.format(**values)
