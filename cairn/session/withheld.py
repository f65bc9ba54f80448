"""Marks on transcripts: everything up to a mark stays out of the history. A mark holds no text.

erased:      the user had it forgotten. Only importing the file by name reads it.
unrecorded:  history was switched off. `cairn import` reads it.
off:         Cairn was switched off. Nothing reads it.
"""

from __future__ import annotations

import os
import zlib

from cairn import paths
from cairn.history import lines
from cairn.history.source import name_digest
from cairn.support import fastjson, files
from cairn.support.records import record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

    from cairn.project import Project
    from cairn.session.host import Call
    from cairn.support.fastjson import Json

WHOLE_FILE = 1 << 49
_OPEN = {"open": True, "turn_ended": False}
_OLD_MAX_UNRECORDED = 100  # version 0.1.0 dropped the oldest marks beyond so many


@record
class Offsets:
    erased: int = 0
    unrecorded: int = 0
    off: int = 0
    unknown: int = 0  # an earlier version may have left out anything before this


def of_transcript(project: Project, path: str) -> Offsets:
    offsets = _old_offsets(project, path)
    marks = _read(project, path)
    if not marks or not os.path.isfile(path):
        return offsets
    with lines.opened(path) as file:
        moved = {why: _moved(project, path, why, file) for why, mark in marks.items() if not _holds(mark, file)}
    if moved:
        marks = _update(project, path, **{why: {**marks[why], **mark} for why, mark in moved.items()})
    offsets.erased = max(offsets.erased, _offset(marks, "erased"))
    offsets.unrecorded = max(offsets.unrecorded, _offset(marks, "unrecorded"))
    offsets.off = WHOLE_FILE if fastjson.dig(marks, "off", "open") else _offset(marks, "off")
    return offsets


def note_erased(project: Project, path: str) -> None:
    """A checksum of each line is kept, to find the end of the erased part if the host shortens the file."""
    with lines.opened(path) as file:
        sums = _known_lines(project, path) | {_line_sum(line) for _, _, line in lines.between(file, 0, WHOLE_FILE)}
        files.write(_lines_path(project, path), " ".join(sums), durable=True)
        _update(project, path, erased=_at_end(file))


def note_unrecorded(project: Project, path: str) -> None:
    with lines.opened(path) as file:
        _update(project, path, unrecorded=_at_end(file))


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


def move_old_marks(source: Project, target: Project) -> None:
    old = paths.OLD_WITHHELD(project=source.id)
    new = paths.OLD_WITHHELD(project=target.id)
    theirs = files.read_object(old)
    ours = files.read_object(new)
    if theirs:
        merged = {why: {**ours.get(why, {}), **theirs.get(why, {})} for why in ("erased", "unrecorded")}
        files.write(new, fastjson.dumps(merged), durable=True)
    files.remove(old)


def _old_offsets(project: Project, path: str) -> Offsets:
    marks = files.read_object(paths.OLD_WITHHELD(project=project.id))
    name = name_digest(path)
    erased = int(fastjson.number_at(marks, "erased", name) or 0)
    unrecorded = int(fastjson.number_at(marks, "unrecorded", name) or 0)
    may_be_dropped = not unrecorded and len(marks.get("unrecorded", ())) >= _OLD_MAX_UNRECORDED
    return Offsets(erased, unrecorded, unknown=WHOLE_FILE if may_be_dropped else 0)


def _holds(mark: object, file: BinaryIO) -> bool:
    """Whether the file still is, up to the mark, what it was."""
    offset = int(fastjson.number_at(mark, "offset") or 0)
    return not offset or fastjson.dig(mark, "check") == lines.check_before(file, offset)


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
    return int(fastjson.number_at(marks, why, "offset") or 0)


def _line_sum(line: bytes) -> str:
    return f"{zlib.crc32(line.strip()):x}"


def _known_lines(project: Project, path: str) -> set[str]:
    return set(files.read_bytes(_lines_path(project, path)).decode(errors="replace").split())


def _read(project: Project, path: str) -> Json:
    """An empty or damaged marks file withholds the whole transcript."""
    marks_path = _marks_path(project, path)
    marks = files.read_object(marks_path)
    if not marks and os.path.exists(marks_path):
        return {"off": _OPEN}
    return marks


def _update(project: Project, path: str, **changes: Json) -> Json:
    with files.Lock(paths.SETTINGS_LOCK()):
        marks = {**_read(project, path), **changes}
        files.write(_marks_path(project, path), fastjson.dumps(marks), durable="erased" in changes)
    return marks


def _marks_path(project: Project, path: str) -> str:
    return paths.WITHHELD(project=project.id, key=name_digest(path))


def _lines_path(project: Project, path: str) -> str:
    return paths.ERASED_LINES(project=project.id, key=name_digest(path))
