"""What stays the same when an error comes again: its line without places, times, ids and counts."""

from __future__ import annotations

import re

_PLACE = re.compile(r"(?:vet: )?[^\s:]+\.\w+(?:\(\d+,\d+\)|(?::\d+)+)?(?::| -)? |\S+:\d+: |\d+:\d+ +")
# A package's name, such as `@scope/name` or `./assets`, is no path here: it is what the error is about.
_PATH = re.compile(r"(?<![\w@.:/-])(?:[A-Za-z]:\\|~?/|(?:[\w.-]+/)+(?=[\w.-]+\.\w))[^\s'\"`,:()]*")
_RULE = re.compile(r" \([a-z]+\)$| lint/|: [A-Z]+\d{3} ")
_NAME = re.compile(r"['\"`]|[a-z][A-Z_]|\w\.\w")
_VOLATILE = re.compile(r"\b(?:0x)?(?=[a-f-]*\d)[0-9a-f-]{7,}\b|(?<![A-Za-z\d])\d+(?:\.\d+)*(?:ms|s\b)?")


def of(line: str) -> str:
    """Lower-case words with spaces between."""
    place = _PLACE.match(line)
    message = line[place.end() if place else 0 :]
    message = _VOLATILE.sub(" ", _PATH.sub(" ", message))
    return " ".join(re.findall(r"\w+", message.lower()))


def has_place(line: str) -> bool:
    return bool(_PLACE.match(line))


def is_stock(line: str) -> bool:
    """Whether a tool says this of any code: it cites a linter's rule, or it names nothing."""
    return bool(_RULE.search(line)) or not _NAME.search(line.rpartition(": ")[2])
