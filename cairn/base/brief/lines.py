"""Splits Markdown into lines of prose and whole fenced blocks, so that nothing in code passes for structure."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from cairn.base.brief import vocabulary

_OPENING = re.compile(r"(?P<lead>[^`~]{0,200}?)(?P<fence>`{3,}|~{3,})[ \t]{0,8}(?P<info>[^`]{0,100})")
_MAY_LEAD = re.compile(r"\s*(?:[-*+]|\d{1,3}[.)])?\s*|.*:\**\s*")
_BULLET_LEAD = re.compile(r"\s*[-*+] .* ")
_BUCKET_HEADING = re.compile(r"#{1,4} (.{4,30})")
_BRIEF_END = "</cairn-brief>"


class Line(NamedTuple):
    """A line of prose, or a fenced block: then `code` is its content and `text` its info string."""

    text: str
    code: str | None
    start: int  # the numbers of its first line and of the line after its last
    end: int


def normalise(text: str) -> str:
    text = text.lstrip("\ufeff").replace("\r\n", "\n")
    return text if "\n" in text else text.replace("\r", "\n")


def indent_of(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def scan(lines: list[str], start: int = 0) -> Iterator[Line]:
    number = start
    failures = 0
    while number < len(lines):
        line = lines[number].rstrip()
        opening = _OPENING.fullmatch(line) if "```" in line or "~~~" in line else None
        if not opening or not _opens(opening["lead"], opening["info"]):
            yield Line(lines[number], None, number, number + 1)
            number += 1
            continue
        lead = opening["lead"]
        if lead.strip():
            yield Line(lead, None, number, number)
        # Each search that fails runs to the end of the text, so only a few are allowed to.
        last, after, proper = _closing(lines, number, opening, hopeful=failures < 5)
        if not proper:
            failures += 1
        code = lines[number + 1 : last]
        if last < after == last + 1 and not lines[last].strip().startswith(opening["fence"]):
            code.append(lines[last].rstrip().rstrip(opening["fence"][0]))
        yield Line(opening["info"], _dedent(code, _margin(lead)), number, after)
        number = after


def _opens(lead: str, info: str) -> bool:
    return bool(_MAY_LEAD.fullmatch(lead) or (_BULLET_LEAD.fullmatch(lead) and info.isalnum()))


def _margin(lead: str) -> str:
    """The indentation that the code has from its list, judging by what stands before its fence."""
    if ":" in lead:
        return ""
    return re.sub(r"\S", " ", lead)


def _closing(lines: list[str], opened: int, opening: re.Match[str], *, hopeful: bool) -> tuple[int, int, bool]:
    """Where the code ends and where prose goes on, and whether it was closed properly."""
    fence = opening["fence"]
    depth = 0
    brief_end = None
    deepest = len(opening["lead"].expandtabs(4)) + 3
    nests = opening["info"].lower() in ("markdown", "md")  # models nest fences of one length in these
    for number in range(opened + 1, len(lines) if hopeful else 0):
        line = lines[number].strip()
        if line.startswith(fence) and indent_of(lines[number]) <= deepest:
            if line.strip(fence[0]) not in ("", _BRIEF_END):
                depth += nests
            elif depth and not line.startswith(fence + fence[0]):
                depth -= 1
            else:
                return number, number + 1, True
        elif line == _BRIEF_END and brief_end is None:
            brief_end = number
    return (*_sloppy_closing(lines, opened, fence, len(lines) if brief_end is None else brief_end), False)


def _sloppy_closing(lines: list[str], opened: int, fence: str, end: int) -> tuple[int, int]:
    """A block that never closes properly must not swallow the buckets after it."""
    for number in range(opened + 1, end):
        if lines[number].rstrip().endswith(fence):
            return number, number + 1
        if (heading := _BUCKET_HEADING.fullmatch(lines[number])) and vocabulary.bucket_named(heading[1]):
            return number, number
    return end, end


def _dedent(code: list[str], margin: str) -> str:
    """Removes the list's indentation, unless the code ignores it."""
    if margin and all(line.startswith(margin) or not line.strip() for line in code):
        code = [line[len(margin) :] for line in code]
    return "\n".join(code)
