"""BM25 over the stores' best matches, with word frequencies taken across all of them so that scores compare."""

from __future__ import annotations

import math

from cairn.fulltext.terms import Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.continuity.workspace import Workspace
    from cairn.fulltext.table import Matches
    from cairn.support.fastjson import Json

K1, B = 1.2, 0.5
TITLE_WEIGHT = 2.0
TYPICAL_LENGTH = 30


class Candidate:
    """`fields` pairs terms with their weight; `context` does so for text that is near, but not the hit's own."""

    weight = 1.0
    is_outdated = False

    def __init__(self, row: int, title: str, body: str) -> None:
        self.row = row
        self.fields = [(title.split(), TITLE_WEIGHT), (body.split(), 1.0)]
        self.context: list[tuple[list[str], float]] = []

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

    def order(candidate: Candidate) -> tuple[bool, bool, float, int]:
        length = sum(len(terms) for terms, _ in candidate.fields)
        damping = K1 * (1 - B + B * length / TYPICAL_LENGTH)
        score, has_all = 0.0, True
        for word, rarity in zip(words, rarities):
            count = sum(weight * word.count_in(terms) for terms, weight in candidate.fields)
            has_all = has_all and count > 0
            count = count / damping + sum(weight for terms, weight in candidate.context if word.count_in(terms))
            score += rarity * count / (count + 1)
        return candidate.is_outdated, not has_all, -score * candidate.weight, -candidate.row

    return sorted((candidate for pool in pools for candidate in pool.candidates), key=order)
