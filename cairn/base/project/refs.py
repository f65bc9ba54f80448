"""A checkout's HEAD and reflogs, read from git's files. Where those are a reftable, git is asked."""

from __future__ import annotations

import os

from cairn.base.plumbing import files, tail
from cairn.base.plumbing.text import well_formed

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
    return target(git_dir, "HEAD").partition(BRANCHES)[2]


def target(git_dir: str, ref: str) -> str:
    """The ref that a symbolic one points to, or nothing."""
    if _uses_reftable(git_dir):
        return (ask_git(git_dir, "symbolic-ref", "--quiet", ref) or "").rstrip("\n")
    return well_formed(files.first_line(os.path.join(git_dir, ref)).partition("ref:")[2].strip())


def missing_branches(common_dir: str, names: set[str]) -> set[str]:
    """Those of the names that no branch has."""
    if _uses_reftable(common_dir):
        listed = ask_git(common_dir, "for-each-ref", "--format=%(refname:strip=2)", BRANCHES)
        return set() if listed is None else names - set(listed.split("\n"))
    not_loose = {name for name in names if not os.path.isfile(os.path.join(common_dir, BRANCHES + name))}
    if not not_loose:
        return set()
    packed = files.read_bytes(os.path.join(common_dir, "packed-refs"))
    packed = packed.partition(b" refs/remotes/")[0].partition(b" refs/tags/")[0]  # these sort later, and may be many
    return {name for name in not_loose if os.fsencode(f" {BRANCHES}{name}\n") not in packed}


def log(git_dir: str, ref: str) -> Iterator[LogEntry]:
    """The newest first. HEAD's log is in a worktree's own git directory, and a branch's in the common one."""
    if _uses_reftable(git_dir):
        yield from _log_from_git(git_dir, ref)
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


def _log_from_git(git_dir: str, ref: str) -> Iterator[LogEntry]:
    written = files.modified(os.path.join(git_dir, "reftable", "tables.list"))
    form = "--format=%H%x09%gd%x09%gs"  # as in: commit, HEAD@{second}, message
    answer = ask_git(git_dir, "log", "--walk-reflogs", "--no-show-signature", "--date=unix", form, ref, "--")
    for line in filter(None, (answer or "").split("\n")):
        commit, selector, message = line.split("\t", 2)
        yield LogEntry(commit, int(selector.rpartition("{")[2].rstrip("}")), os.fsencode(message), written)


def ask_git(git_dir: str, *arguments: str) -> str | None:
    from cairn.base.project import git_program

    return git_program.ask(git_dir, f"--git-dir={git_dir}", *arguments)
