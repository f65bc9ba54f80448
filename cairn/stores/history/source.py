"""A transcript file that is to be read."""

from __future__ import annotations

import os

from cairn.base.plumbing import files
from cairn.base.plumbing.records import record
from cairn.base.plumbing.text import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from cairn.base.plumbing.jsondata import Json
    from cairn.stores.history.reader import Reader

COMPRESSED = (".zst", ".gz")
ENDINGS = (".jsonl", *(".jsonl" + ending for ending in COMPRESSED))


@record
class Source:
    path: str
    session: str
    host: str
    reader: Callable[[Json], Reader]
    worktree: str = ""
    branch: str = ""
    parent: str = ""  # if it is a subagent's, the session that started it
    skip: int = 0  # what lies before this offset is not to be recorded
    withheld: int = 0  # nor is it to be read a second time before this one, where a part was left out
    # Given fingerprints, those that are withheld in any transcript. The flag asks to look at all transcripts afresh.
    # None if that cannot be told by the deadline.
    withheld_among: Callable[[set[str], bool, float | None], set[str] | None] | None = None
    is_past: bool = False  # no hook saw it, so its file may have been copied since, and have the date of that
    restores_pruned: bool = False
    not_before: float = 0.0  # events count as read no earlier than this, whatever the clock says


def plain_name(path: str) -> str:
    """It stays the same when a host moves the file to its archive, or compresses it."""
    name = files.distinct_name(path)
    return os.path.splitext(name)[0] if name.endswith(COMPRESSED) else name


def name_digest(path: str) -> str:
    """Names a transcript in marks and in the ledger, wherever its file has gone."""
    return digest(plain_name(path))
