"""A checkout's HEAD and reflogs, in either of git's storage formats."""

from __future__ import annotations

import os

from cairn.support import files, tail
from cairn.support.text import well_formed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

BRANCHES = "refs/heads/"


class LogEntry:
    """`commit` is what the ref was set to. `time` is the latest moment at which that can have happened."""

    def __init__(self, commit: str, second: int, message: bytes, file_written: float) -> None:
        self.commit = commit
        self.message = well_formed(os.fsdecode(message)).strip()
        self.time = min(second + 1, file_written)  # git notes only whole seconds


def head(git_dir: str) -> str:
    """The branch that is checked out, or nothing if HEAD is detached."""
    if _uses_reftable(git_dir):
        from cairn.project import reftable

        target = reftable.head(git_dir)
    else:
        target = files.first_line(os.path.join(git_dir, "HEAD"))
    return well_formed(target.partition(BRANCHES)[2])


def missing_branches(common_dir: str, names: set[str]) -> set[str]:
    """Those of the names that no branch has."""
    if _uses_reftable(common_dir):
        from cairn.project import reftable

        absent = reftable.missing(common_dir, {BRANCHES + name for name in names})
        return {ref.removeprefix(BRANCHES) for ref in absent}
    not_loose = {name for name in names if not os.path.isfile(os.path.join(common_dir, BRANCHES + name))}
    if not not_loose:
        return set()
    packed = files.read_bytes(os.path.join(common_dir, "packed-refs"))
    packed = packed.partition(b" refs/remotes/")[0].partition(b" refs/tags/")[0]  # these sort later, and may be many
    return {name for name in not_loose if os.fsencode(f" {BRANCHES}{name}\n") not in packed}


def log(git_dir: str, ref: str) -> Iterator[LogEntry]:
    """The newest first. HEAD's log is in a worktree's own git directory, and a branch's in the common one."""
    if _uses_reftable(git_dir):
        from cairn.project import reftable

        for stored in reftable.log(git_dir, ref):
            yield LogEntry(stored.commit, stored.second, stored.message, stored.table_written)
        return
    path = os.path.join(git_dir, "logs", ref)
    written = files.modified(path)
    for line in tail.lines_backwards(path):
        change, _, message = line.partition(b"\t")
        fields = change.split()  # old commit, new commit, author, time, zone
        if len(fields) > 4 and fields[-2].isdigit():
            yield LogEntry(os.fsdecode(fields[1]), int(fields[-2]), message, written)


def _uses_reftable(git_dir: str) -> bool:
    return os.path.isdir(os.path.join(git_dir, "reftable"))
