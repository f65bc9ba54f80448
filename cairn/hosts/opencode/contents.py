"""A table of contents for each OpenCode session, which stands in for its transcript.

The history reads files that only grow, and OpenCode has a database. So each finished part of a session gets a line
here, with its ids and its time but none of its text. The reader fetches that from the database.
"""

from __future__ import annotations

import os
import time

from cairn.base import errors, paths
from cairn.base.plumbing import clock, files
from cairn.base.plumbing.jsondata import dig, dumps, load_object, number_at, text_at
from cairn.base.plumbing.text import word_after
from cairn.core.session import state
from cairn.core.session.host import Introduction
from cairn.hosts.opencode import database
from cairn.hosts.opencode.database import SessionDatabase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from cairn.base.plumbing.jsondata import Json

    Answer = TypeVar("Answer")


def path_of(session: str) -> str:
    return paths.CONTENTS(name=word_after(" ", f" {session}"))


def top_session(session: str) -> str:
    """For a subagent's session, the one that the user is in. Otherwise nothing."""
    ancestors = _asked(lambda source: source.ancestors(session))
    return ancestors[-1] if ancestors else ""


def is_empty(session: str) -> bool:
    """As it is once the user has undone its first message, and with that its injection."""
    return _asked(lambda source: source.message_ids(session)) == []


def forked_from(session: str, candidates: list[str]) -> str:
    """The candidate that has the most of its messages."""
    own = set(_message_times(session))
    parent, most = "", 0
    for candidate in candidates if own else ():
        shared = len(own.intersection(_message_times(candidate)))
        if shared > most:
            parent, most = candidate, shared
    return parent


def _message_times(session: str) -> list[int]:
    return _asked(lambda source: source.message_times(session)) or []


def _asked(question: Callable[[SessionDatabase], Answer]) -> Answer | None:
    """A database that cannot be read must cost the session nothing but its history."""
    try:
        return question(SessionDatabase()) if database.databases() else None
    except Exception as error:
        errors.log("opencode", error)
        return None


def refreshed(session: str) -> str:
    """The path of its table. One that cannot be brought up to date, as in a sandbox, stays as it is."""
    _asked(lambda source: _extend(source, session))
    return path_of(session)


def everywhere() -> list[str]:
    latest = _asked(SessionDatabase.last_messages) or {}
    for session, moment in latest.items():
        if files.modified(path_of(session)) < moment:
            refreshed(session)
    return list(filter(os.path.isfile, map(path_of, latest)))


def introduction(path: str) -> Introduction | None:
    heading = load_object(files.read_bytes(path, 1 << 14).partition(b"\n")[0])
    if heading.get("host") != "opencode":
        return None
    return Introduction(text_at(heading, "session"), text_at(heading, "folder"), text_at(heading, "top"))


def _extend(source: SessionDatabase, name: str) -> None:
    session = source.session(name)
    if not session:
        return
    path = path_of(name)
    with state.lock():
        present = files.read_bytes(path).decode(errors="replace")
        listed = dict.fromkeys(_field("message", row) for row in present.split("\n"))
        messages = source.message_ids(name)
        new = _undone(present, set(messages))
        new += [row for message in messages if message not in listed for row in _rows_of(source, message)]
        if present and not new:
            return
        heading = {"host": "opencode", "session": name, "folder": session.folder, "top": top_session(name)}
        files.write(path, (present or dumps(heading) + "\n") + "".join(dumps(row) + "\n" for row in new))
        if new:  # a transcript's time says when its session was last active
            last = max(clock.parse_iso(row["timestamp"]) for row in new) + 0.002
            os.utime(path, (last, last))


def _field(name: str, row: str) -> str:
    return row.partition(f'"{name}":"')[2].partition('"')[0]


def _undone(present: str, messages: set[str]) -> list[Json]:
    """A row for each request that OpenCode has removed since the last time."""
    requests = [_field("message", row) for row in present.split("\n") if _field("role", row) == "user"]
    known = {_field("undone", row) for row in present.split("\n")}
    gone = [name for name in dict.fromkeys(requests) if name not in messages and name not in known]
    return [{"undone": name, "timestamp": clock.iso(time.time())} for name in reversed(gone)]


def _rows_of(source: SessionDatabase, name: str) -> list[Json]:
    """Nothing while the message is still being written."""
    message = source.message(name)
    role = "summary" if message.get("summary") is True else text_at(message, "role")
    if role != "user" and not (dig(message, "time", "completed") or message.get("error")):
        return []
    if role == "summary" and not database.is_finished_summary(message):
        return []
    facts = {"message": name, "role": role, "model": text_at(message, "modelID")}
    if text_at(message, "error", "name") == "MessageAbortedError":
        facts["role"] = "interrupted"
    # A fork's copy of a part has a new id and a later time, so both are taken from its message.
    began = (number_at(message, "time", "created") or 0) / 1000
    ended = (number_at(message, "time", "completed") or 0) / 1000 or began or float("inf")
    rows: list[Json] = [
        {
            **facts,
            "part": part,
            "name": f"{began}-{role}-{number}" if began else part,
            "timestamp": clock.iso(min(moment, ended)),
        }
        for number, (part, moment) in enumerate(source.parts_of(name))
    ]
    if text_at(message, "error", "name") not in ("", "MessageAbortedError", "ContextOverflowError"):
        rows.append(
            {**facts, "failed": True, "timestamp": clock.iso(min(ended, time.time()))}
        )  # a refused request has no part
    return rows
