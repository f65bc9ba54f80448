"""Which session a fork was made from, and what the host and the user have called a session."""

from __future__ import annotations

from cairn.base.plumbing import jsondata, tail
from cairn.base.plumbing.jsondata import text_at
from cairn.core.session.host import Titles
from cairn.stores.history import lines

_TITLE_REACH = 1 << 20  # the host repeats a title as the transcript grows
_COPIED_REACH = 16 << 20


def parent_of_fork(path: str, candidates: dict[str, str]) -> str | None:
    """`candidates` has the transcript of each recent session. None while the file has only the host's bookkeeping.

    A copied reply names the session that asked for it. Right after a compaction the fork has no reply, but its first
    record is a copy too, with the same id.
    """
    for line in tail.lines_backwards(path, _COPIED_REACH):
        if b'"requestSessionId"' in line:
            record = jsondata.load_object(line)
            if (asker := text_at(record, "requestSessionId")) not in ("", text_at(record, "sessionId")):
                return asker
    records = map(jsondata.load_object, lines.at_beginning(path, 1 << 20))
    first = next(filter(None, (text_at(record, "uuid") for record in records)), "")
    sign = f'"uuid":"{first}"'.encode()
    having = (
        session
        for session, transcript in candidates.items()
        if first and any(sign in line for line in tail.lines_backwards(transcript, _COPIED_REACH))
    )
    return next(having, "") if first else None


def titles(path: str) -> Titles:
    found = Titles()
    for line in tail.lines_backwards(path, _TITLE_REACH):
        if b'-title"' in line[:100]:
            record = jsondata.load_object(line)
            found.by_user = found.by_user or text_at(record, "customTitle")
            found.by_host = found.by_host or text_at(record, "aiTitle")
        if found.by_user:
            break
    return found
