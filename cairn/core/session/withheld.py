"""Marks on transcripts: everything up to a mark stays out of the history. A mark holds no text.

erased:      the user had it forgotten. Only importing the file by name reads it.
unrecorded:  history was switched off. `cairn import` reads it.
off:         Cairn was switched off. Nothing reads it.
"""

from __future__ import annotations

import os
import zlib

from cairn.base import paths
from cairn.base.plumbing import files, jsondata
from cairn.base.plumbing.records import record
from cairn.stores.history import lines
from cairn.stores.history.source import name_digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

    from cairn.base.plumbing.jsondata import Json
    from cairn.base.project import Project
    from cairn.core.session.host import Call

WHOLE_FILE = 1 << 49
_OPEN = {"open": True, "turn_ended": False}


@record
class Offsets:
    erased: int = 0
    unrecorded: int = 0
    off: int = 0


def of_transcript(project: Project, path: str) -> Offsets:
    marks = _read(project, path)
    if not marks or not os.path.isfile(path):
        return Offsets(_offset(marks, "erased"), _offset(marks, "unrecorded"))
    with lines.opened(path) as file:
        moved = {why: _moved(project, path, why, file) for why, mark in marks.items() if not _holds(mark, file)}
    if moved:
        marks = _update(project, path, **{why: {**marks[why], **mark} for why, mark in moved.items()})
    off = WHOLE_FILE if jsondata.dig(marks, "off", "open") else _offset(marks, "off")
    return Offsets(_offset(marks, "erased"), _offset(marks, "unrecorded"), off)


def marked(project: Project) -> set[str]:
    """The `name_digest` of each transcript that has marks."""
    return {os.path.splitext(os.path.basename(path))[0] for path in paths.WITHHELD.existing(project=project.id)}


def stamp(project: Project, name: str) -> int:
    """A number that changes when that transcript's marks do."""
    return zlib.crc32(files.read_bytes(paths.WITHHELD(project=project.id, key=name)))


def note_erased(project: Project, path: str) -> None:
    """A checksum of each line is kept, to find the end of the erased part if the host shortens the file."""
    with lines.opened(path) as file:
        sums = _known_lines(project, path) | {_line_sum(line) for _, _, line in lines.between(file, 0, WHOLE_FILE)}
        files.write(_lines_path(project, path), " ".join(sums), durable=True)
        _update(project, path, erased=_at_end(file))


def note_unrecorded(project: Project, path: str) -> None:
    with lines.opened(path) as file:
        _update(project, path, unrecorded=_at_end(file))


def note_up_to(project_id: str, name: str, why: str, offset: int) -> None:
    """Marks a transcript that is known only by its `name_digest`. A mark that reaches further stays."""
    with files.Lock(paths.SETTINGS_LOCK()):
        marks = _marks_in(path := paths.WITHHELD(project=project_id, key=name))
        if offset > _offset(marks, why):
            files.write(path, jsondata.dumps({**marks, why: {"offset": offset}}), durable=True)


def note_off(project: Project, call: Call) -> None:
    """The mark stays open, covering all that follows, until a hook of that session finds Cairn on again."""
    turn_ended = call.event in ("stop", "session-end")
    marks = _read(project, call.transcript)
    if not marks and not os.path.exists(call.transcript):
        files.write(_marks_path(project, call.transcript), "")
    elif os.path.exists(call.transcript) and (turn_ended or marks.get("off") != _OPEN):
        mark = _OPEN
        if turn_ended:
            mark = {**_end_of(call.transcript), "open": True, "turn_ended": True}
        _update(project, call.transcript, off=mark)


def note_on(project: Project, call: Call) -> None:
    mark = _read(project, call.transcript).get("off", {})
    if mark.get("open"):
        # Between two turns the file's end is the safer place, since hosts write a turn's last records late.
        in_new_turn = mark["turn_ended"] and call.event not in ("session-start", "prompt")
        if not in_new_turn:
            mark = _end_of(call.transcript)
        _update(project, call.transcript, off={**mark, "open": False})


def _holds(mark: object, file: BinaryIO) -> bool:
    """Whether the file still is, up to the mark, what it was."""
    offset = int(jsondata.number_at(mark, "offset") or 0)
    check = jsondata.dig(mark, "check")
    return not offset or check is None or check == lines.check_before(file, offset)


def _moved(project: Project, path: str, why: str, file: BinaryIO) -> Json:
    """Where a mark belongs in a file that has changed: after the last erased line, or else at the very end."""
    if why == "erased" and (known := _known_lines(project, path)):
        ends = [end for _, end, line in lines.between(file, 0, WHOLE_FILE) if _line_sum(line) in known]
        if ends:
            return _at(file, ends[-1])
    return _at_end(file)


def _end_of(path: str) -> Json:
    if not os.path.isfile(path):
        return {"offset": 0}
    with lines.opened(path) as file:
        return _at_end(file)


def _at_end(file: BinaryIO) -> Json:
    return _at(file, file.seek(0, os.SEEK_END))


def _at(file: BinaryIO, offset: int) -> Json:
    return {"offset": offset, "check": lines.check_before(file, offset)}


def _offset(marks: Json, why: str) -> int:
    return int(jsondata.number_at(marks, why, "offset") or 0)


def _line_sum(line: bytes) -> str:
    return f"{zlib.crc32(line.strip()):x}"


def _known_lines(project: Project, path: str) -> set[str]:
    return set(files.read_bytes(_lines_path(project, path)).decode(errors="replace").split())


def _read(project: Project, path: str) -> Json:
    return _marks_in(_marks_path(project, path))


def _marks_in(marks_path: str) -> Json:
    """An empty or damaged marks file withholds the whole transcript."""
    marks = files.read_object(marks_path)
    if not marks and os.path.exists(marks_path):
        return {"off": _OPEN}
    return marks


def _update(project: Project, path: str, **changes: Json) -> Json:
    with files.Lock(paths.SETTINGS_LOCK()):
        marks = {**_read(project, path), **changes}
        files.write(_marks_path(project, path), jsondata.dumps(marks), durable="erased" in changes)
    return marks


def _marks_path(project: Project, path: str) -> str:
    return paths.WITHHELD(project=project.id, key=name_digest(path))


def _lines_path(project: Project, path: str) -> str:
    return paths.ERASED_LINES(project=project.id, key=name_digest(path))
