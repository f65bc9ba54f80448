"""Where the work was done, and what git says of it there. Git is asked only at a compaction or a resume."""

from __future__ import annotations

import os
import subprocess

from cairn import project
from cairn.history.event import Command, Edit, Event
from cairn.history.transcript import Transcript, relative
from cairn.project import Project
from cairn.support import files
from cairn.support.fastjson import text_at
from cairn.support.records import record

GIT_SECONDS = 1.5  # for each of the two questions
MAX_COMMITS = 5


@record
class Place:
    root: str  # the worktree
    branch: str
    commits: list[str]  # the session's, the newest first
    edited: list[str]  # by the session's tools, the newest first; relative to the root where they are below it
    uncommitted: list[str] | None  # None if git did not answer
    gone_root: str = ""  # the session's own folder, if that no longer exists

    def relative(self, path: str) -> str:
        return relative(path, self.root, self.gone_root)


def of_session(here: Project, transcript: Transcript, events: list[Event]) -> Place:
    edits = [event.text for event in reversed(events) if isinstance(event, Edit)]
    checkout = _checkout(here, [*map(os.path.dirname, edits[:20]), text_at(transcript.progress.state, "folder")])
    gone_root = transcript.root if transcript.root and not os.path.isdir(transcript.root) else ""
    checkout = checkout or _checkout(here, [transcript.root, transcript.worktree]) or here
    edited = [relative(path, checkout.worktree, gone_root) for path in edits]
    commits = [event.commit for event in reversed(events) if isinstance(event, Command) and event.commit]
    asks_git = bool(checkout.git_dir)
    return Place(
        checkout.worktree,
        checkout.branch,
        _still_there(checkout.worktree, commits)[:MAX_COMMITS] if asks_git else [],
        list(dict.fromkeys(edited)),
        _uncommitted(checkout.worktree) if asks_git else None,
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


def _uncommitted(worktree: str) -> list[str] | None:
    answer = _ask_git(worktree, "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty")
    return None if answer is None else [entry[3:] for entry in answer.split("\0") if entry]


def _still_there(worktree: str, commits: list[str]) -> list[str]:
    """Without those that were amended, rebased or reset away. Each begins with its short hash."""
    hashes = (_ask_git(worktree, "rev-list", "--max-count=200", "HEAD") or "").split() if commits else []
    return [commit for commit in commits if any(each.startswith(commit.split()[0]) for each in hashes)]


def _ask_git(worktree: str, *arguments: str) -> str | None:
    """It takes none of git's locks, so the agent's own git commands are never in its way."""
    environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments],
            cwd=worktree,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=GIT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout.decode(errors="replace")
