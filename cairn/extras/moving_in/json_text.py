"""Cuts one value out of a JSON text, and leaves every other byte as it is."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

_DECODER = json.JSONDecoder()
_BETWEEN = re.compile(r"[\s,:]*")


class _Member(NamedTuple):
    name: str | int
    start: int
    value_start: int
    end: int


def without(text: str, route: Sequence[str | int]) -> str:
    """The text must be a valid object, in which the keys and indexes of `route` lead to a value."""
    opening = text.index("{")
    for name in route[:-1]:
        members = _members(text, opening)
        opening = members[_position(members, name)].value_start
    members = _members(text, opening)
    position = _position(members, route[-1])
    member = members[position]
    if position > 0:
        return text[: members[position - 1].end] + text[member.end :]
    if len(members) > 1:
        return text[: member.start] + text[members[1].start :]
    return text[: opening + 1] + text[member.end :].lstrip()


def _position(members: list[_Member], name: str | int) -> int:
    """Of two equal keys the last counts, as it does for a parser."""
    return max(number for number, member in enumerate(members) if member.name == name)


def _members(text: str, opening: int) -> list[_Member]:
    members: list[_Member] = []
    start = _next_token(text, opening + 1)
    while text[start] not in "]}":
        name: str | int = len(members)
        value_start = start
        if text[opening] == "{":
            name, after_key = _DECODER.raw_decode(text, start)
            value_start = _next_token(text, after_key)
        _, end = _DECODER.raw_decode(text, value_start)
        members.append(_Member(name, start, value_start, end))
        start = _next_token(text, end)
    return members


def _next_token(text: str, position: int) -> int:
    between = _BETWEEN.match(text, position)
    assert between  # the pattern also matches nothing
    return between.end()
