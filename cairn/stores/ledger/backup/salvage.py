"""Reads ledger rows from a damaged file. SQLite gives up at the first bad page, so each page is read on its own.

The layout is that of sqlite.org/fileformat2.html.
"""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator

from cairn.base.brief import KINDS
from cairn.base.plumbing import files
from cairn.stores.ledger import fold
from cairn.stores.ledger.backup import copy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json
    from cairn.stores.ledger.backup.copy import Record

_USUAL_PAGE_SIZE = 4096
_TABLE_LEAF = 13
_LEAF_HEADER_SIZE = 8
_INTEGER_SIZES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}
_NULL = 0
_FLOAT = 7
_ZERO = 8
_ONE = 9
_EMPTY_TEXT = 13
_KINDS = {"brief", *KINDS.values(), *fold.MARKS}


def from_file(path: str) -> list[Json]:
    """The records as an export would have them, for `import` to check."""
    return [dict(record) for record in records_in(path)]


def records_in(path: str) -> list[Record]:
    """From a ledger or from a second copy, in the order of writing."""
    return [record for record in copy.read(path) if record] or from_pages(path)


def from_pages(path: str) -> list[Record]:
    if not os.path.exists(path):
        return []
    with open(path, "rb") as file:
        content = file.read()
    found = _Pages(content, _USUAL_PAGE_SIZE).records()
    stated_size = int.from_bytes(content[16:18], "big")
    if stated_size >= 512 and stated_size != _USUAL_PAGE_SIZE:
        found = max(found, _Pages(content, stated_size).records(), key=len)
    return found


def has_legacy_tables(path: str) -> bool:
    """Whether the TypeScript Cairn 1.4 kept its ledger in this file too."""
    return b"alternatives_json" in files.read_bytes(path, 1 << 16)


class _Pages:
    def __init__(self, content: bytes, size: int) -> None:
        self._content = content
        self._size = size

    def records(self) -> list[Record]:
        found = {}
        for number in range(2, len(self._content) // self._size + 2):  # the first page lists the tables
            page = self._page(number)
            for offset in _cell_offsets(page):
                if record := self._record(page, offset):
                    found[record["project"], record["id"]] = record
        return sorted(found.values(), key=lambda record: record["seq"])

    def _page(self, number: int) -> bytes:
        return self._content[(number - 1) * self._size : number * self._size]

    def _record(self, page: bytes, offset: int) -> Record | None:
        try:
            length, offset = _varint(page, offset)
            seq, offset = _varint(page, offset)
            _, *values, moment = _values(self._payload(page, offset, length))
        except (ValueError, IndexError, struct.error):
            return None
        if isinstance(moment, int):  # SQLite stores a whole number of seconds as an integer
            moment = float(moment)
        record = copy.record_of((seq, *values, moment))
        if record is None or record["kind"] not in _KINDS or not (0 < seq < 1 << 48 and 0 <= record["ts"] < 1e11):
            return None
        names = (record["project"], record["id"], record["target"], record["brief"], record["session"])
        if any("\0" in name for name in names):
            return None
        return record

    def _payload(self, page: bytes, offset: int, length: int) -> bytes:
        """What does not fit its page continues on a chain of others."""
        if length > len(self._content):
            raise ValueError("longer than the file")
        most = self._size - 35
        least = (self._size - 12) * 32 // 255 - 23
        if length <= most:
            return page[offset : offset + length]
        local = least + (length - least) % (self._size - 4)
        if local > most:
            local = least
        parts = [page[offset : offset + local]]
        link = page[offset + local : offset + local + 4]
        for _ in range(local, length, self._size - 4):
            overflow = self._page(int.from_bytes(link, "big"))
            if not overflow:
                raise ValueError("a broken chain")
            link = overflow[:4]
            parts.append(overflow[4:])
        return b"".join(parts)[:length]


def _cell_offsets(page: bytes) -> Iterator[int]:
    """A page whose type was zeroed is tried too."""
    if len(page) < _LEAF_HEADER_SIZE or page[0] not in (_TABLE_LEAF, 0):
        return
    end = min(_LEAF_HEADER_SIZE + 2 * int.from_bytes(page[3:5], "big"), len(page))
    for pointer in range(_LEAF_HEADER_SIZE, end, 2):
        yield int.from_bytes(page[pointer : pointer + 2], "big")


def _values(payload: bytes) -> list[object]:
    position, cursor = _varint(payload, 0)
    header_end = position
    values: list[object] = []
    while cursor < header_end and len(values) <= len(copy.COLUMNS):
        serial_type, cursor = _varint(payload, cursor)
        value, size = _value(serial_type, payload, position)
        values.append(value)
        position += size
    if position != len(payload):
        raise ValueError("the values do not fill the row")
    return values


def _value(serial_type: int, payload: bytes, position: int) -> tuple[object, int]:
    """A value, and how many bytes it takes."""
    if serial_type == _NULL:
        return None, 0
    if serial_type in (_ZERO, _ONE):
        return serial_type - _ZERO, 0
    if serial_type == _FLOAT:
        return struct.unpack_from(">d", payload, position)[0], 8
    if size := _INTEGER_SIZES.get(serial_type):
        return int.from_bytes(payload[position : position + size], "big", signed=True), size
    if serial_type < _EMPTY_TEXT or serial_type % 2 == 0:
        raise ValueError("no column holds a blob")
    size = (serial_type - _EMPTY_TEXT) // 2
    return payload[position : position + size].decode(errors="replace"), size


def _varint(data: bytes, offset: int) -> tuple[int, int]:
    """A number, and the offset after it."""
    number = 0
    for position in range(offset, offset + 8):
        number = number << 7 | data[position] & 0x7F
        if data[position] < 0x80:
            return number, position + 1
    return number << 8 | data[offset + 8], offset + 9
