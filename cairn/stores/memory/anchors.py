"""Ties a memory to a file, or to some of its lines, and tells whether they have changed since."""

from __future__ import annotations

import os
import zlib

from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.base.plumbing.jsondata import number_at, text_at
from cairn.stores.memory.note import Note

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

MAX_FILE_BYTES = 32 << 20


def describe(root: str, anchor: str, folder: str) -> Json:
    """The event's keys for `path` or `path:40-60`, which is looked for from `folder` and then from `root`."""
    name, lines = _split(anchor.replace("\\", "/"))
    full = os.path.join(folder, name)
    if not os.path.exists(full):
        full = os.path.join(root, name)
    content, problem = _read(root, full)
    if problem:
        raise CairnError(tr("Cannot anchor to {path}: {problem}.", path=name, problem=explained(problem)))
    path = os.path.relpath(os.path.realpath(full), root).replace(os.sep, "/")
    keys: Json = {"anchor_path": path, "anchor_hash": _sha1(content)}
    if lines:
        rows = content.removesuffix(b"\n").split(b"\n")
        if not 1 <= lines[0] <= lines[1] <= len(rows):
            raise CairnError(tr("Cannot anchor to {anchor}: the file has lines 1 to {n}.", anchor=anchor, n=len(rows)))
        passage = b"\n".join(rows[lines[0] - 1 : lines[1]])
        keys.update(anchor_lines=lines, anchor_lines_hash=_sha1(passage), anchor_lines_bytes=len(passage))
        keys["anchor_lines_edges"] = [zlib.crc32(rows[number - 1]) for number in lines]
    return keys


def examine(root: str, notes: list[Note]) -> list[Note]:
    """Sets each note's `problem`, reading each file once."""
    by_file: dict[str, list[Note]] = {}
    for note in notes:
        if note.anchor:
            by_file.setdefault(note.anchor, []).append(note)
    for path, anchored in by_file.items():
        content, problem = _read(root, os.path.join(root, path))
        file_hash = _sha1(content)
        for note in anchored:
            note.problem = problem
            if not problem and _has_changed(note, content, file_hash):
                note.problem = "changed"
    return notes


def _has_changed(note: Note, content: bytes, file_hash: str) -> bool:
    if text_at(note.record, "anchor_hash").lower() in ("", file_hash):
        return False
    return not _holds_passage(content, note)


def whereabouts(root: str, note: Note, path: str) -> str:
    """The note's lines as they are now numbered in that file, found by the first and the last of them."""
    if not note.lines:
        return path
    content, _ = _read(root, os.path.join(root, path))
    checksums = [zlib.crc32(row) for row in content.removesuffix(b"\n").split(b"\n")]
    length = note.lines[1] - note.lines[0]
    edges = [*note.record.get("anchor_lines_edges", ()), None, None]  # the checksums of the first and last line
    firsts = _line_numbers(checksums, edges[0])
    lasts = _line_numbers(checksums, edges[1])
    if len(firsts) == 1:
        first = firsts[0]
        expected = first + length
        ends = [number for number in lasts if number >= first]
        last = min(ends, key=lambda number: abs(number - expected), default=min(expected, len(checksums)))
        return f"{path}:{first}-{last}"
    if len(lasts) == 1:
        return f"{path}:{max(1, lasts[0] - length)}-{lasts[0]}"
    raise CairnError(tr("Cannot tell where {place} is now. Say it with --anchor.", place=note.place))


def _line_numbers(checksums: list[int], wanted: int | None) -> list[int]:
    return [number for number, checksum in enumerate(checksums, 1) if checksum == wanted]


def explained(problem: str) -> str:
    return {
        "changed": tr("the file has changed"),
        "missing": tr("there is no such file"),
        "outside": tr("it is outside the project"),
        "too large": tr("the file is over {mb} MB", mb=MAX_FILE_BYTES >> 20),
    }[problem]


def _split(anchor: str) -> tuple[str, list[int]]:
    name, _, span = anchor.rpartition(":")
    first, _, last = span.partition("-")
    if name and first.isdecimal() and (last or first).isdecimal() and len(span) < 20:
        return name, [int(first), int(last or first)]
    return anchor, []


def _read(root: str, path: str) -> tuple[bytes, str]:
    """A cloned repository chooses these paths, so none may lead out of it."""
    if "\0" in path:
        return b"", "outside"
    path = os.path.realpath(path)
    if not files.is_within(path, root):
        return b"", "outside"
    if not os.path.isfile(path):
        return b"", "missing"
    if files.size_of(path) > MAX_FILE_BYTES:
        return b"", "too large"
    return files.read_bytes(path).replace(b"\r\n", b"\n"), ""


def _holds_passage(content: bytes, note: Note) -> bool:
    """Whether the anchored lines still stand anywhere in the file."""
    wanted = text_at(note.record, "anchor_lines_hash")
    length = int(number_at(note.record, "anchor_lines_bytes") or 0)
    content += b"\n"
    start = 0
    effort = 4 * MAX_FILE_BYTES  # the most that is hashed
    while wanted and start + length < len(content) and effort > 0:
        if content[start + length] == ord("\n"):
            if _sha1(content[start : start + length]) == wanted:
                return True
            effort -= length + 100
        start = content.index(b"\n", start) + 1
    return False


def _sha1(content: bytes) -> str:
    import hashlib

    return hashlib.sha1(content).hexdigest()
