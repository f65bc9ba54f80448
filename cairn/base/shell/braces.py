"""Brace expansion: `a.{js,ts}` stands for `a.js` and `a.ts`."""

from __future__ import annotations

_MAX_WORDS = 64


def expanded(word: str) -> list[str]:
    """Braces that are nested or hold no comma stay as they are, and so do those past the limit."""
    first, *groups = word.split("{")
    words = [first]
    for group in groups:
        inside, closed, after = group.partition("}")
        choices = inside.split(",")
        if closed and 1 < len(choices) <= _MAX_WORDS // len(words):
            words = [beginning + choice + after for beginning in words for choice in choices]
        else:
            words = [beginning + "{" + group for beginning in words]
    return words
