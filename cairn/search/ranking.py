"""BM25 over the stores' best matches, with word frequencies taken across all of them so that scores compare."""

from __future__ import annotations

import math

from cairn.fulltext.terms import Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from cairn.fulltext.table import Matches
    from cairn.session.workspace import Workspace

    class Hit(TypedDict):
        id: str
        kind: str
        title: str
        snippet: str
        stale: bool
        source: str
        remark: str

    class HistoryHit(Hit):
        session: str
        record: str  # the transcript's own id for the line


K1, B = 1.0, 0.5
LONG = 60  # terms. Only a longer text is marked down for its length: a very short one seldom holds an answer.
TITLE_WEIGHT = 2.0
PHRASE_BONUS = 0.2  # for two of the query's words side by side


class Candidate:
    """`fields` pairs terms with their weight; `context` has, for each word, what its presence nearby counts for."""

    weight = 1.0
    is_outdated = False

    def __init__(self, row: int, title: str, body: str) -> None:
        self.row = row
        self.fields = [(title.split(), TITLE_WEIGHT), (body.split(), 1.0)]
        self.context: dict[Word, float] = {}

    def hit(self, workspace: Workspace, words: list[Word]) -> Hit:
        raise NotImplementedError


class Pool:
    def __init__(self, matches: Matches, candidates: list[Candidate]) -> None:
        self.matches = matches
        self.candidates = candidates


def best(pools: list[Pool], words: list[Word]) -> list[Candidate]:
    """Hits with all words come first, then those with some, then what is outdated."""
    scorer = _Scorer(words, _rarities(pools, len(words)))
    return sorted((candidate for pool in pools for candidate in pool.candidates), key=scorer.sort_key)


def _rarities(pools: list[Pool], word_count: int) -> list[float]:
    """Each word's inverse document frequency."""
    total = sum(pool.matches.total for pool in pools)
    rarities = []
    for number in range(word_count):
        count = sum(pool.matches.frequencies[number] for pool in pools)
        rarities.append(math.log(1 + (max(total - count, 0) + 0.5) / (count + 0.5)))
    return rarities


class _Scorer:
    def __init__(self, words: list[Word], rarities: list[float]) -> None:
        self._words = words
        self._rarities = rarities
        pairs = zip(words, words[1:], rarities, rarities[1:])
        self._phrases = [(f" {a.whole} {b.whole} ", PHRASE_BONUS * min(first, second)) for a, b, first, second in pairs]

    def sort_key(self, candidate: Candidate) -> tuple[bool, bool, float, int]:
        length = sum(len(terms) for terms, _ in candidate.fields)
        damping = K1 * (1 - B + B * max(1, length / LONG))
        score = 0.0
        lacks_a_word = False
        for word, rarity in zip(self._words, self._rarities):
            count = sum(weight * word.count_in(terms) for terms, weight in candidate.fields)
            if not count:
                lacks_a_word = True
            count = count / damping + candidate.context.get(word, 0)
            score += rarity * count / (count + 1)
        score += self._phrase_bonus(candidate)
        return candidate.is_outdated, lacks_a_word, -score * candidate.weight, -candidate.row

    def _phrase_bonus(self, candidate: Candidate) -> float:
        text = f" {' '.join(term for terms, _ in candidate.fields for term in terms)} "
        return sum(bonus for phrase, bonus in self._phrases if phrase in text)
