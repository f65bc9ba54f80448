"""Which of the user's messages ask for work, and which only hand it from one session to another."""

from __future__ import annotations

from cairn.stores.history.event import Event, Message, Plan, Via

_RESUMING = ("cairn resume", "cairn fortsetzen", "/cairn:resume", "$cairn:resume", "/cairn-resume")
_HANDING_OFF = ("cairn handoff", "/cairn:handoff", "$cairn:handoff", "/cairn-handoff")
_MOST_WORDS = 4  # after such an opening, that only name the task
_LEAST_WORDS = 3
_LEAST_CHARACTERS = 20  # for scripts without spaces


def only_hands_over(event: Event) -> bool:
    """As "Cairn resume" does, but not "Cairn resume, and then deploy it to staging"."""
    if not isinstance(event, Message):
        return False
    text = event.text.lower()
    opening = next((each for each in (*_RESUMING, *_HANDING_OFF) if text.startswith(each)), "")
    rest = text[len(opening) :].strip(" .!")
    return bool(opening) and len(rest.split()) <= _MOST_WORDS and not any(mark in rest for mark in ",.;")


def subject(event: Event) -> str:
    """What a request says the work is. Nothing for a greeting, a "go on" or a bare command."""
    if isinstance(event, Plan):
        return event.title if event.opens_turn else ""
    if not isinstance(event, Message) or event.via not in (Via.TYPED, Via.SLASH) or only_hands_over(event):
        return ""
    words = event.text.split(maxsplit=_LEAST_WORDS)
    is_long = len(event.text) >= _LEAST_CHARACTERS and (len(words) > 1 or event.via == Via.TYPED)
    return event.text if len(words) >= _LEAST_WORDS or is_long else ""
