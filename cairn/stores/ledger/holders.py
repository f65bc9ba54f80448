"""The keys of the ledger's index of current entries: the session that stated one, its branch, and its project."""

from __future__ import annotations

from cairn.base.plumbing.text import well_formed

PROJECT = "project"
EVERY_PROJECT = "0" * 16  # stands for a project's id in the rows of personal rules
SHELL = "shell-"  # begins the name that stands in for a session, for what a plain shell stores
_SESSION = "chain:"


def of_session(session: str) -> str:
    return _SESSION + session


def on_branch(branch: str) -> str:
    return "branch:" + branch


def in_worktree(worktree: str, branch: str) -> str:
    return f"worktree:{branch}:{well_formed(worktree)}"


def sessions_in(names: list[str]) -> set[str]:
    return {name.removeprefix(_SESSION) for name in names if name.startswith(_SESSION)}
