"""Who holds an entry: the names under which current entries are looked up."""

from __future__ import annotations

from cairn.support.text import well_formed

PROJECT = "project"
SHELL = "shell-"  # begins the name of a chain that no session has: that of a plain shell


def chain(session: str) -> str:
    """The holder of what a session has stated or adopted."""
    return "chain:" + session


def heir(session: str) -> str:
    """The holder of the task constraints that a session took over from its predecessor."""
    return "heir:" + session


def adopter(session: str) -> str:
    """Marks those entries of a session's chain that came with a brief that it resumed."""
    return "adopter:" + session


def binding(session: str, *, is_home: bool) -> list[str]:
    """The holders of the constraints that bind a session, its own first. The home folder is no common project."""
    own = [chain(session), heir(session)]
    return own if is_home else [*own, PROJECT]


def stating_sessions(names: list[str]) -> set[str]:
    """Of an entry's holders, the sessions that stated it for a task of their own."""
    sessions = [name.removeprefix(chain("")) for name in names if name.startswith(chain(""))]
    return {session for session in sessions if adopter(session) not in names}


def on_branch(branch: str) -> str:
    return "branch:" + branch


def in_worktree(worktree: str, branch: str) -> str:
    return f"worktree:{branch}:{well_formed(worktree)}"
