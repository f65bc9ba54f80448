"""Patterns as in a .gitignore."""

from __future__ import annotations

_SPECIAL = frozenset("*?[\\")


class Glob:
    def __init__(self, text: str) -> None:
        self.text = text
        self.is_exception = text.startswith("!")
        self._is_for_folders = text.endswith("/")
        body = text.removeprefix("!").rstrip("/")
        self._is_anchored = "/" in body
        self.is_bare_name = not self._is_anchored and _SPECIAL.isdisjoint(body)  # such as `migrations/`
        self._parts = [part for part in body.split("/") if part]

    def covers(self, names: list[str], *, is_folder: bool) -> bool:
        """Whether it matches the path that has these names, or a folder above it."""
        lengths = _matched_lengths(self._parts if self._is_anchored else ["**", *self._parts], names)
        if self._is_for_folders and not is_folder:
            lengths.discard(len(names))
        return bool(lengths)

    def below(self, names: list[str]) -> str:
        """What is left of the pattern inside that folder. Nothing if it does not lead through it by name."""
        leads_through = len(names) < len(self._parts) and all(map(_name_fits, self._parts, names))
        if not leads_through or "**" in self._parts[: len(names)]:
            return ""
        return "/".join(self._parts[len(names) :]) if self._is_anchored or not names else ""


def _matched_lengths(parts: list[str], names: list[str]) -> set[int]:
    """How many of the first names the parts can stand for."""
    lengths = {0}
    for number, part in enumerate(parts, 1):
        if part != "**":
            lengths = {length + 1 for length in lengths if length < len(names) and _name_fits(part, names[length])}
        elif lengths:
            least = 1 if number == len(parts) else 0  # `a/**` is what `a` holds, not `a`
            lengths = set(range(min(lengths) + least, len(names) + 1))
    return lengths


def _name_fits(pattern: str, name: str) -> bool:
    if pattern == name:  # unlike git, so that `app/[id]/page.tsx` means that file
        return True
    if _SPECIAL.isdisjoint(pattern):
        return False
    ends = {0}  # the places in the name up to which the pattern so far can match
    while pattern and ends:
        token, pattern = _first_token(pattern)
        if token == "*":
            ends = set(range(min(ends), len(name) + 1))
        else:
            ends = {end + 1 for end in ends if end < len(name) and _character_fits(token, name[end])}
    return len(name) in ends


def _first_token(pattern: str) -> tuple[str, str]:
    """A character, an escaped one, or a set in brackets; and the rest."""
    length = 1
    if pattern[0] == "\\":
        length = 2
    elif pattern[0] == "[":
        first_member = 2 if pattern[1:2] in ("!", "^") else 1
        length = pattern.find("]", first_member + 1) + 1 or 1
    return pattern[:length], pattern[length:]


def _character_fits(token: str, character: str) -> bool:
    if token == "?":
        return True
    if len(token) <= 2:
        return token[-1] == character
    members = token[1:-1]
    if members[0] in "!^":
        return not _is_among(members[1:], character)
    return _is_among(members, character)


def _is_among(members: str, character: str) -> bool:
    while members:
        is_range = len(members) >= 3 and members[1] == "-"
        span = members[:3] if is_range else members[0]
        if span[0] <= character <= span[-1]:
            return True
        members = members[len(span) :]
    return False
