"""Opaque tokens, such as hashes and UUIDs, and how to tell that one is a miscopy of another."""

from __future__ import annotations

import re

from cairn.base.secrets import plausibility

_TOKEN = re.compile(r"[A-Za-z0-9][\w-]{10,200}[A-Za-z0-9]", re.ASCII)
_HEX = re.compile(r"[0-9a-fA-F-]+")
_SWITCH = re.compile(r"[A-Za-z]\d|\d[A-Za-z]")
_WORDS = re.compile(r"[a-z]*(?:[A-Z][a-z]{2,}|By|To|Id|Of|In|[_-][a-z]+)+")
_MAX_LOOKS = 2000


def opaque_in(text: str, *, numbers: bool = False) -> list[str]:
    """Tokens of twelve characters or more that are not made of words. Plain numbers count only with `numbers`."""
    return [token for token in dict.fromkeys(_TOKEN.findall(text)) if _is_opaque(token, numbers)]


def _is_opaque(token: str, numbers: bool) -> bool:
    if token.isdigit():
        return numbers
    if _HEX.fullmatch(token) and token.count("-") in (0, 4):  # a hash or a UUID
        return True
    looks_random = len(_SWITCH.findall(token)) >= 2 or plausibility.is_random(token)
    return looks_random and not _WORDS.fullmatch(token)


def near(token: str, text: str) -> dict[str, int] | None:
    """The tokens in `text` that it may be a copy of, and where each is. None if there are too many to look at."""
    slips = 2 if len(token) < 32 else 3
    length = len(token) // (slips + 1)
    found = {}
    looks = 0
    # With so few slips, one of these pieces is untouched.
    for piece in {token[start : start + length] for start in range(0, length * (slips + 1), length)}:
        place = text.find(piece)
        while place >= 0:
            looks += 1
            if looks > _MAX_LOOKS:
                return None
            if original := _original_at(text, place, token, slips):
                found[original] = place
            place = text.find(piece, place + length)
    return found


def _original_at(text: str, place: int, token: str, slips: int) -> str:
    for match in _TOKEN.finditer(text, max(0, place - 200), place + 200):
        if match.start() <= place < match.end():
            for original, compared in _readings(match[0], token):
                if _within(token, compared, slips):
                    return original
    return ""


def _readings(whole: str, token: str) -> list[tuple[str, str]]:
    """What could be meant, each with what to compare: the whole, a part of `job_<uuid>`, or a hash's beginning."""
    edges = [0, *(place + 1 for place, character in enumerate(whole) if character in "_-"), len(whole) + 1]
    parts = [whole[start : end - 1] for start in edges for end in edges if abs(end - 1 - start - len(token)) <= 3]
    readings = [(part, part) for part in sorted(parts, key=lambda part: abs(len(part) - len(token)))]
    if _HEX.fullmatch(whole):
        readings.append((whole, whole[: len(token)]))
    return readings


def _within(token: str, other: str, slips: int) -> bool:
    """Whether at most `slips` characters were changed, added or dropped."""
    if abs(len(token) - len(other)) > slips:
        return False
    same = next((place for place, pair in enumerate(zip(token, other)) if pair[0] != pair[1]), None)
    if same is None:
        return True
    return slips > 0 and any(
        _within(token[same + a :], other[same + b :], slips - 1) for a, b in ((1, 1), (1, 0), (0, 1))
    )
