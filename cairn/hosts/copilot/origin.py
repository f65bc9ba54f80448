"""Which session a new one was forked or cleared from. Copilot's hooks do not say, but its events do."""

from __future__ import annotations

import os

from cairn.base.plumbing import clock, files, tail
from cairn.base.plumbing.jsondata import load_object, text_at
from cairn.core.session.host import Parent
from cairn.hosts.copilot import transcript

_CLEAR_SECONDS = 10
_ENDED = b'"session.shutdown"'
_NEAR_THE_END = 1 << 18


def of_session(path: str, candidates: list[str]) -> Parent | None:
    for line in tail.lines_backwards(path, _NEAR_THE_END):
        notice = transcript.notice_in(line, "fork")
        if notice.startswith("Forked from"):
            parents = [session for session in candidates if session in notice]
            return Parent("fork", parents[0]) if parents else None
    began = _start_of(path)
    for session in candidates:
        if 0 <= _end_of(session) - began < _CLEAR_SECONDS:  # /clear opens the new session before it ends the old one
            return Parent("clear", session)
    return None


def _start_of(path: str) -> float:
    """A new session has no events until its first prompt has been sent."""
    facts = files.read_bytes(os.path.join(os.path.dirname(path), "workspace.yaml")).decode(errors="replace")
    return clock.parse_iso_or(facts.partition("\ncreated_at: ")[2].partition("\n")[0].strip(), 0)


def _end_of(session: str) -> float:
    """Negative for one that has not ended. The records of its last hook may follow its end."""
    for line in tail.lines_backwards(transcript.path_of(session), _NEAR_THE_END):
        if _ENDED in line[:60]:
            return clock.parse_iso_or(text_at(load_object(line), "timestamp"), -1)
    return -1
