"""The files in the sync folder.

No file is ever changed, and its name holds a checksum, so no tool has a conflict to settle. A file is removed only
after what is still wanted of it has been written to another.
"""

from __future__ import annotations

import hashlib
import os
import socket
import time
from dataclasses import dataclass
from typing import Any

from cairn.base import paths
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import clock, files, jsondata
from cairn.base.plumbing.text import decode, digest

HEADER = {"format": "cairn-sync", "version": 1}
_MAX_BYTES = 256 << 20
_MOST_PASSING = 5  # homes that lived less than a day, and are still listed
_NOTE_EVERY = 3600  # seconds, while nothing moves


@dataclass
class Segment:
    path: str
    home: str
    size: int
    records: list[dict[str, Any]]
    checksum: str  # of the whole file, by its header
    is_whole: bool  # otherwise it has arrived in part, or was changed, and nothing is taken from it


def home_name() -> str:
    return socket.gethostname()


def home_id() -> str:
    """A home that is thrown away and made again keeps it. Two that share it do no harm."""
    return digest(f"{home_name()} {paths.home()}")[:8]


class SyncFolder:
    def __init__(self, path: str) -> None:
        if not os.path.isdir(path):  # it may be a volume that is not mounted, so it is never made
            raise CairnError(tr("The sync folder {path} is missing.", path=path))
        self._top = os.path.join(path, "cairn-sync")
        self.newer: list[str] = []  # the files that only a newer Cairn can read

    def listing(self, space: str) -> list[tuple[str, int]]:
        """Each file with its size."""
        found = [os.path.join(self._top, space, name) for name in files.names_in(os.path.join(self._top, space))]
        return [
            (path, files.size_of(path)) for path in found if path.lower().endswith(".jsonl") and os.path.isfile(path)
        ]

    def segments(self, space: str) -> list[Segment]:
        """Line ends may have changed on the way."""
        found = []
        for path, size in self.listing(space):
            text = decode(files.read_bytes(path, _MAX_BYTES), "replace")
            first, *lines = [line for line in map(str.strip, text.split("\n")) if line] or [""]
            header = jsondata.load_object(first.encode(errors="replace"))
            if header.get("format") != HEADER["format"]:
                continue
            if header.get("version") != HEADER["version"]:
                self.newer.append(path)
            else:
                records = [jsondata.load_object(line.encode(errors="replace")) for line in lines]
                home, checksum = (jsondata.text_at(header, name) for name in ("home", "sha256"))
                found.append(Segment(path, home, size, records, checksum, checksum == _checksum(lines)))
        return found

    def write(self, space: str, records: list[dict[str, Any]], replaced: list[Segment]) -> None:
        lines = list(map(jsondata.dumps, records))
        header = {**HEADER, "home": home_id(), "sha256": _checksum(lines)}
        path = os.path.join(self._top, space, f"{home_id()}-{_checksum(lines)[:16]}.jsonl")
        if lines:
            files.write(path, "\n".join([jsondata.dumps(header), *lines, ""]), durable=True)
        files.remove(*(segment.path for segment in replaced if segment.path != path))

    def note_home(self, born: float, *, has_moved: bool) -> list[dict[str, Any]]:
        """Says that this home has synced, and returns what each home last said, the latest first."""
        notes = {path: files.read_object(path) for path, _ in self.listing("homes")}
        notes = {path: note for path, note in notes.items() if jsondata.number_at(note, "time") and note.get("home")}
        own = [path for path, note in notes.items() if note["home"] == home_id()]
        now = time.time()
        if has_moved or not any(0 <= now - notes[path]["time"] < _NOTE_EVERY for path in own):
            note = {"home": home_id(), "name": home_name(), "time": now, "passing": now - born < clock.DAY}
            path = os.path.join(self._top, "homes", f"{home_id()}-{_checksum([str(note)])[:16]}.jsonl")
            files.write(path, jsondata.dumps(note) + "\n")
            others = sorted(notes.keys() - own, key=lambda each: -notes[each]["time"])
            gone = own + [each for each in others if notes[each].get("passing")][_MOST_PASSING - 1 :]
            files.remove(*gone)
            notes = {path: note, **{each: notes[each] for each in others if each not in gone}}
        latest = {str(note["home"]): note for note in sorted(notes.values(), key=lambda note: note["time"])}
        return sorted(latest.values(), key=lambda note: -note["time"])


def _checksum(lines: list[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()
