"""Keeps the index in step with the events file, under a lock."""

from __future__ import annotations

import os
import time
import zlib

from cairn.base.errors import CairnError, DamagedStoreError, StoreError
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.stores.database import IN_MEMORY, Database
from cairn.stores.memory import events, folder, page
from cairn.stores.memory.index import MIGRATIONS, Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from cairn.base.plumbing.jsondata import Json
    from cairn.stores.memory.index import State

    Result = TypeVar("Result")

HOOK_BYTES = 64 << 10  # as much of the file as a hook will parse
_INDEX_VERSION = 4  # raise it when the index keeps more of an event or its terms change; every index is then rebuilt
PATIENCE = 60.0  # another process may be rebuilding a very large index


class _TooMuchError(Exception):
    """Bringing the index up to date would take longer than a hook may."""


class Store:
    """`root` is the checkout that anchors are read in. After a use, `damage` lists the lines that were skipped."""

    def __init__(self, path: str, root: str) -> None:
        self.folder = path
        self.root = root
        self.events_path = os.path.join(path, folder.EVENTS)
        self.damage: list[tuple[int, str]] = []
        self.is_behind = self.wants_rebuild = False  # as a glance found it
        self._database = Database(os.path.join(path, "cairn.db"), MIGRATIONS, 5, derived=True)

    def read(self, question: Callable[[Index], Result], *, rebuild: bool = False) -> Result:
        """Where the folder cannot be written, the index is built in memory."""
        try:
            return self._locked(question, PATIENCE, rebuild=rebuild)
        except (OSError, StoreError):
            if rebuild:
                raise
            return question(self._in_memory(self._content(), searchable=True))

    def glance(self, question: Callable[[Index], Result], about: str = "") -> Result:
        """For hooks, which never wait. Without a usable index it reads the newest events, or those on `about`."""
        try:
            return self._locked(question, 0.03, limit=HOOK_BYTES)
        except (_TooMuchError, OSError, StoreError) as hindrance:
            self.is_behind = True
            self.wants_rebuild = isinstance(hindrance, _TooMuchError)
            excerpt = events.excerpt(self.events_path, HOOK_BYTES // 2, about)
            index = self._in_memory(excerpt, searchable=False)
            estimate = index.state["count"] * files.size_of(self.events_path) // max(len(excerpt), 1)
            index.state["count"] = estimate
            return question(index)

    def complaints(self) -> list[str]:
        found = [
            tr("{path}, line {n} was skipped: {problem}.", path=self.events_path, n=number, problem=problem)
            for number, problem in self.damage
        ]
        if os.path.exists(displaced := os.path.join(self.folder, folder.DISPLACED)):
            found.append(
                tr(
                    "Git replaced your private notes with shared ones. Yours are in {path}: append that to "
                    "events.jsonl to share them, then delete it.",
                    path=displaced,
                )
            )
        return found

    def refresh_page(self) -> str:
        """Its marks depend on the project's files, which change without any event."""
        text = self.read(lambda index: page.render(index, self.root))
        page.write(self.folder, text)
        return text

    def change(self, decide: Callable[[Index], tuple[list[Json], Result]]) -> Result:
        """`decide` returns the events to append, which get their `ts` here, and what to return."""

        def append(index: Index) -> Result:
            new, result = decide(index)
            for number, event in enumerate(new):
                event["ts"] = max(time.time_ns(), index.state["newest"] + 1) + number
            if new:
                with files.Lock(os.path.join(self.folder, events.LOCK), PATIENCE):
                    written = events.append(self.events_path, new)
                try:
                    self._catch_up(index, written)
                except (OSError, StoreError):
                    pass  # the events are safe, and the next use catches up
            return result

        return self._locked(append, PATIENCE)

    def _locked(
        self, question: Callable[[Index], Result], patience: float, *, limit: int = 0, rebuild: bool = False
    ) -> Result:
        with files.Lock(os.path.join(self.folder, "lock"), patience):
            try:
                try:
                    return question(self._current(limit, rebuild))
                except DamagedStoreError:
                    return question(self._current(limit, True))
            finally:
                self._database.close()

    def _catch_up(self, index: Index, written: bytes) -> None:
        """After our own append there is no need to read the file again."""
        is_only_change = files.size_of(self.events_path) == index.state["size"] + len(written)
        if is_only_change and self._extend(index, written):
            return
        self._current(0, False)

    def _current(self, limit: int, rebuild: bool) -> Index:
        """The index, up to date. A `limit` other than 0 is the most bytes of events to parse for that."""
        if not rebuild and os.path.exists(self._database.path):
            index = Index(self._database)
            if self._update(index, limit):
                return index
        if limit and files.size_of(self.events_path) > limit:
            raise _TooMuchError
        folder.hide_derived(self.folder)
        self._database.delete()
        index = Index(self._database)
        signature = self._signature()
        self._extend(index, self._content(), signature)
        return index

    def _update(self, index: Index, limit: int) -> bool:
        """False if the index must be rebuilt instead."""
        state = index.state
        self.damage = state.get("damage", [])
        if state.get("identity") != self._identity():  # an index that came with a clone is not trusted
            return False
        if not state["shared"] and folder.is_shared(self.folder):
            self._rescue(index)
        if state["signature"] == self._signature():
            if not os.path.exists(os.path.join(self.folder, "MEMORY.md")):
                page.write(self.folder, page.render(index, self.root))
            return True
        replayed = state["size"]
        if limit and files.size_of(self.events_path) > min(replayed + limit, 128 * limit):
            raise _TooMuchError
        signature = self._signature()
        content = self._content()
        if len(content) < replayed or zlib.crc32(content[:replayed]) != state["crc"]:
            return False
        return self._extend(index, content[replayed:], signature)

    def _rescue(self, index: Index) -> None:
        """Git overwrites an ignored file without a word when a tracked one arrives. The index has the last copy."""
        content = self._content()
        path = os.path.join(self.folder, folder.DISPLACED)
        present = content + files.read_bytes(path)
        if lost := [note.record for note in reversed(index.current()) if note.id.encode() not in present]:
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY | files.NO_FOLLOW, 0o600))
            events.append(path, [{"op": "save", **record} for record in lost])
        index.replay([], {**index.state, "shared": True})

    def _extend(self, index: Index, data: bytes, signature: str = "") -> bool:
        """False if the new lines cannot simply be replayed after the old."""
        old: State = index.state or {"size": 0, "crc": 0, "lines": 0, "newest": 0, "damage": [], "whole": True}
        parsed = events.Parsed(data, old["lines"])
        if data and (not old["whole"] or (parsed.events and parsed.events[0]["ts"] < old["newest"])):
            return False
        self.damage = [*old["damage"], *parsed.damage][:100]
        whole = old["whole"]
        if data:
            whole = data.endswith(b"\n") and b"\0" not in data[-2:]  # UTF-16 never counts as whole
        state: State = {
            "identity": self._identity(),
            "shared": folder.is_shared(self.folder),
            "signature": signature or self._signature(),
            "size": old["size"] + len(data),
            "crc": zlib.crc32(data, old["crc"]),
            "lines": old["lines"] + data.count(b"\n"),
            "whole": whole,
            "newest": max(old["newest"], parsed.newest),
            "damage": self.damage,
        }
        index.replay(parsed.events, state)
        page.write(self.folder, page.render(index, self.root))
        return True

    def _in_memory(self, content: bytes, *, searchable: bool) -> Index:
        parsed = events.Parsed(content)
        index = Index(Database(IN_MEMORY, MIGRATIONS, 0), searchable=searchable)
        index.replay(parsed.events, {})
        self.damage = parsed.damage[:100] if searchable else []
        return index

    def _content(self) -> bytes:
        if files.size_of(self.events_path) > events.MAX_FILE_BYTES:
            raise CairnError(
                tr("{name} is too large: the limit is {mb} MB.", name=self.events_path, mb=events.MAX_FILE_BYTES >> 20)
            )
        with open(self.events_path, "rb") as file:
            return file.read()

    def _signature(self) -> str:
        status = os.stat(self.events_path)
        return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"

    def _identity(self) -> str:
        return f"{os.stat(self._database.path).st_ino} {self.folder} {_INDEX_VERSION}"
