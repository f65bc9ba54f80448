"""Reads git's reftable format: a stack of tables, each with blocks of refs and then deflated blocks of logs."""

from __future__ import annotations

import os
import zlib

from cairn.support import files
from cairn.support.records import record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_DELETED, _COMMIT, _PEELED_TAG, _SYMBOLIC = range(4)
_BLOCK_HEADER_BYTES = 4  # a letter for the type, and a length
_DAMAGE = (OSError, ValueError, zlib.error)


@record
class LogRecord:
    commit: str
    second: int
    message: bytes
    table_written: float


def head(git_dir: str) -> str:
    """The ref that HEAD points to. Nothing if it is detached, or cannot be read."""
    try:
        for path in _newest_first(git_dir):
            target = _Table(path).head()
            if target is not None:
                return target
    except _DAMAGE:
        pass
    return ""


def log(git_dir: str, ref: str) -> Iterator[LogRecord]:
    """The newest first, as far as the tables can be read."""
    seen = set()  # a newer table may replace or delete an older one's entry
    try:
        for path in _newest_first(git_dir):
            for key, entry in _Table(path).log(os.fsencode(ref) + b"\0"):
                if entry and key not in seen:
                    yield entry
                seen.add(key)
    except _DAMAGE:
        return


def missing(git_dir: str, refs: set[str]) -> set[str]:
    """Those of the refs that do not exist. None, if the tables cannot be read."""
    last = max(map(os.fsencode, refs), default=b"")
    types: dict[bytes, int] = {}
    try:
        for path in _newest_first(git_dir):
            for name, value_type, _ in _Table(path).refs(until=last):
                types.setdefault(name, value_type)
    except _DAMAGE:
        return set()
    return {ref for ref in refs if types.get(os.fsencode(ref), _DELETED) == _DELETED}


def _newest_first(git_dir: str) -> list[str]:
    folder = os.path.join(git_dir, "reftable")
    names = os.fsdecode(files.read_bytes(os.path.join(folder, "tables.list"))).split()
    return [os.path.join(folder, name) for name in reversed(names)]


class _Block:
    """A cursor over a block's records, which are sorted by key. `start` is where the block's own header stands."""

    def __init__(self, data: bytes, start: int) -> None:
        self._data = data
        self._position = start + _BLOCK_HEADER_BYTES
        restarts = int.from_bytes(data[-2:], "big")
        self._end = len(data) - 2 - 3 * restarts

    def records(self) -> Iterator[tuple[bytes, int]]:
        """Each key with the type of its value, which the caller reads before it asks for the next."""
        key = b""
        while self._position < self._end:
            shared = self.number()
            length, value_type = divmod(self.number(), 8)
            key = key[:shared] + self.take(length)
            yield key, value_type

    def take(self, count: int) -> bytes:
        start = self._position
        self._position += count
        if self._position > self._end:
            raise ValueError("a record runs past its block")
        return self._data[start : self._position]

    def number(self) -> int:
        byte = self.take(1)[0]
        value = byte & 0x7F
        while byte & 0x80:
            byte = self.take(1)[0]
            value = (value + 1) << 7 | byte & 0x7F
        return value

    def string(self) -> bytes:
        return self.take(self.number())


class _Table:
    def __init__(self, path: str) -> None:
        self._path = path
        header = self._read(0, 28)
        if header[:5] not in (b"REFT\1", b"REFT\2"):
            raise ValueError("not a reftable")
        self._header_bytes = 24 if header[4] == 1 else 28
        self._block_bytes = int.from_bytes(header[5:8], "big")
        self._id_bytes = 32 if header[24 : self._header_bytes] == b"s256" else 20

    def head(self) -> str | None:
        """None if this table does not mention HEAD. Capitals sort before `refs/`, so the search ends early."""
        for name, _, target in self.refs(until=b"HEAD"):
            if name == b"HEAD":
                return os.fsdecode(target)
        return None

    def refs(self, until: bytes) -> Iterator[tuple[bytes, int, bytes]]:
        """Each ref's name, the type of its value and, if it is symbolic, its target. None sorts after `until`."""
        for block in self._ref_blocks():
            for name, value_type in block.records():
                if name > until:
                    return
                block.number()  # the update's index
                target = b""
                if value_type == _SYMBOLIC:
                    target = block.string()
                elif value_type == _PEELED_TAG:
                    block.take(2 * self._id_bytes)
                elif value_type == _COMMIT:
                    block.take(self._id_bytes)
                yield name, value_type, target

    def _ref_blocks(self) -> Iterator[_Block]:
        start = 0
        offset = self._header_bytes  # the first block includes the file's header
        while (block_header := self._read(start + offset, _BLOCK_HEADER_BYTES))[:1] == b"r":
            length = int.from_bytes(block_header[1:], "big")
            if length <= offset:
                raise ValueError("a block is shorter than its header")
            yield _Block(self._read(start, length), offset)
            is_padded = self._read(start + length, 1) == b"\0"
            start += max(length, self._block_bytes) if is_padded else length
            offset = 0

    def log(self, prefix: bytes) -> Iterator[tuple[bytes, LogRecord | None]]:
        """The entries whose key starts with `prefix`. None stands for a deleted one."""
        written = files.modified(self._path)
        for block in self._log_blocks(prefix):
            for key, value_type in block.records():
                entry = None
                if value_type != _DELETED:
                    entry = self._log_entry(block, written)
                if key.startswith(prefix):
                    yield key, entry
                elif key > prefix:
                    return

    def _log_entry(self, block: _Block, written: float) -> LogRecord:
        block.take(self._id_bytes)  # the old commit
        commit = block.take(self._id_bytes).hex()
        block.string()  # the author's name
        block.string()  # and address
        second = block.number()
        block.take(2)  # the time zone
        return LogRecord(commit, second, block.string(), written)

    def _log_blocks(self, prefix: bytes) -> Iterator[_Block]:
        """Leaves out those that end before `prefix`, which shows in the first key of the block after them."""
        previous = None
        for data in self._inflated_blocks():
            first_key, _ = next(_Block(data, 0).records(), (b"", 0))
            if previous and first_key > prefix:
                yield previous
            previous = _Block(data, 0)
        if previous:
            yield previous

    def _inflated_blocks(self) -> Iterator[bytes]:
        size = files.size_of(self._path)
        start = int.from_bytes(self._read(size - 20, 8), "big") or self._header_bytes  # the footer says where
        rest = self._read(start, size)
        while rest[:1] == b"g":
            inflater = zlib.decompressobj()
            length = int.from_bytes(rest[1:_BLOCK_HEADER_BYTES], "big")
            yield rest[:_BLOCK_HEADER_BYTES] + inflater.decompress(rest[_BLOCK_HEADER_BYTES:], length + 1)
            rest = inflater.unused_data

    def _read(self, start: int, count: int) -> bytes:
        with open(self._path, "rb") as file:
            file.seek(start)
            return file.read(count)
