"""The record of one session: where it runs, its phase, and what it has been told.

It is a small JSON file, so that a hook with nothing to do opens no database. What the session continues is in
`ledger/tasks.py`, because that must outlast this file.
"""

from __future__ import annotations

import os
import time
from types import MappingProxyType

from cairn.base import paths
from cairn.base.plumbing import files, jsondata
from cairn.base.plumbing.text import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from cairn.base.project import Project

MAX_FILES = 600
MAX_AGENTS = 50
MAX_GIVEN = 1000
_SILENT_SECONDS = 30 * 60
MAIN_AGENT = ""


class Phase:
    WORKING = ""
    COMPACTING = "compacting"  # the host has asked for a summary. Claude Code may use it many turns later, or never.
    RESTARTED = "restarted"  # a compacted context has had its injection, so a late report of it must not bring another
    CLEARED = "cleared"  # it has ended by /clear


class Session:
    """`with session:` changes the fields safely beside parallel hooks. Replace a list or a mapping; never add to it."""

    # Where it runs
    project = ""
    folder = ""
    main = ""  # the folder to use once `folder`, a worktree, has been removed
    host = ""
    transcript = ""
    process = 0  # the host's, where it is known
    ended = 0.0  # when the host last closed it, or 0 while it is open
    seeks_parent = False  # it is a fork, and its transcript has yet to say of which session
    top = ""  # for a subagent that the host names like a session, the session that the user is in
    # What hooks last heard of its context window
    started_in = ""  # with `profile`, decides which of the host's settings apply
    profile = ""
    model = ""
    model_size = 0  # in tokens
    quota: Sequence[float] = ()  # the values of a `Quota` that is nearly spent, from the status line
    asked_until = 0.0  # the end of the quota's period in which it was asked for a handoff
    # Its phase
    phase = Phase.WORKING
    phase_time = 0.0
    phase_offset = 0  # the transcript's size at that time
    summary = ""  # the host's, where it comes before the compacted context starts
    due = ""  # the cause of a start whose injection is still to be given; the next hook of any kind gives it
    is_postponed = False  # an attempt to give it has failed, and the user knows
    # What it has been told
    told = 0.0  # the time of the last injection
    told_in = ""  # the transcript at that time
    bookmark = ""  # the ledger's position at that time
    may_recall = False  # the project has decisions or dead ends that its context lacks
    caught_up = 0.0  # when it last heard what other sessions have done
    heard_until = 0  # the history's newest event at that time
    given: Sequence[str] = ()  # ids of the entries and notes in its context
    said: Mapping[str, Sequence[str]] = MappingProxyType({})  # for each agent, what its present context has heard
    outbox: Sequence[Sequence[str]] = ()  # see outbox.py

    def __init__(self, session_id: str) -> None:
        self.id = session_id
        self._stored: Mapping[str, object] = {}
        self._load()

    @property
    def is_known(self) -> bool:
        """Whether a hook has seen it."""
        return bool(self._stored)

    @property
    def summary_asked(self) -> float:
        """When the host asked for the summary that it is about to use, or 0 if that is not known."""
        return self.phase_time if self.phase == Phase.COMPACTING else 0

    def __enter__(self) -> Session:
        self._lock = lock()
        self._lock.__enter__()
        self._load()
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        try:
            if failure is None:
                self._stored = {name: value for name in _FIELDS if (value := getattr(self, name))}
                files.remove(idle_marker(self.id))
                files.write(path_of(self.id), jsondata.dumps(self._stored))
        finally:
            self._lock.__exit__()

    def _load(self) -> None:
        self._stored = files.read_object(path_of(self.id)) or self._stored
        self._assign(self._stored)

    def _assign(self, values: Mapping[str, object]) -> None:
        for name in _FIELDS:
            setattr(self, name, values.get(name, getattr(Session, name)))

    def update(self, **changes: object) -> None:
        """Writes the file only if a value differs."""
        if any((getattr(self, name) or None) != (value or None) for name, value in changes.items()):
            with self:
                vars(self).update(changes)

    def enrol(self, project: Project, host: str, transcript: str) -> None:
        """Notes where the session runs. What was noted for another project is dropped."""
        with self:
            if self.project not in ("", project.id):
                self._assign({})
            self.project, self.folder, self.main = project.id, project.folder, project.lasting_folder
            self.host, self.transcript = host, transcript

    def enter(self, phase: str, **changes: object) -> None:
        moment, offset = time.time(), files.size_of(self.transcript)
        self.update(**{"phase": phase, "phase_time": moment, "phase_offset": offset, "summary": "", **changes})

    def is_open_at(self, last_active: float) -> bool:
        """Whether its host still runs it, as far as can be known: a host that is killed reports no end."""
        return self.is_known and not self.ended and time.time() - last_active < _SILENT_SECONDS

    def was_last_told_before(self, moment: float) -> bool:
        """False while the session has been told nothing."""
        return 0 < self.told < moment

    def has_heard(self, agent: str, what: str) -> bool:
        return what in self.said.get(agent, ())

    def claim(self, agent: str, what: str) -> bool:
        """True for exactly one caller in each of an agent's contexts."""
        if self.has_heard(agent, what):
            return False
        with self:
            is_first = not self.has_heard(agent, what)
            said = {**self.said, agent: [*self.said.get(agent, ()), what]}
            finished = [other for other in said if other][:-MAX_AGENTS]
            self.said = {name: heard for name, heard in said.items() if name not in finished}
        return is_first

    def reset_if_claimed(self, agent: str, what: str) -> bool:
        """If `what` was claimed, forgets all that the agent has heard."""
        if not self.has_heard(agent, what):
            return False
        with self:
            was_there = agent in self.said
            self._forget_context_of(agent)
        return was_there

    def give(self, ids: Iterable[str], ended: Sequence[str] = ()) -> None:
        """Notes that the context now holds these entries, and knows that those have `ended`."""
        with self:
            self.given = [each for each in dict.fromkeys([*self.given, *ids]) if each not in ended][-MAX_GIVEN:]

    def note_injection(self, moment: float, bookmark: str, ids: list[str], *, is_new_context: bool) -> None:
        with self:
            if is_new_context:
                self.given = ()
                self._forget_context_of(MAIN_AGENT)
            if self.due == "compact" and self.phase == Phase.WORKING and not self.is_postponed:
                self.phase = Phase.RESTARTED
            self.given = list(dict.fromkeys([*self.given, *ids]))
            self.told, self.told_in, self.bookmark = moment, self.transcript, bookmark
            self.due, self.is_postponed, self.summary = "", False, ""

    def take_context_of(self, parent: Session) -> None:
        """A fork's context holds what its parent's did."""
        self.update(told=parent.told, bookmark=parent.bookmark, given=parent.given)

    def _forget_context_of(self, agent: str) -> None:
        self.said = {name: heard for name, heard in self.said.items() if name != agent}


_FIELDS = [name for name in vars(Session) if name[0] != "_" and not hasattr(vars(Session)[name], "__get__")]


def path_of(session: str, place: paths.Place = paths.SESSION) -> str:
    return place(key=digest(session))


def lock() -> files.Lock:
    return files.Lock(paths.SESSIONS_LOCK(), patience=1.0)


def idle_marker(session: str) -> str:
    """See `hooks/idle.py`. Nothing for a session whose id cannot be a file's name."""
    is_plain = session.isascii() and len(session) < 100 and session.replace("-", "").replace("_", "").isalnum()
    return paths.IDLE(name=session) if is_plain else ""


def wake_all() -> None:
    with lock():
        files.remove(*paths.IDLE.existing())


def forget(sessions: set[str]) -> None:
    with lock():
        files.remove(*(path_of(session, place) for session in sessions for place in paths.SESSION_FILES))
        files.remove(*map(idle_marker, sessions))


def prune_session_files() -> None:
    """Keeps the newest files. A session without one is simply given everything again."""
    if len(files.names_in(os.path.dirname(path_of("")))) > MAX_FILES:
        ours = [path for place in paths.SESSION_FILES for path in place.with_leftovers()]
        files.remove(*sorted(ours, key=files.modified)[: -MAX_FILES * 2 // 3])
