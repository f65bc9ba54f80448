"""A table of contents for each OpenCode session, which stands in for its transcript.

The history reads files that only grow, and OpenCode has a database. So each finished part of a session gets a line
here, with its ids and its time but none of its text. The reader fetches that from the database.
"""

from __future__ import annotations

import os

from cairn import errors, paths
from cairn.hosts.opencode import database
from cairn.hosts.opencode.database import Database
from cairn.session import state
from cairn.session.host import Introduction
from cairn.support import clock, files
from cairn.support.fastjson import dig, dumps, load_object, text_at
from cairn.support.text import word_after

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json


def path_of(session: str) -> str:
    return paths.CONTENTS(name=word_after(" ", f" {session}"))


def top_session(session: str) -> str:
    """For a subagent's session, the one that the user is in. Otherwise nothing."""
    ancestors: list[str] = []
    if os.path.isfile(database.path()):
        errors.attempt("opencode", lambda: ancestors.extend(Database().ancestors(session)))
    return ancestors[-1] if ancestors else ""


def refreshed(session: str) -> str:
    """The path of its table. One that cannot be brought up to date, as in a sandbox, stays as it is."""
    if os.path.isfile(database.path()):
        errors.attempt("opencode", lambda: _extend(Database(), session))
    return path_of(session)


def everywhere() -> list[str]:
    latest: dict[str, float] = {}
    if os.path.isfile(database.path()):
        errors.attempt("opencode", lambda: latest.update(Database().last_messages()))
    for session, moment in latest.items():
        if files.modified(path_of(session)) < moment:
            refreshed(session)
    return list(filter(os.path.isfile, map(path_of, latest)))


def introduction(path: str) -> Introduction | None:
    heading = load_object(files.read_bytes(path, 1 << 14).partition(b"\n")[0])
    if heading.get("host") != "opencode":
        return None
    return Introduction(text_at(heading, "session"), text_at(heading, "folder"), text_at(heading, "top"))


def _extend(source: Database, name: str) -> None:
    session = source.session(name)
    if not session:
        return
    path = path_of(name)
    with state.lock():
        present = files.read_bytes(path).decode(errors="replace")
        listed = {row.partition('"message":"')[2].partition('"')[0] for row in present.split("\n")}
        new = [
            row for message in source.message_ids(name) if message not in listed for row in _rows_of(source, message)
        ]
        if present and not new:
            return
        heading = {"host": "opencode", "session": name, "folder": session.folder, "top": top_session(name)}
        files.write(path, (present or dumps(heading) + "\n") + "".join(dumps(row) + "\n" for row in new))
        if new:  # a transcript's time says when its session was last active
            last = max(clock.parse_iso(row["timestamp"]) for row in new) + 0.002
            os.utime(path, (last, last))


def _rows_of(source: Database, name: str) -> list[Json]:
    """Nothing while the message is still being written."""
    message = source.message(name)
    role = "summary" if message.get("summary") is True else text_at(message, "role")
    if role != "user" and not (dig(message, "time", "completed") or message.get("error")):
        return []
    facts = {"message": name, "role": role, "model": text_at(message, "modelID")}
    if text_at(message, "error", "name") == "MessageAbortedError":
        facts["role"] = "interrupted"
    return [{**facts, "part": part, "timestamp": clock.iso(moment)} for part, moment in source.parts_of(name)]
