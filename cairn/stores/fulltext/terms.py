"""Turns text into search terms. A term holds only letters and digits, so no query can be a syntax error."""

from __future__ import annotations

import re

from cairn.stores.fulltext import stemmer
from cairn.stores.fulltext.english import BASE_FORMS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# One word, or an identifier such as `max_size`, `pre-commit` or `git-cloner.ts`.
_WORD = re.compile(r"[^\W_]{1,80}(?:(?<=\b[a-zA-Z])(?:\+\+|#)|(?:[-_][^\W_]{1,80}){0,8}(?:\.[a-z]{1,5}\b(?!\())?)")
_JOINT = re.compile(r"[-_.]")
_HUMP = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^A-Z\d]+|\d+")
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, Japanese, Chinese, Korean
_STRUCK = str.maketrans("łøđı", "lodi")  # letters whose mark Unicode does not separate


def of_texts(texts: Iterable[str]) -> list[str]:
    """Each text's terms, with spaces between. `refreshToken` gives its whole and its parts."""
    split = [words_in(text, singles=True) for text in texts]
    spelled = {word: " ".join(terms) for word, terms in of_words({word for words in split for word in words}).items()}
    return [" ".join([spelled[word] for word in words]) for words in split]


def of_words(words: Iterable[str]) -> dict[str, list[str]]:
    """Each word's terms: first that of the whole, then those of its parts."""
    pieces = {word: [_plain(piece) for piece in (_JOINT.sub("", word), *_parts(word))] for word in words}
    distinct = list({piece for found in pieces.values() for piece in found})
    stems = dict(zip(distinct, stemmer.stems_of([BASE_FORMS.get(piece, piece) for piece in distinct])))
    return {word: [stems[piece] for piece in found] for word, found in pieces.items()}


def words_in(text: str, *, singles: bool) -> list[str]:
    if not text.isascii():
        import unicodedata

        text = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)))
        if max(text, default="") >= "\u0e00":
            text = re.sub(f"[{_UNSPACED}]+", lambda run: _pairs(run[0], singles), text)
    return _WORD.findall(text)


def _plain(piece: str) -> str:
    return piece.casefold().translate(_STRUCK).replace("++", "plusplus").replace("#", "sharp")


def _parts(word: str) -> list[str]:
    """`useFilter.ts` has the parts `useFilter`, `use`, `Filter` and `ts`."""
    name, _, ending = word.partition(".")
    if ending:
        return [_JOINT.sub("", name), *_parts(name), ending]
    joined = _JOINT.split(word)
    if len(joined) > 1:
        return [part for each in joined for part in (each, *_parts(each))]
    is_simple = word.isalpha() and (word.islower() or word.istitle() or word.isupper())
    if is_simple or not word.isalnum():
        return []
    humps = _HUMP.findall(word)
    return humps if 1 < len(humps) <= max(6, len(word) / 3) else []  # a word with more is a hash


def _pairs(run: str, singles: bool) -> str:
    """Scripts without spaces are searched by every two neighbouring characters."""
    pairs = [run[start : start + 2] for start in range(len(run) - 1)]
    if singles or not pairs:
        pairs.extend(run)
    return " ".join(["", *pairs, ""])
