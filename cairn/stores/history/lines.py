"""Reads a transcript's lines in bounded memory, however long they are."""

from __future__ import annotations

import os
import zlib

from cairn.stores.history.source import COMPRESSED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from contextlib import AbstractContextManager
    from typing import BinaryIO

LONG_LINE = 1 << 20
MAX_SHORTENED = 4 << 20  # a record that is still longer with its strings shortened is skipped
_KEPT = 1 << 15  # of each end of a string in a long line


def opened(path: str) -> AbstractContextManager[BinaryIO]:
    if path.endswith(COMPRESSED):
        from cairn.stores.history import compressed

        return compressed.unpacked(path)
    return open(path, "rb", buffering=1 << 16)


def at_beginning(path: str, size: int) -> Iterator[bytes]:
    """The lines that begin within the first `size` bytes."""
    if path.endswith(COMPRESSED):
        from cairn.stores.history import compressed

        yield from compressed.beginning(path, size).split(b"\n")
        return
    with open(path, "rb") as file:
        for _, _, line in between(file, 0, size):
            yield line


def between(file: BinaryIO, start: int, end: int, long_line: int = LONG_LINE) -> Iterator[tuple[int, int, bytes]]:
    """Each line that begins in the range, with its start and end. The last may be unfinished."""
    position = file.seek(start)
    while position < end and (line := file.readline(long_line)):
        after = position + len(line)
        if len(line) == long_line and not line.endswith(b"\n"):
            line, after = _shortened(line, file), file.tell()
        yield position, after, line
        position = after


def check_before(file: BinaryIO, offset: int) -> int:
    """A checksum of the first and the last bytes before the offset, which tells a file that was replaced."""
    file.seek(0, os.SEEK_END)  # empties the buffer, which may be out of date
    file.seek(0)
    head = file.read(min(offset, 1024))
    file.seek(max(0, offset - 1024))
    return zlib.crc32(head + file.read(min(offset, 1024)))


def start_before(file: BinaryIO, position: int, floor: int) -> int:
    """The beginning of the line that holds `position`, or `floor`."""
    while position > floor:
        step = min(1 << 16, position - floor)
        position = file.seek(position - step)
        if (found := file.read(step).rfind(b"\n")) >= 0:
            return position + found + 1
    return floor


def _shortened(chunk: bytes, file: BinaryIO) -> bytes:
    """The same JSON with the middle of each long string left out."""
    done, string, carried, last = bytearray(), None, b"", chunk
    while chunk:
        last = chunk
        if len(done) <= MAX_SHORTENED:
            # With these two escapes respelled, every quote that remains opens or closes a string.
            text = (carried + chunk).replace(b"\\\\", b"\\u005c").replace(b'\\"', b"\\u0022")
            text, carried = (text[:-1], b"\\") if text.endswith(b"\\") else (text, b"")
            for number, piece in enumerate(text.split(b'"')):
                if number:
                    done += (string or b"") + b'"'
                    string = b"" if string is None else None
                if string is None:
                    done += piece
                else:
                    string = _ends(string + piece)
        chunk = b"" if chunk.endswith(b"\n") else file.readline(LONG_LINE)
    return bytes(done) if len(done) <= MAX_SHORTENED else last[-1:]


def _ends(string: bytes) -> bytes:
    if len(string) <= 2 * _KEPT:
        return string
    head, tail = string[:_KEPT], string[-_KEPT:]
    # Cutting at a space splits no escape, and leaves no half of a secret that would go unrecognised.
    return head.rpartition(b" ")[0] + b" [...] " + (tail.partition(b" ")[2] if b" " in tail else tail[-8:])
