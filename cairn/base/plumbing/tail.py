"""Reads a file of lines from its end, so that the cost does not depend on its size."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_BLOCK = 1 << 16
MAX_LINE_BYTES = 2 << 20
MAX_SEARCH_BYTES = 64 << 20


def lines_backwards(path: str, reach: int = MAX_SEARCH_BYTES) -> Iterator[bytes]:
    """The last line first. Of a very long line only the beginning is given. An unreadable file has no lines."""
    if not os.path.isfile(path):
        return
    try:
        with open(path, "rb") as file:
            position = file.seek(0, os.SEEK_END)
            floor = max(0, position - reach)
            pieces: list[bytes] = []  # of the line whose beginning is yet to be read
            while position > floor:
                step = min(_BLOCK, position - floor)
                position = file.seek(position - step)
                first, *others = file.read(step).split(b"\n")
                if others:
                    yield b"".join([others.pop(), *pieces])
                    yield from reversed(others)
                    pieces = []
                pieces = [first, *pieces[: MAX_LINE_BYTES // _BLOCK]]
            if not floor:
                yield b"".join(pieces)
    except OSError:
        return
