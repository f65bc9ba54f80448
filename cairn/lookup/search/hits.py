"""What a hit has, whichever store it comes from."""

from __future__ import annotations

from cairn.base.i18n import age_of
from cairn.base.plumbing import clock
from cairn.base.plumbing.text import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from cairn.stores.fulltext.query import Word

    class Dating(TypedDict):
        """Both are empty if the time is unknown."""

        time: str
        age: str

    class Hit(Dating):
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


SNIPPET = 200
_SEARCHED_CHARACTERS = 20_000
_PLACES_OF_A_WORD = 20


def dating(moment: float) -> Dating:
    if moment <= 0:
        return {"time": "", "age": ""}
    return {"time": clock.iso(moment), "age": age_of(moment)}


def snippet(text: str, words: list[Word]) -> str:
    """The part of the text that has most of the words."""
    start = _densest_place(text, words) - SNIPPET // 4 if len(text) > SNIPPET else 0
    if start <= 0:
        return clip(text, SNIPPET)
    space = text.find(" ", start, start + 20)
    if space >= 0:
        start = space + 1
    return "…" + clip(text[start:], SNIPPET)


def _densest_place(text: str, words: list[Word]) -> int:
    lowered = text[:_SEARCHED_CHARACTERS].lower()
    stubs = [_stub(word) for word in words]
    places = sorted(place for stub in stubs for place in _places(stub, lowered))

    def words_after(place: int) -> int:
        window = lowered[place : place + SNIPPET * 3 // 4]
        return sum(stub in window for stub in stubs)

    return max(places, key=words_after, default=0)


def _stub(word: Word) -> str:
    """What the word's forms begin with, as they are written."""
    written = word.written.lower()
    if len(word.forms) > 1 and not word.forms[-1].is_beginning:  # an identifier
        return written
    return written[: min(max(len(word.whole) - 1, 4), 6)]  # a stem's last letter may differ, as in retri


def _places(stub: str, text: str) -> list[int]:
    found: list[int] = []
    place = text.find(stub)
    while place >= 0 and len(found) < _PLACES_OF_A_WORD:
        found.append(place)
        place = text.find(stub, place + 1)
    return found
