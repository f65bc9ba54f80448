"""Takes the turns that the user has undone out of a session's events.

Claude Code writes a rewind only with the next record, so a compaction straight after one still sees those turns.
"""

from __future__ import annotations

from cairn.stores.history.event import Event, Message, Rewind, Via


def applied(events: list[Event]) -> list[Event]:
    thread = _Thread()
    for event in events:
        if isinstance(event, Rewind) and event.turns:
            thread.undo_turns(event.turns)
        elif isinstance(event, (Message, Rewind)):
            thread.undo_sibling_of(event)
        thread.add(event)
    return thread.events


class _Thread:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self._requests: list[int] = []  # where each turn begins
        self._followers: dict[str, tuple[int, Message]] = {}  # by a record's id: the request after it, and its place

    def add(self, event: Event) -> None:
        if isinstance(event, Message):
            if event.via in (Via.TYPED, Via.QUEUED):
                self._requests.append(len(self.events))
            if event.follows:
                self._followers[event.follows] = (len(self.events), event)
        self.events.append(event)

    def undo_turns(self, count: int) -> None:
        if self._requests:
            self._cut(self._requests[max(0, len(self._requests) - count)])

    def undo_sibling_of(self, event: Message | Rewind) -> None:
        """What follows the same record as an earlier request takes the place of that one and all after it."""
        if event.follows not in self._followers:
            return
        place, earlier = self._followers[event.follows]
        still_there = place < len(self.events) and self.events[place] is earlier
        if still_there and earlier.record != event.record:
            self._cut(place)

    def _cut(self, place: int) -> None:
        del self.events[place:]
        while self._requests and self._requests[-1] >= place:
            self._requests.pop()
