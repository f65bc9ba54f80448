"""A query's words, and the forms in which a text can have each."""

from __future__ import annotations

import re

from cairn.stores.fulltext import terms
from cairn.stores.fulltext.english import STOP_WORDS

MAX_WORDS = 32
MAX_CHARACTERS = 4000
# What a form counts for, where the word itself counts 1.
NAME_WEIGHT, PARTS_WEIGHT, BEGINNING_WEIGHT = 0.8, 0.6, 0.5
_SHORTEST_BEGINNING, _LONGEST_ENDING = 5, 3
_LEAF = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^A-Z\d_.-]+|\d+")


class Spelling:
    """A text has it if it has all of its terms. A beginning's one term need only begin one of the text's."""

    def __init__(self, found_by: list[str], weight: float, *, is_beginning: bool = False) -> None:
        self.weight = weight
        self.is_beginning = is_beginning
        self.expression = "(" + " ".join(f'"{term}"' for term in found_by) + ("*)" if is_beginning else ")")
        self._spaced = [f" {term}" if is_beginning else f" {term} " for term in found_by]

    def count_in(self, spaced: str) -> int:
        """`spaced` has a space on both sides of each term."""
        if len(self._spaced) == 1:
            return spaced.count(self._spaced[0])
        return all(term in spaced for term in self._spaced)  # parts that recur all over a text say no more


class Word:
    def __init__(self, written: str, whole: str, forms: list[Spelling]) -> None:
        self.written = written
        self.whole = whole  # its term
        self.forms = forms  # the word itself first


def words_of(query: str, leave_out: frozenset[str] = frozenset()) -> list[Word]:
    """Stop words, and those to `leave_out`, count only if the query has nothing else."""
    written = terms.words_in(query[:MAX_CHARACTERS], singles=False)
    meaningful = [word for word in written if word.lower() not in STOP_WORDS]
    chosen = [word for word in meaningful if word.lower() not in leave_out] or meaningful or written
    known = terms.of_words({*chosen, *(piece for word in chosen for piece in (_name(word), *_leaves(word)))})
    distinct = {known[word][0]: Word(word, known[word][0], _forms(word, known)) for word in chosen}
    return list(distinct.values())[:MAX_WORDS]


def _forms(word: str, known: dict[str, list[str]]) -> list[Spelling]:
    whole, *parts = known[word]
    forms = [Spelling([whole], 1)]
    if "." in word:
        forms.append(Spelling(known[_name(word)][:1], NAME_WEIGHT))
    if parts and len(_leaves(word)) > 1:
        forms.append(Spelling([known[leaf][0] for leaf in _leaves(word)], PARTS_WEIGHT))
    if not parts and whole.isalpha() and len(whole) >= _SHORTEST_BEGINNING - 1:
        beginning = whole[: max(_SHORTEST_BEGINNING, len(whole) - _LONGEST_ENDING)]
        forms.append(Spelling([beginning], BEGINNING_WEIGHT, is_beginning=True))
    return forms


def _name(word: str) -> str:
    """Without a file's ending."""
    return word.partition(".")[0]


def _leaves(word: str) -> list[str]:
    return _LEAF.findall(_name(word)) if word[-1].isalnum() else []
