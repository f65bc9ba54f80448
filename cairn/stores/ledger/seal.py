"""The files beside a ledger, and the seal: a note of how the ledger and its copy looked when they last agreed.

Comparing the two takes as long as they are large. While the seal holds, nothing has touched either, so nobody compares.
"""

from __future__ import annotations

import os

from cairn.base.plumbing import files

# Each is appended to the ledger's path.
COPY = ".copy.jsonl"
GUARDS = ".guards"
SEAL = ".seal"
LOCK = ".lock"
DRAFT = ".draft"
DAMAGED = ".corrupt-"
SALVAGED = ".salvaged-"

_LENGTH = 256
_COARSEST_TICK_NS = 2_000_000_000


def holds(path: str) -> bool:
    try:
        return _read(path)[1:] == _stamps(path)
    except OSError:
        return False


def last_seq(path: str) -> int:
    """The number of the last row that the copy had when it was sealed."""
    first = "".join(_read(path)[:1])
    return int(first) if first.isdecimal() else 0


def renew(path: str, seq: int) -> None:
    for file in (path, path + COPY):
        # File times are coarse: a write right after ours would otherwise leave the same one.
        status = os.stat(file)
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns - _COARSEST_TICK_NS))
    text = " ".join([str(seq), *_stamps(path)]).ljust(_LENGTH)
    # Overwritten in place, which needs no free space. A torn seal only causes a comparison.
    with open(os.open(path + SEAL, os.O_WRONLY | os.O_CREAT | files.BINARY, 0o600), "wb") as seal:
        seal.write(text.encode())


def _read(path: str) -> list[str]:
    return files.read_bytes(path + SEAL, _LENGTH).decode(errors="replace").split()


def _stamps(path: str) -> list[str]:
    return [_stamp(path), _stamp(path + COPY)]


def _stamp(file: str) -> str:
    status = os.stat(file)
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
