"""Which branch a checkout is on, and under which other names its work was recorded."""

from __future__ import annotations

import os

from cairn.base.plumbing import files
from cairn.base.plumbing.text import well_formed
from cairn.base.project import refs

DETACHED = "HEAD"
_FOR_EVER = float("inf")
_RENAMED = "Branch: renamed "
_CHECKED_OUT = "checkout: moving from "


def current(git_dir: str) -> str:
    """A rebase or a bisection detaches HEAD, but remains work on the branch that it started from."""
    if branch := refs.head(git_dir):
        return branch
    for name in ("rebase-merge/head-name", "rebase-apply/head-name"):
        if branch := files.first_line(os.path.join(git_dir, name)).partition(refs.BRANCHES)[2]:
            return well_formed(branch)
    bisected = files.first_line(os.path.join(git_dir, "BISECT_START"))
    if bisected and not _is_commit(bisected):
        return well_formed(bisected)
    return DETACHED


def names(git_dir: str, common_dir: str) -> dict[str, float]:
    """Each name of this checkout's branch, with the last moment at which it meant this branch.

    A detached HEAD also sees the branch that it came from. That branch does not see it: it may be an experiment.
    """
    branch = current(git_dir)
    found = {branch: _FOR_EVER}
    if branch == DETACHED:
        branch = _detached_from(git_dir, common_dir)
        if not branch:
            return found
        found[branch] = _FOR_EVER
    for old, new, moment in renames(common_dir, refs.BRANCHES + branch):
        if new == branch:  # a copied branch has the log of its original too
            branch = old
            found.setdefault(branch, moment)
    return found


def renames(git_dir: str, ref: str) -> list[tuple[str, str, float]]:
    """Those in a ref's log, the newest first: the old name, the new one, and the time."""
    found = []
    for entry in refs.log(git_dir, ref):
        if entry.message.startswith(_RENAMED):
            old, _, new = entry.message.removeprefix(_RENAMED).partition(" to ")
            found.append((old.removeprefix(refs.BRANCHES), new.removeprefix(refs.BRANCHES), entry.time))
    return found


def came_from(git_dir: str, branch: str) -> str:
    """What the checkout was on before it last went to that branch."""
    moves = (entry.message.removeprefix(_CHECKED_OUT).partition(" to ") for entry in refs.log(git_dir, "HEAD"))
    return next((left for left, _, target in moves if target == branch and left != branch), "")


def _detached_from(git_dir: str, common_dir: str) -> str:
    """The branch that the checkout named, as in `origin/main~2`, or else the one that it left."""
    commit = ""
    for entry in refs.log(git_dir, "HEAD"):
        commit = entry.commit
        if entry.message.startswith(_CHECKED_OUT):
            left, _, target = entry.message.removeprefix(_CHECKED_OUT).partition(" to ")
            named = target.partition("~")[0].partition("^")[0]
            for candidate in (named, named.partition("/")[2]):
                if candidate and any(refs.log(common_dir, refs.BRANCHES + candidate)):
                    return candidate
            if not _is_commit(left):
                return left
    # This worktree was added detached. It continues the main checkout's branch if it began at a commit of that.
    branch = refs.head(common_dir)
    if branch and any(entry.commit == commit for entry in refs.log(common_dir, refs.BRANCHES + branch)):
        return branch
    return ""


def _is_commit(name: str) -> bool:
    return len(name) in (40, 64) and not name.strip("0123456789abcdef")
