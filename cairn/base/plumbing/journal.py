"""A file of JSON objects, one a line, that processes append to and read without a lock."""

from __future__ import annotations

import os

from cairn.base.plumbing import files, jsondata

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from cairn.base.plumbing.jsondata import Json


def read(path: str) -> list[Json]:
    """The oldest first. A line that a killed writer left unfinished is skipped."""
    return list(filter(None, map(jsondata.load_object, filter(None, files.read_bytes(path).split(b"\n")))))


def append(path: str, lines: Iterable[Json]) -> None:
    """In one write, which the system does not mix with another process's."""
    if text := _text_of(lines):
        files.make_parent(path)
        with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | files.BINARY, 0o600), "wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())


def rewrite(path: str, lines: list[Json]) -> None:
    if lines != read(path):
        files.write(path, _text_of(lines), durable=True)


def _text_of(lines: Iterable[Json]) -> str:
    """Each line begins with its line break, so that it cannot join an unfinished one."""
    return "".join("\n" + jsondata.dumps(line) for line in lines)
