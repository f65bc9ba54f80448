"""What hooks remember between calls, in small JSON files, so that an idle hook opens no database."""

from __future__ import annotations

import os

from cairn import paths
from cairn.support import fastjson, files
from cairn.support.text import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

MAX_FILES = 600
MAX_AGENTS = 50


def path_of(session: str, place: paths.Place = paths.SESSION_NOTES) -> str:
    return place(key=digest(session))


def lock() -> files.Lock:
    return files.Lock(paths.SESSIONS_LOCK(), patience=1.0)


class State:
    """One session's notes. `with state as notes:` changes them safely beside parallel hooks.

    project, folder, host, transcript: where the session runs
    started_in, profile: which of the host's settings apply to it
    model, model_size:   the model, and its size in tokens, as hooks were last told
    follows:      the sessions that it was cleared or forked from, the nearest first
    told, given:  when this context last got an injection, and the ids that it holds
    compacting:   a compaction has begun; `summary` is its text, if that came before the session's restart
    owed, paid:   an injection is due after a compaction; it has been given
    said:         for each agent, what it has been told in its present context
    corrections:  miscopied values that the agent has yet to be told of
    notice:       a line that the user has yet to see
    """

    def __init__(self, session: str) -> None:
        self._path = path_of(session)
        self.notes: Json = files.read_object(self._path)

    def __enter__(self) -> Json:
        self._lock = lock()
        self._lock.__enter__()
        self.notes = files.read_object(self._path) or self.notes
        return self.notes

    def __exit__(self, failure: object, *details: object) -> None:
        try:
            if failure is None:
                files.write(self._path, fastjson.dumps({key: value for key, value in self.notes.items() if value}))
        finally:
            self._lock.__exit__()

    def update(self, **changes: object) -> None:
        if any((self.notes.get(key) or None) != (value or None) for key, value in changes.items()):
            with self as notes:
                notes.update(changes)

    def has_said(self, agent: str, what: str) -> bool:
        return what in self.notes.get("said", {}).get(agent, ())

    def claim(self, agent: str, what: str) -> bool:
        """True for exactly one caller in each of an agent's contexts."""
        if self.has_said(agent, what):
            return False
        with self as notes:
            said = notes.setdefault("said", {})
            first = what not in said.get(agent, ())
            said[agent] = [*said.get(agent, ()), what]
            for finished in [other for other in said if other][:-MAX_AGENTS]:
                del said[finished]
        return first

    def take_back(self, agent: str, what: str) -> bool:
        """If `what` was claimed, forgets all that the agent was told."""
        if not self.has_said(agent, what):
            return False
        with self as notes:
            return notes.get("said", {}).pop(agent, None) is not None

    def give(self, ids: list[str], ended: list[str] | None = None) -> None:
        """Notes that the context now holds these entries, and knows that those have `ended`."""
        with self as notes:
            held = dict.fromkeys([*notes.get("given", ()), *ids])
            notes["given"] = [entry_id for entry_id in held if entry_id not in (ended or ())][-1000:]


def forget(sessions: set[str]) -> None:
    with lock():
        files.remove(*(path_of(session, place) for session in sessions for place in paths.SESSION_FILES))


def prune_session_files() -> None:
    """Keeps the newest files. A session without one is simply given everything again."""
    if len(files.names_in(os.path.dirname(path_of("")))) > MAX_FILES:
        ours = [path for place in paths.SESSION_FILES for path in place.with_leftovers()]
        files.remove(*sorted(ours, key=files.modified)[: -MAX_FILES * 2 // 3])
