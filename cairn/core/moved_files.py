"""Finds where the code that a note is tied to has gone."""

from __future__ import annotations

import os

from cairn.base.errors import CairnError
from cairn.base.plumbing.jsondata import text_at
from cairn.base.project import git_program
from cairn.stores.memory import anchors
from cairn.stores.memory.note import Note

_MOST_NEW_FILES = 200


def path_now(root: str, note: Note) -> str:
    """The old path, unless the file is missing there and one other is plainly the same."""
    if os.path.lexists(os.path.join(root, note.anchor)):
        return note.anchor
    return _renamed_in_git(root, note.anchor) or _untracked_twin(root, note) or note.anchor


def _renamed_in_git(root: str, path: str) -> str:
    last_change = (git_program.ask(root, "rev-list", "-1", "HEAD", "--", f":(literal){path}") or "").strip()
    for base in ["HEAD", f"{last_change}^"] if last_change else []:
        listed = git_program.ask(root, "diff", "-M", "--diff-filter=R", "--name-status", "-z", base, "--") or ""
        fields = listed.split("\0")
        if renamed := dict(zip(fields[1::3], fields[2::3])).get(path):
            return renamed
    return ""


def _untracked_twin(root: str, note: Note) -> str:
    listed = git_program.ask(root, "ls-files", "--others", "--exclude-standard", "-z") or ""
    twins = [path for path in listed.split("\0")[:_MOST_NEW_FILES] if path and _is_twin(root, path, note)]
    return twins[0] if len(twins) == 1 else ""


def _is_twin(root: str, path: str, note: Note) -> bool:
    if os.path.basename(path) == os.path.basename(note.anchor):
        return True
    try:
        return bool(anchors.describe(root, path, root)["anchor_hash"] == text_at(note.record, "anchor_hash"))
    except CairnError:
        return False
