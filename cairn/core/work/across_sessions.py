"""The state of a task's work, as if all its sessions had been one."""

from __future__ import annotations

from itertools import accumulate

from cairn.base.plumbing import clock
from cairn.core.work import state
from cairn.core.work.requests import only_hands_over
from cairn.core.work.state import Work
from cairn.stores.history.event import (
    Command,
    Compaction,
    Delegation,
    Event,
    Goal,
    Message,
    Plan,
    Prose,
    ToDo,
    ToDoList,
)
from cairn.stores.history.reader import Turn
from cairn.stores.history.store import History
from cairn.stores.history.transcript import Transcript
from cairn.stores.ledger.tasks import FOR_EVER, Member

_IN_FULL = 6  # of earlier sessions than so many, only the requests and plans are read
_MOST_SESSIONS = 40
_LAST_WORDS = 12


def of_task(history: History, stays: list[tuple[Transcript, Member]]) -> Work:
    """`stays` begin with the task's first."""
    first, *later = stays
    stays = sorted([first, *later[-_MOST_SESSIONS:]], key=lambda each: min(each[0].active, each[1].until))
    ordered = [transcript for transcript, _ in stays]
    last = ordered[-1]
    threads = [_events_of(history, each, stay, in_full=each in ordered[-_IN_FULL:]) for each, stay in stays]
    _keep_only_in_last(threads, (ToDo, ToDoList))  # each session numbers its own
    for thread in threads[:-1]:
        thread[:] = [event for event in thread if not _ends_with_its_session(event)]
    work = state.of_events(last, _merged(threads), last.turn if stays[-1][1].until == FOR_EVER else "")
    if work.request:
        asked_in = next((each for each, thread in zip(ordered, threads) if work.request.opening in thread), last)
        if asked_in is not last and work.turn == Turn.ANSWERED and asked_in.turn != Turn.ANSWERED:
            work.turn = ""  # the session that took the request up may have done no more than say hello
    return work


def _events_of(history: History, transcript: Transcript, stay: Member, *, in_full: bool) -> list[Event]:
    if in_full:
        events = state.of_session(history, transcript, with_commands=True).events
        events += history.thread(transcript, (Prose.kind,), _LAST_WORDS)
        parts = [part.id for part, _ in reversed(history.lineage(transcript))]
        order = {part: number for number, part in enumerate(parts)}  # a subagent's edits come first
        events.sort(key=lambda event: (order.get(event.transcript, -1), event.position))
    else:
        events = history.thread(transcript, (Message.kind, Plan.kind), 200)
    events = _during(stay, events)
    return [event for event in events if not (only_hands_over(event) or isinstance(event, Compaction))]


def _during(stay: Member, events: list[Event]) -> list[Event]:
    """Before and after, the session worked on something else. Its last request before leaving asked for that."""
    if (stay.since, stay.until) == (-FOR_EVER, FOR_EVER):  # as for most, so no time needs parsing
        return events
    events = [event for event in events if stay.covers(clock.parse_iso_or(event.time, stay.since))]
    asked = [place for place, event in enumerate(events) if isinstance(event, Message)]
    return events[: asked[-1]] if asked[1:] and stay.until < FOR_EVER else events


def _ends_with_its_session(event: Event) -> bool:
    return isinstance(event, (Goal, Delegation)) or (isinstance(event, Command) and event.is_running)


def _keep_only_in_last(threads: list[list[Event]], kinds: tuple[type[Event], ...]) -> None:
    having = [thread for thread in threads if any(isinstance(event, kinds) for event in thread)]
    for thread in having[:-1]:
        thread[:] = [event for event in thread if not isinstance(event, kinds)]


def _merged(threads: list[list[Event]]) -> list[Event]:
    """By time, but never against a session's own order. What a fork has copied comes once."""
    timed = [pair for thread in threads for pair in zip(accumulate((event.time for event in thread), max), thread)]
    once: dict[int, Event] = {}
    for _, event in sorted(timed, key=lambda pair: pair[0]):
        once.setdefault(event.first_seq, event)
    return list(once.values())
