"""The ledger's second copy: the export format, with a checksum, a number and a project on every line."""

from __future__ import annotations

import os
import zlib

from cairn.base.plumbing import files, jsondata
from cairn.stores.ledger import seal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any, TypedDict

    from cairn.base.plumbing.jsondata import Json
    from cairn.stores.database import Database, Row

    class Record(TypedDict):
        """One row of `ledger_rows`, and one line of the copy."""

        seq: int
        project: str
        id: str
        kind: str
        target: str
        brief: str
        text: str
        data: Json
        worktree: str
        branch: str
        session: str
        host: str
        ts: float


HEADER = b'{"format":"cairn-ledger","version":1}\n'
LINE_START = b'{"crc":"'
# The columns of `ledger_rows` in their order.
COLUMNS = {
    "seq": int,
    **dict.fromkeys(("project", "id", "kind", "target", "brief", "text"), str),
    "data": dict,
    **dict.fromkeys(("worktree", "branch", "session", "host"), str),
    "ts": float,
}
_PREFIX_LENGTH = len(b'{"crc":"00000000",')


def record_of(row: Row) -> Record | None:
    """None if the values cannot be those of a row."""
    record: Any = dict(zip(COLUMNS, row))
    if len(row) != len(COLUMNS) or not isinstance(record["data"], str):
        return None
    record["data"] = jsondata.load_any(record["data"])
    is_sound = all(isinstance(record[name], kind) for name, kind in COLUMNS.items())
    return record if is_sound else None


def records_after(database: Database, seq: int) -> Iterator[Record]:
    """Raises ValueError at a row that is damaged."""
    for row in database.stream("SELECT * FROM ledger_rows WHERE seq > ? ORDER BY seq", seq):
        record = record_of(row)
        if record is None:
            raise ValueError(f"row {row[0]}")
        yield record


def read(path: str) -> Iterator[Record | None]:
    """None stands for a damaged line. A last line without its end is left out, as a killed writer leaves one."""
    if not os.path.exists(path):
        return
    with open(path, "rb") as file:
        for line in file:
            rest = line[_PREFIX_LENGTH:].rstrip(b"\r\n")
            if line.startswith(_prefix(rest)):
                record: Any = jsondata.load_object(line)
                record.pop("crc", None)
                yield record if record.keys() == COLUMNS.keys() else None
            elif line.endswith(b"\n") and line.strip() and "format" not in jsondata.load_object(line):
                yield None


def append(path: str, records: Iterable[Record]) -> None:
    _write(path, os.O_APPEND, b"", records)


def replace(path: str, records: Iterable[Record]) -> None:
    draft = path + seal.DRAFT
    try:
        _write(draft, os.O_CREAT | os.O_TRUNC, HEADER, records)
        os.replace(draft, path)
    finally:
        files.remove(draft)


def _write(path: str, flags: int, header: bytes, records: Iterable[Record]) -> None:
    with open(os.open(path, os.O_WRONLY | flags | files.BINARY, 0o600), "wb") as file:
        file.write(header)
        for record in records:
            rest = jsondata.dumps(record)[1:].encode()
            file.write(_prefix(rest) + rest + b"\n")
        file.flush()
        os.fsync(file.fileno())


def _prefix(rest: bytes) -> bytes:
    return LINE_START + b'%08x",' % zlib.crc32(rest)
