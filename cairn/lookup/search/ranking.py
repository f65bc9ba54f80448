"""BM25 over the stores' best matches, with word frequencies taken across all of them so that scores compare."""

from __future__ import annotations

import math
import re

from cairn.stores.fulltext.query import Spelling, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.core.session.workspace import Workspace
    from cairn.lookup.search.hits import Hit
    from cairn.stores.fulltext.table import Matches

K1, B = 1.0, 0.4
LONG = 60  # terms. Only a longer text is marked down for its length: a very short one seldom holds an answer.
TITLE_WEIGHT = 2.0
PHRASE_BONUS = 0.2  # for two of the query's words side by side
NEWEST_BONUS = 0.05  # what was said later may have overturned what was said before
KEYWORDS = 3  # a query of up to so many words wants them all
_RIVALS, _RIVAL_SHARE = 10, 0.5  # a reversal is looked for among so many hits that have that share of the best score
_NEAR = 60  # characters
# As stems.
_REVERSING = re.compile(" (?:instead|no longer|anymor|switch|revert|revers|roll back|drop|abandon|move awai|replac) ")


class Candidate:
    """`context` has, for each word, what its presence nearby counts for."""

    weight = 1.0
    is_outdated = False

    def __init__(self, row: int, title: str, body: str, moment: float) -> None:
        self.row = row
        self.title = f" {title} " if title else ""
        self.body = f" {body} "
        self.moment = moment  # 0 if it is unknown
        self.context: dict[Word, float] = {}
        self.score = 0.0
        self.has_every_word = False

    def hit(self, workspace: Workspace, words: list[Word]) -> Hit:
        raise NotImplementedError


class Pool:
    """One store's candidates."""

    def __init__(self, matches: Matches, candidates: list[Candidate]) -> None:
        self.matches = matches
        self.candidates = candidates

    def ranked(self, scorer: Scorer) -> list[Candidate]:
        for candidate in self.candidates:
            scorer.score(candidate)
        return self.candidates


def best(pools: list[Pool], words: list[Word]) -> list[Candidate]:
    """What is outdated comes last."""
    scorer = Scorer(words, [pool.matches for pool in pools])
    candidates = [candidate for pool in pools for candidate in pool.ranked(scorer)]
    moments = sorted({candidate.moment for candidate in candidates})
    bonus = {moment: NEWEST_BONUS * place / len(moments) for place, moment in enumerate(moments)}

    def order(candidate: Candidate) -> tuple[bool, bool, float, int]:
        is_incomplete = len(words) <= KEYWORDS and not candidate.has_every_word
        return candidate.is_outdated, is_incomplete, -candidate.score * (1 + bonus[candidate.moment]), -candidate.row

    ranked = sorted(candidates, key=order)
    if reversal := _reversal(ranked[:_RIVALS], words):
        ranked.remove(reversal)
        ranked.insert(0, reversal)
    return ranked


def _reversal(ranked: list[Candidate], words: list[Word]) -> Candidate | None:
    """The newest hit that comes after the best one, and speaks of going back on the same thing."""
    if not ranked:
        return None
    leader, *rivals = ranked
    its_terms = [term for word in words if (term := f" {word.whole} ") in leader.title + leader.body]
    found = []
    for rival in rivals:
        text = rival.title + rival.body
        is_later = (rival.moment, rival.row) > (leader.moment, leader.row)
        is_alike = rival.score >= _RIVAL_SHARE * leader.score and all(term in text for term in its_terms)
        if is_later and is_alike and not rival.is_outdated and _goes_back_on(text, its_terms):
            found.append(rival)
    return max(found, key=lambda rival: (rival.moment, rival.row), default=None)


def _goes_back_on(text: str, terms: list[str]) -> bool:
    passages = (text[max(cue.start() - _NEAR, 0) : cue.end() + _NEAR] for cue in _REVERSING.finditer(text))
    return any(2 * sum(term in passage for term in terms) >= len(terms) for passage in passages)


class Scorer:
    def __init__(self, words: list[Word], matches: list[Matches]) -> None:
        self._rarities = _rarities(words, matches)
        self._forms = {word: [form for form in word.forms if form in self._rarities] for word in words}
        self._phrases = []
        for first, second in zip(words, words[1:]):
            rarity = min(self._rarities.get(word.forms[0], 0) for word in (first, second))
            self._phrases.append((f" {first.whole} {second.whole} ", PHRASE_BONUS * rarity))

    def score(self, candidate: Candidate) -> None:
        length = candidate.title.count(" ") + candidate.body.count(" ")
        damping = K1 * (1 - B + B * max(1, length / LONG))
        total = sum(bonus for phrase, bonus in self._phrases if phrase in candidate.body or phrase in candidate.title)
        candidate.has_every_word = True
        for word, forms in self._forms.items():
            form, count = _closest_form(candidate, forms)
            if not count:
                candidate.has_every_word = False
            if form:
                count = count / damping + candidate.context.get(word, 0)
                total += form.weight * self._rarities[form] * count / (count + 1)
        candidate.score = total * candidate.weight


def _closest_form(candidate: Candidate, forms: list[Spelling]) -> tuple[Spelling | None, float]:
    for form in forms:
        count: float = form.count_in(candidate.body)
        if candidate.title:
            count += TITLE_WEIGHT * form.count_in(candidate.title)
        if count:
            return form, count
    return next(iter(forms), None), 0


def _rarities(words: list[Word], matches: list[Matches]) -> dict[Spelling, float]:
    """The inverse document frequency of each form that some row has."""
    total = sum(each.total for each in matches)
    rarities = {}
    for form in (form for word in words for form in word.forms):
        if count := sum(each.frequencies.get(form, 0) for each in matches):
            rarities[form] = math.log(1 + (max(total - count, 0) + 0.5) / (count + 0.5))
    return rarities
