"""BM25 over the stores' best matches, with word frequencies taken across all of them so that scores compare."""

from __future__ import annotations

import math

from cairn.fulltext.terms import Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.fulltext.table import Matches
    from cairn.session.workspace import Workspace
    from cairn.support.fastjson import Json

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

    def hit(self, workspace: Workspace, words: list[Word]) -> Json:
        raise NotImplementedError


class Pool:
    def __init__(self, matches: Matches, candidates: list[Candidate]) -> None:
        self.matches, self.candidates = matches, candidates


def best(pools: list[Pool], words: list[Word]) -> list[Candidate]:
    """Hits with all words come first, then those with some, then what is outdated."""
    total = sum(pool.matches.total for pool in pools)
    frequencies = [sum(pool.matches.frequencies[number] for pool in pools) for number in range(len(words))]
    rarities = [math.log(1 + (max(total - count, 0) + 0.5) / (count + 0.5)) for count in frequencies]
    pairs = zip(words, words[1:], rarities, rarities[1:])
    phrases = [(f" {a.whole} {b.whole} ", PHRASE_BONUS * min(first, second)) for a, b, first, second in pairs]

    def order(candidate: Candidate) -> tuple[bool, bool, float, int]:
        length = sum(len(terms) for terms, _ in candidate.fields)
        damping = K1 * (1 - B + B * max(1, length / LONG))
        score, has_all = 0.0, True
        for word, rarity in zip(words, rarities):
            count = sum(weight * word.count_in(terms) for terms, weight in candidate.fields)
            has_all = has_all and count > 0
            count = count / damping + candidate.context.get(word, 0)
            score += rarity * count / (count + 1)
        text = f" {' '.join(term for terms, _ in candidate.fields for term in terms)} "
        score += sum(bonus for phrase, bonus in phrases if phrase in text)
        return candidate.is_outdated, not has_all, -score * candidate.weight, -candidate.row

    return sorted((candidate for pool in pools for candidate in pool.candidates), key=order)
