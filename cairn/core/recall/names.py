"""The names and the words in a text, by which a decision is recognised in a prompt or an edit."""

from __future__ import annotations

import re

from cairn.stores.fulltext.english import STOP_WORDS

_TOKEN = re.compile(r"(?<![\w-])(?:--[a-z]+(?:-[a-z]+)+|[A-Z]{2,}-\d+|[A-Za-z_]\w*)")
_COMPOUND = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z]_[A-Za-z]|-")
_PROPER = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{3,}\b")  # in the middle of a sentence
_PATH = re.compile(r"(?:[\w.@-]+/)*[\w@-][\w.@-]*\.[a-z]{1,5}\b(?![(\w])|(?:[\w.@-]+/)+[\w.@-]*")
_PIECE = re.compile(r"[A-Z]?[^\W\d_A-Z]{3,}|[A-Z]{3,}(?![a-z])")
_SHORTEST_NAME = 6
_STEM = 6  # characters; enough to make one word of `migrate` and `migration`


def tokens_in(text: str) -> set[str]:
    """Everything that could be a name, in lower case."""
    return {token.lower() for token in _TOKEN.findall(text)}


def identifiers_in(text: str) -> set[str]:
    """Names of several parts, such as `retryLimit`, `MAX_ROWS`, `--dry-run` or `PAY-12`, in lower case. No file's."""
    found = _TOKEN.findall(_PATH.sub(lambda path: " " if "/" in path[0] else path[0], text))
    return {token.lower() for token in found if len(token) >= _SHORTEST_NAME and _COMPOUND.search(token)}


def proper_names_in(text: str) -> set[str]:
    """Such as Redis, in lower case."""
    return {name.lower() for name in _PROPER.findall(text)}


def paths_in(text: str) -> list[str]:
    return _PATH.findall(text)


def words_in(text: str) -> set[str]:
    """The beginnings of its meaningful words, also of those inside names."""
    words = {piece.lower() for piece in _PIECE.findall(text)} - STOP_WORDS
    return {word.removesuffix("s")[:_STEM] for word in words if len(word) > 3}
