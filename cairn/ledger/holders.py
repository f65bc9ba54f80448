"""Who holds an entry: the names under which current entries are looked up."""

from __future__ import annotations

from cairn.support.text import well_formed

PROJECT = "project"


def chain(session: str) -> str:
    """The holder of what a session has stated."""
    return "chain:" + session


def heir(session: str) -> str:
    """The holder of the task constraints that a session took over from its predecessor."""
    return "heir:" + session


def on_branch(branch: str) -> str:
    return "branch:" + branch


def in_worktree(worktree: str, branch: str) -> str:
    return f"worktree:{branch}:{well_formed(worktree)}"
