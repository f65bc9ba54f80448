"""The verbatim guarantee: exact spans become markers before a model sees a text, and come back afterwards."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from cairn.base.brief import lines

# Models drop or escape a bracket, or change the case; the number is what counts.
_MARKER = re.compile(r"(?:\\\[\\\[|\[{0,2})CAIRN-HOLD-(\d{1,9})(?:\\\]\\\]|\]{0,2})", re.IGNORECASE)
_INLINE_CODE = re.compile(r"(?<!`)(`{1,4})(?!`)[^\n]{1,2000}?(?<!`)\1(?!`)")


class Frozen:
    """`text` has a marker wherever the source had `holds[n]`. Equal spans share a marker."""

    def __init__(self, source: str, spans: Iterable[str] = ()) -> None:
        numbers: dict[str, int] = {}
        parts = []
        position = 0
        for start, end in _merged([*_code(source), *_occurrences(source, spans), *_markers(source)]):
            number = numbers.setdefault(source[start:end], len(numbers))
            parts += [source[position:start], f"[[CAIRN-HOLD-{number}]]"]
            position = end
        self.text = "".join([*parts, source[position:]])
        self.holds = list(numbers)

    def restore(self, answer: str, *, fences_apart: bool = False) -> str:
        """In one pass, so that a restored span is never taken for a marker. An invented marker stays as it is.

        With `fences_apart`, a fenced block gets lines of its own wherever its marker stood.
        """

        def span(match: re.Match[str]) -> str:
            number = int(match[1])
            held = self.holds[number] if number < len(self.holds) else match[0]
            if not (fences_apart and "\n" in held and held.rstrip().endswith(("```", "~~~"))):
                return held
            if answer[match.start() - 1 : match.start()].strip("\n"):
                held = "\n" + held
            if answer[match.end() : match.end() + 1].strip("\n"):
                held += "\n"
            return held

        return _MARKER.sub(span, answer)

    def used_in(self, answer: str) -> set[int]:
        """The numbers of the markers in an answer, invented ones included."""
        return {int(match[1]) for match in _MARKER.finditer(answer)}


def _code(source: str) -> Iterator[tuple[int, int]]:
    rows = source.split("\n")
    starts = [0]
    for row in rows:
        starts.append(starts[-1] + len(row) + 1)
    for line in lines.scan([_unquoted(row) for row in rows]):
        if line.code is not None:
            yield starts[line.start], starts[line.end] - 1
        elif "`" in line.text and line.end > line.start:
            for match in _INLINE_CODE.finditer(line.text):
                yield starts[line.start] + match.start(), starts[line.start] + match.end()


def _unquoted(row: str) -> str:
    """With spaces for the signs of a block quote, so that a fence inside one is found and nothing shifts."""
    return row.lstrip("> ").rjust(len(row)) if row.startswith(">") else row


def _occurrences(source: str, spans: Iterable[str]) -> Iterator[tuple[int, int]]:
    for span in filter(None, set(spans)):
        start = source.find(span)
        while start >= 0:
            yield start, start + len(span)
            start = source.find(span, start + 1)


def _markers(source: str) -> Iterator[tuple[int, int]]:
    """A source that already holds markers has them frozen like any other span."""
    return (match.span() for match in _MARKER.finditer(source))


def _merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
