"""The user's words, in order, fitted to a number of bytes.

None is picked as a rule, because keywords are mostly wrong about that.
"""

from __future__ import annotations

from cairn.base.i18n import tr
from cairn.base.plumbing.text import clip, clip_front, size, squeeze
from cairn.core.inject.budget import Item
from cairn.core.recall import names, second_thoughts
from cairn.stores.history.event import Message, Prose, Via, retained_name
from cairn.stores.history.store import History

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

LEAST = 400  # characters of a message that are always shown
_LONGEST = (4000, 1500, 700, LEAST)  # tried in turn, until all messages fit
_LONGEST_PAST = (LEAST, 300, 200, 120)  # tried after those, for words that are past
_HELD = 70  # characters of a message that the context has already
_LEAST_REPEATED = 26  # characters; a shorter message is a reply, which means something else each time
_ANSWERED = 200  # characters of what a short reply answered
_ENDING = 160
_ORDERING = ("n't ", "not ", "never ", "always ", "must ", "only ", "nicht ", "nie ")
_TURNING = ("no,", "no ", "not ", "actually", "wait", "don't", "do not", "stop", "nein")
_NEWEST_SHARE = 2 / 3
_GAP_BYTES = 160  # for the line that stands for what is left out
_SMALLER_ROOMS = (300, 600, 1000, 1500, 2200, 3000, 4000, 5000, 6500)


class Words:
    """Messages whose number is in `held` are in the context. A run of those is only counted, but one that may go
    back on an earlier message is shown in short. A long message that was repeated comes once, at its last place.

    Of words that are `is_past`, having them all counts for more than having each in full, or with what it answered.
    """

    def __init__(
        self,
        history: History,
        messages: list[Message],
        search: str,
        room: int,
        *,
        held: Container[int] = (),
        is_past: bool = False,
        counts_held: bool = True,
    ) -> None:
        last_of = {message.text: message for message in messages}
        messages = [each for each in messages if len(each.text) < _LEAST_REPEATED or last_of[each.text] is each]
        messages, runs = _without_runs(messages, held if counts_held else ())
        self._count = len(messages)
        self._search = search
        self._room = room
        shown = _within_reach(messages, room)
        answered = {message.seq: answered_by(history, message) for message in shown if message.seq not in held}
        self._renderings = [
            [runs.get(each.seq) or _line(each, longest, answered) for each in shown] for longest in _LONGEST
        ]
        if is_past:
            self._renderings += [[_shortened(each, longest) for each in shown] for longest in _LONGEST_PAST]

    def as_items(self) -> list[Item]:
        """One item, so that the budget cannot show a message and hide a later one."""
        rooms = [*(room for room in _SMALLER_ROOMS if room < self._room), self._room]
        return [Item("", *dict.fromkeys(map(self._fitted, rooms)))] if self._count else []

    def _fitted(self, room: int) -> str:
        """If not all fit, the opening messages and the newest stay, and a line says that some between are missing."""
        for lines in self._renderings:
            if len(lines) == self._count and _how_many_fit(lines, room) == len(lines):
                return "\n".join(lines)
        lines = self._renderings[-1]
        room -= _GAP_BYTES
        newest = max(1, _how_many_fit(lines[::-1], int(room * _NEWEST_SHARE)))
        opening = _how_many_fit(lines[:-newest], room - size("\n".join(lines[-newest:])))
        newest = max(1, _how_many_fit(lines[opening:][::-1], room - size("\n".join(lines[:opening]))))
        kept = [*lines[:opening], *lines[-newest:]]
        if missing := self._count - len(kept):
            gap = tr(
                "[{n} messages are left out here, and may have changed the above. See {search}.]",
                n=missing,
                search=self._search,
            )
            kept.insert(opening, "- " + gap)
        return "\n".join(kept)


def is_held(message: Message, squeezed_summary: str, retained: set[str]) -> bool:
    text = squeeze(message.text[:8000])
    if retained and retained_name(text) in retained:
        return True
    if len(text) < 12:  # so few letters stand in any summary
        return f'"{text}"' in squeezed_summary
    return text[:LEAST] in squeezed_summary


def answered_by(history: History, message: Message) -> str:
    """The end of what the agent said last, if the message is too short to be understood without it."""
    if message.via != Via.TYPED or len(message.text) > 60:
        return ""
    before = history.turn_before(message)
    if not isinstance(before, Prose):
        return ""
    ending = clip_front(before.text, _ANSWERED)
    return ending if len(message.text) <= 25 or "?" in ending else ""


def bullet(message: Message, longest: int, answered: str = "") -> str:
    text = message.text
    if len(text) > longest + _ENDING // 2:
        text = _cut(message, longest)
    if "```" in text:  # code stays as it is, but must not read as one of Cairn's headings
        text = text.replace("\n#", "\n  #")
    else:
        text = "\n  ".join(line for line in text.split("\n") if line.strip())
    if answered:
        return "- " + tr('{reply} (after the agent said: "{ending}")', reply=text, ending=answered)
    return "- " + text


def _without_runs(messages: list[Message], held: Container[int]) -> tuple[list[Message], dict[int, str]]:
    """Of each run of held messages only the first stays, and with it the line that stands for the run."""
    kept: list[Message] = []
    counts: dict[int, int] = {}
    given: set[str] = set()
    ordered: set[str] = set()  # the words of those given messages that sound like orders
    for message in messages:
        if message.seq not in held:
            given |= (words := names.words_in(message.text[:LEAST]))
            ordered |= words if any(sign in message.text[:LEAST].lower() for sign in _ORDERING) else set()
        elif not _may_take_back(message.text[:LEAST], given, ordered):
            if kept and kept[-1].seq in counts:
                counts[kept[-1].seq] += 1
                continue
            counts[message.seq] = 1
        kept.append(message)
    return kept, {seq: "- " + tr("[Messages that you have already: {n}]", n=count) for seq, count in counts.items()}


def _may_take_back(text: str, given: set[str], ordered: set[str]) -> bool:
    words = names.words_in(text)
    is_turning = second_thoughts.goes_back(text) or text.lower().startswith(_TURNING)
    return is_turning or bool(words & ordered) or len(words & given) >= (1 if len(text) < 60 else 3)


def _line(message: Message, longest: int, answered: dict[int, str]) -> str:
    """`answered` has no entry for a message that the context holds."""
    if message.seq in answered:
        return bullet(message, longest, answered[message.seq])
    return "- " + clip(message.text, _HELD)


def _shortened(message: Message, longest: int) -> str:
    flat = squeeze(message.text[: 8 * longest])
    is_whole = len(flat) <= longest + 10 and len(message.text) <= 8 * longest
    return f"- {flat}" if is_whole else f"- {flat[:longest]}[… {message.id}]"


def _within_reach(messages: list[Message], room: int) -> list[Message]:
    """Leaves out the middle of a long session, where that could not be shown anyway."""
    shortest = [message.text[:_HELD] for message in messages]
    opening = _how_many_fit(shortest, room) + 1
    newest = _how_many_fit(shortest[::-1], room) + 1
    return messages if opening + newest >= len(messages) else messages[:opening] + messages[-newest:]


def _how_many_fit(lines: list[str], room: int) -> int:
    for count, line in enumerate(lines):
        room -= size(line) + 1
        if room < 0:
            return count
    return len(lines)


def _cut(message: Message, longest: int) -> str:
    """With its last line, since what to do with a paste often comes after it."""
    flat = squeeze(message.text[: 8 * longest])
    if len(flat) <= longest + _ENDING // 2 and len(message.text) <= 8 * longest:
        return flat
    last_line = message.text.rstrip().rpartition("\n")[2]
    return f"{flat[:longest]}[… {message.id}] {clip_front(last_line, _ENDING)}"
