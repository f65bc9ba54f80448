"""Finds and cuts a table in a TOML text, and leaves every other byte as it is. A parser would lose the comments."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

_STRING = r'"(?:\\.|[^"\\\n])*"' + r"|'[^'\n]*'"
_LONG_STRING = r'"""(?:\\.|[^\\])*?"{3,5}' + r"|'''.*?'{3,5}"
_TOKEN = re.compile(rf"{_LONG_STRING}|{_STRING}|#[^\n]*|[\[\]{{}}\n]", re.DOTALL)
_NAME = re.compile(rf"[\w-]+|{_STRING}")
_KEY = re.compile(rf"[\ufeff \t]*(?P<header>\[*)(?P<names>(?:[ \t.]|[\w-]|{_STRING})*)")


class _Statement(NamedTuple):
    key: tuple[str, ...]  # from the top of the file; empty for a blank line or a comment
    text: str


def table(text: str, *key: str) -> str:
    """The statements that make up the table or value, however they are spelt."""
    return "".join(statement.text for statement in _statements(text) if statement.key[: len(key)] == key)


def string_named(name: str, statements: str) -> str:
    found = re.search(rf"\b{name}[\"']?\s*=\s*({_STRING})", statements)
    if not found:
        return ""
    return _unquoted(found[1])


def strings_named(name: str, statements: str) -> list[str]:
    """Those of an array."""
    opening = re.search(rf"\b{name}[\"']?\s*=\s*\[", statements)
    if not opening:
        return []
    tokens = takewhile(lambda token: token != "]", _TOKEN.findall(statements, opening.end()))
    return [_unquoted(token) for token in tokens if token[0] in "\"'"]


def _unquoted(string: str) -> str:
    if string.startswith("'"):
        return string[1:-1]
    return re.sub(r'\\([\\"])', r"\1", string[1:-1])


def without(text: str, *key: str) -> str:
    kept: list[str] = []
    for statement in _statements(text):
        if statement.key[: len(key)] != key:
            kept.append(statement.text)
        elif statement.text.startswith("[") and kept and not kept[-1].strip():
            kept.pop()  # the blank line that set the table apart
    return "".join(kept)


def _statements(text: str) -> Iterator[_Statement]:
    header: tuple[str, ...] = ()
    for line in _logical_lines(text):
        beginning = _KEY.match(line)
        assert beginning  # the pattern also matches nothing
        names = tuple(name.strip("\"'") for name in _NAME.findall(beginning["names"]))
        if beginning["header"]:
            header = names
            yield _Statement(header, line)
        elif names:
            yield _Statement(header + names, line)
        else:
            yield _Statement((), line)


def _logical_lines(text: str) -> Iterator[str]:
    """A line break inside a string, an array or an inline table ends nothing."""
    start = 0
    depth = 0
    for token in _TOKEN.finditer(text):
        if token[0] in ("[", "{"):
            depth += 1
        elif token[0] in ("]", "}"):
            depth -= 1
        elif token[0] == "\n" and depth == 0:
            yield text[start : token.end()]
            start = token.end()
    yield text[start:]
