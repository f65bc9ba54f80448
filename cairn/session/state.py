"""What hooks remember between calls, in small JSON files, so that an idle hook opens no database."""

from __future__ import annotations

import os

from cairn import paths
from cairn.support import fastjson, files
from cairn.support.text import digest, printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from typing_extensions import Unpack

    from cairn.project import Project

    class PostponedStart(TypedDict):
        cause: str
        predecessor: str

    class Notes(TypedDict, total=False):
        """A session's file. Empty values are left out of it."""

        # Where the session runs
        project: str
        folder: str
        main: str  # the folder to use once `folder`, a worktree, has been removed
        host: str
        transcript: str
        top: str  # for a subagent that the host names like a session, the session that the user is in
        follows: list[str]  # the sessions that it was cleared or forked from, the nearest first

        # What hooks last heard of its context window
        started_in: str  # with `profile`, decides which of the host's settings apply
        profile: str
        model: str
        model_size: int  # in tokens

        # What its context holds
        told: float  # the time of the last injection
        bookmark: str  # the ledger's position at that time
        given: list[str]  # ids of ledger entries
        said: dict[str, list[str]]  # for each agent, what it has been told in its present context

        # What the next hook passes on
        corrections: str  # to the agent: values that it miscopied
        notice: str  # to the user

        # Read and changed only by Compaction
        compacting: bool
        compacting_from: int  # the transcript's size when it began
        summary: str
        owed: bool
        paid: bool
        postponed: PostponedStart | None


MAX_FILES = 600
MAX_AGENTS = 50
MAX_GIVEN = 1000
MAX_NOTICES = 20
MAIN_AGENT = ""


def path_of(session: str, place: paths.Place = paths.SESSION_NOTES) -> str:
    return place(key=digest(session))


def lock() -> files.Lock:
    return files.Lock(paths.SESSIONS_LOCK(), patience=1.0)


def idle_marker(session: str) -> str:
    """See `lifecycle/idle.py`. Nothing for a session whose id cannot be a file's name."""
    is_plain = session.isascii() and len(session) < 100 and session.replace("-", "").replace("_", "").isalnum()
    return paths.IDLE(name=session) if is_plain else ""


def wake_all() -> None:
    with lock():
        files.remove(*paths.IDLE.existing())


def _read(path: str) -> Notes:
    return files.read_object(path)  # type: ignore[return-value]  # typing.cast would import typing


class State:
    """One session's notes. `with state as notes:` changes them safely beside parallel hooks."""

    def __init__(self, session: str) -> None:
        self._session = session
        self._path = path_of(session)
        self.notes = _read(self._path)

    @property
    def compaction(self) -> Compaction:
        return Compaction(self)

    def __enter__(self) -> Notes:
        self._lock = lock()
        self._lock.__enter__()
        self.notes = _read(self._path) or self.notes
        return self.notes

    def __exit__(self, failure: object, *details: object) -> None:
        try:
            if failure is None:
                files.remove(idle_marker(self._session))
                files.write(self._path, fastjson.dumps({key: value for key, value in self.notes.items() if value}))
        finally:
            self._lock.__exit__()

    def update(self, **changes: Unpack[Notes]) -> None:
        """Writes the file only if a value differs."""
        if any((self.notes.get(key) or None) != (value or None) for key, value in changes.items()):
            with self as notes:
                notes.update(changes)

    def enrol(self, project: Project, host: str, transcript: str) -> None:
        """Notes where the session runs. What was noted for another project is dropped."""
        with self:
            if self.notes.get("project", project.id) != project.id:
                self.notes = {}
            self.notes["project"] = project.id
            self.notes["folder"] = project.folder
            self.notes["main"] = project.lasting_folder
            self.notes["host"] = host
            self.notes["transcript"] = transcript

    def leave_notice(self, line: str) -> None:
        """For the next hook to show the user, after those that wait."""
        with self as notes:
            waiting = notes.get("notice", "").splitlines()[-MAX_NOTICES:]
            notes["notice"] = "\n".join([*waiting, printable(line)])

    def was_last_told_before(self, moment: float) -> bool:
        """False while the session has been told nothing."""
        return 0 < self.notes.get("told", 0) < moment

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
            forgotten = notes.get("said", {}).pop(agent, None)
        return forgotten is not None

    def give(self, ids: list[str], ended: list[str] | None = None) -> None:
        """Notes that the context now holds these entries, and knows that those have `ended`."""
        with self as notes:
            held = dict.fromkeys([*notes.get("given", ()), *ids])
            notes["given"] = [entry_id for entry_id in held if entry_id not in (ended or ())][-MAX_GIVEN:]

    def note_injection(self, cause: str, moment: float, bookmark: str, ids: list[str], *, is_new_context: bool) -> None:
        with self as notes:
            if is_new_context:
                notes["given"] = []
                notes.get("said", {}).pop(MAIN_AGENT, None)
            notes["given"] = list(dict.fromkeys(notes.get("given", []) + ids))
            notes["told"] = moment
            notes["bookmark"] = bookmark
            Compaction.settle(notes, cause)

    def continue_from(self, parent: State) -> None:
        """A fork's context holds what its parent's did."""
        inherited: Notes = {}
        for key in ("told", "bookmark", "given"):
            if key in parent.notes:
                inherited[key] = parent.notes[key]
        self.update(**inherited)


class Compaction:
    """Where a session stands between the start of a compaction and the injection that follows it.

    If the host announces the restart:  begin, keep_summary, then settle (at SessionStart) and end (at PostCompact).
    If it does not:                     begin, end_with_injection_due, settle (at the next hook), next_prompt.
    If it reports no end either:        begin, then at a later hook keep_summary and end_with_injection_due.
    Any start that cannot read the ledger calls postpone, and later hooks try again until one can settle.
    """

    def __init__(self, state: State) -> None:
        self._state = state

    @property
    def is_running(self) -> bool:
        return bool(self._state.notes.get("compacting"))

    @property
    def summary(self) -> str:
        """The host's summary, if it came before the session's restart."""
        return self._state.notes.get("summary", "")

    @property
    def is_injection_due(self) -> bool:
        return bool(self._state.notes.get("owed"))

    @property
    def is_already_injected(self) -> bool:
        """Whether the due injection has been given, so that a late report of the restart must not repeat it."""
        return bool(self._state.notes.get("paid"))

    @property
    def postponed_start(self) -> PostponedStart | None:
        return self._state.notes.get("postponed")

    @property
    def offset(self) -> int:
        return self._state.notes.get("compacting_from", 0)

    def begin(self, offset: int) -> None:
        self._state.update(compacting=True, compacting_from=offset, summary="")

    def keep_summary(self, summary: str) -> None:
        self._state.update(summary=summary)

    def end(self, notice_for_next_hook: str) -> None:
        self._state.update(compacting=False, summary="")
        if notice_for_next_hook:
            self._state.leave_notice(notice_for_next_hook)

    def end_with_injection_due(self) -> None:
        with self._state as notes:
            notes.update({"compacting": False, "owed": True, "paid": False})

    def postpone(self, cause: str, predecessor: str) -> None:
        self._state.update(postponed={"cause": cause, "predecessor": predecessor})

    def next_prompt(self) -> None:
        """A restart that is reported after this belongs to a new compaction."""
        self._state.update(paid=False)

    @staticmethod
    def settle(notes: Notes, cause: str) -> None:
        """An injection has been given. Takes the open notes, since this is part of `State.note_injection`'s write."""
        if notes.get("owed"):
            notes["paid"] = True
        elif cause == "compact":
            notes["paid"] = False
        notes.update({"owed": False, "summary": "", "postponed": None})


def forget(sessions: set[str]) -> None:
    with lock():
        files.remove(*(path_of(session, place) for session in sessions for place in paths.SESSION_FILES))
        files.remove(*map(idle_marker, sessions))


def prune_session_files() -> None:
    """Keeps the newest files. A session without one is simply given everything again."""
    if len(files.names_in(os.path.dirname(path_of("")))) > MAX_FILES:
        ours = [path for place in paths.SESSION_FILES for path in place.with_leftovers()]
        files.remove(*sorted(ours, key=files.modified)[: -MAX_FILES * 2 // 3])
