"""What stays the same when an error comes again: its line without places, times, ids and counts."""

from __future__ import annotations

import re

_PLACE = re.compile(
    r"(?:vet: |\[ERROR\] |e: file://)?[^\s:]+\.[a-z]\w*"
    r"(?:\(\d+,\d+\)|:\[\d+,\d+\]|:\(\S+\)|(?::\d+)+)?(?::| -|:in \S+)? "
    r"|\S+:\d+: |\d+:\d+ +"
)
# A package's name, such as `@scope/name` or `./assets`, is no path here: it is what the error is about.
_PATH = re.compile(r"(?<![\w@.:/-])(?:[A-Za-z]:\\|~?/|(?:[\w.-]+/)+(?=[\w.-]+\.\w))[^\s'\"`,:()]*")
_VOLATILE = re.compile(r"\b(?:0x)?(?=[a-f-]*\d)[0-9a-f-]{7,}\b|(?<![A-Za-z\d])\d+(?:\.\d+)*(?:ms|s\b)?")
# Compiled on use. A port of five digits was probably picked at random.
_PORT = r"(localhost:|\d\.\d+:|::|\]:|port )(\d{2,4})\b"
_RULE = r" \([a-z]+\)$| lint/|: [A-Z]+\d{3} |^\d+:\d+ error "
_NAME = r"['\"`]|[a-z][A-Z]|\w_\w|\w\.\w"
_OF_ANY_VALUE = ("'NoneType' object", "of undefined", "of null", "nil pointer", "mismatched types")


def of(line: str) -> str:
    """Lower-case words with spaces between."""
    message = without_place(line)
    if "port " in message or ":" in message.replace(": ", ""):
        message = re.sub(_PORT, r"\1 port\2", message)
    message = _PATH.sub(_kept_of, message)
    return " ".join(re.findall(r"\w+", _VOLATILE.sub(" ", message).lower()))


def _kept_of(path: re.Match[str]) -> str:
    """A file's name stays if the error is about it, rather than about something that was quoted before."""
    before = path.string[: path.start()].rstrip("'\"`")
    if any(quote in before for quote in "'\"`") or before.endswith((" at ", " in ")):
        return " "
    return " " + path[0].replace("\\", "/").rpartition("/")[2]


def without_place(line: str) -> str:
    place = _PLACE.match(line)
    return line[place.end() if place else 0 :]


def has_place(line: str) -> bool:
    return bool(_PLACE.match(line))


def is_stock(line: str) -> bool:
    """Whether a tool says this of any code: it cites a linter's rule, or it names nothing."""
    if re.search(_RULE, line) or any(sign in line for sign in _OF_ANY_VALUE):
        return True
    return not re.search(_NAME, line.rpartition(": ")[2])
