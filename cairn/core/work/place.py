"""Where the work was done, and what git says of it there. A hook that has nothing to say never asks git."""

from __future__ import annotations

import os

from cairn.base import project
from cairn.base.plumbing import files
from cairn.base.plumbing.jsondata import text_at
from cairn.base.plumbing.records import record
from cairn.base.project import Project, git_program
from cairn.stores.history.event import Command, Edit, Event
from cairn.stores.history.transcript import Transcript, relative

MAX_COMMITS = 5


@record
class GitState:
    root: str  # the worktree
    branch: str
    commits: list[str]  # the session's, the newest first
    edited: list[str]  # by the session's tools, the newest first; relative to the root where they are below it
    uncommitted: list[str] | None  # None if git did not answer
    gone_root: str = ""  # the session's own folder, if that no longer exists

    def relative(self, path: str) -> str:
        return relative(path, self.root, self.gone_root)


def of_session(here: Project, transcript: Transcript, events: list[Event]) -> GitState:
    edits = [event.text for event in reversed(events) if isinstance(event, Edit)]
    checkout = _checkout(here, [*map(os.path.dirname, edits[:20]), text_at(transcript.progress.state, "folder")])
    gone_root = transcript.root if transcript.root and not os.path.isdir(transcript.root) else ""
    checkout = checkout or _checkout(here, [transcript.root, transcript.worktree]) or here
    edited = [relative(path, checkout.worktree, gone_root) for path in edits]
    commits = [event.commit for event in reversed(events) if isinstance(event, Command) and event.commit]
    asks_git = bool(checkout.git_dir)
    return GitState(
        checkout.worktree,
        checkout.branch,
        _still_there(checkout.worktree, commits)[:MAX_COMMITS] if asks_git else [],
        list(dict.fromkeys(edited)),
        uncommitted(checkout.worktree) if asks_git else None,
        gone_root,
    )


def _checkout(here: Project, folders: list[str]) -> Project | None:
    """That of the first folder which is in this project."""
    for folder in dict.fromkeys(folders):
        if files.is_absolute(folder) and os.path.isdir(folder):
            found = project.of_session(folder)
            if found.key == here.key:
                return found
    return None


def uncommitted(worktree: str) -> list[str] | None:
    answer = git_program.ask(worktree, "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty")
    return None if answer is None else [entry[3:] for entry in answer.split("\0") if entry]


def changed_since(worktree: str, commit: str) -> set[str]:
    """The tracked files that differ from that commit's."""
    return set((git_program.ask(worktree, "diff-index", "--name-only", "-z", commit, "--") or "").split("\0"))


def _still_there(worktree: str, commits: list[str]) -> list[str]:
    """Without those that were amended, rebased or reset away. Each begins with its short hash."""
    hashes = (git_program.ask(worktree, "rev-list", "--max-count=200", "HEAD") or "").split() if commits else []
    return [commit for commit in commits if any(each.startswith(commit.split()[0]) for each in hashes)]
