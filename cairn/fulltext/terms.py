"""Turns text into search terms. A term holds only letters and digits, so no query can be a syntax error."""

from __future__ import annotations

import re

from cairn.fulltext.english import STOP_WORDS, stem

MAX_QUERY_WORDS = 32
_WORD = re.compile(r"[^\W_]{1,80}(?:(?<=\b[a-zA-Z])(?:\+\+|#))?")
_HUMP = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^A-Z\d]+|\d+")
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, Japanese, Chinese, Korean
_STRUCK = str.maketrans("łøđı", "lodi")  # letters whose mark Unicode does not separate
_known: dict[str, str] = {}


class Word:
    """One word of a query. A text has it if it has the `whole`, or all of the `parts`."""

    def __init__(self, whole: str, parts: list[str]) -> None:
        self.whole = whole
        self.parts = parts

    def count_in(self, terms: list[str]) -> int:
        return terms.count(self.whole) or min(map(terms.count, self.parts), default=0)


def of_text(text: str) -> str:
    """The terms, with spaces between. `refreshToken` gives its whole and its parts."""
    if len(_known) > 200_000:
        _known.clear()
    return " ".join([_known.get(word) or _learn(word) for word in _words(text, singles=True)])


def of_query(query: str) -> list[Word]:
    words = _words(query[:4000], singles=False)
    meaningful = [word for word in words if word.lower() not in STOP_WORDS]
    distinct = {}
    for word in meaningful or words:
        whole, *parts = _learn(word).split()
        distinct[whole] = Word(whole, parts)
    return list(distinct.values())[:MAX_QUERY_WORDS]


def first_match(text: str, words: list[Word]) -> int:
    """Where in the text a query's word first occurs."""
    wanted = {term for word in words for term in (word.whole, *word.parts)}
    for match in _WORD.finditer(text, 0, 20_000):
        if not wanted.isdisjoint(of_text(match[0]).split()):
            return match.start()
    return 0


def _learn(word: str) -> str:
    plain = word.casefold().translate(_STRUCK).replace("++", "plusplus").replace("#", "sharp")
    _known[word] = " ".join([stem(plain), *_parts(word)])
    return _known[word]


def _parts(word: str) -> list[str]:
    """The stems within a word like `refreshToken` or `utf8`."""
    is_simple = word.isalpha() and (word.islower() or word.istitle() or word.isupper())
    if is_simple or not word.isalnum():
        return []
    parts = _HUMP.findall(word)
    if not 1 < len(parts) <= max(6, len(word) / 3):  # a word with more parts is a hash
        return []
    return [stem(part.casefold()) for part in parts]


def _words(text: str, *, singles: bool) -> list[str]:
    if not text.isascii():
        import unicodedata

        text = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)))
        if max(text, default="") >= "\u0e00":
            text = re.sub(f"[{_UNSPACED}]+", lambda run: _pairs(run[0], singles), text)
    return _WORD.findall(text)


def _pairs(run: str, singles: bool) -> str:
    """Scripts without spaces are searched by every two neighbouring characters."""
    pairs = [run[start : start + 2] for start in range(len(run) - 1)]
    if singles or not pairs:
        pairs.extend(run)
    return " ".join(["", *pairs, ""])
