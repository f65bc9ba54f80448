"""The `.cairn` folder: where a project's is, and how git treats it."""

from __future__ import annotations

import os

from cairn import errors, paths
from cairn.errors import CairnError
from cairn.i18n import tr
from cairn.project import Project
from cairn.support import files

EVENTS, DISPLACED = "events.jsonl", "displaced.jsonl"
_PRIVATE = "*\n"
_SHARED = f"*\n!.gitignore\n!.gitattributes\n!{EVENTS}\n"
_DERIVED_ONLY = f"*\n!{EVENTS}\n"
_MERGE = f"{EVENTS} merge=union\n"


def find(project: Project) -> str:
    """A worktree's own, if git has put one there, or else the one that all share. Empty if there is none."""
    if project.is_home:
        return ""
    for root in project.stray_roots():
        _gather(os.path.join(root, ".cairn"), os.path.join(project.private_root, ".cairn"))
    for root in (project.worktree, project.private_root):
        if os.path.lexists(os.path.join(root, ".cairn", EVENTS)):
            return _checked(os.path.join(root, ".cairn"))
        if os.path.isfile(os.path.join(root, ".cairn", "cairn.db")):
            _ignore(_checked(os.path.join(root, ".cairn")), _PRIVATE)  # a checkout took the shared rules away
    return ""


def create(project: Project, *, share: bool) -> str:
    """Safe to repeat: it keeps the events, and never turns sharing off."""
    existing = find(project)
    if share:
        folder = _checked(os.path.join(project.worktree, ".cairn"))
    else:
        folder = _checked(existing or os.path.join(project.private_root, ".cairn"))
    if project.is_home or os.path.realpath(folder) == os.path.realpath(paths.home()):
        raise CairnError(tr("This folder is not a project. Go into one first."))
    os.makedirs(folder, exist_ok=True)
    if share:
        files.write(os.path.join(folder, ".gitignore"), _SHARED, 0o666)
        if _MERGE.encode() not in (rules := files.read_bytes(os.path.join(folder, ".gitattributes"))):
            files.write(os.path.join(folder, ".gitattributes"), _MERGE + os.fsdecode(rules), 0o666)
    elif not existing:
        _ignore(folder, _PRIVATE)
    if existing != folder:
        with open(os.path.join(folder, EVENTS), "ab") as file:
            file.write(files.read_bytes(os.path.join(existing, EVENTS)) if existing else b"")
    return folder


def hide_derived(folder: str) -> None:
    """For a folder that another tool made, whose events git may be tracking."""
    _ignore(folder, _DERIVED_ONLY)


def is_shared(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, ".gitattributes"))


def _gather(stray: str, lasting: str) -> None:
    """Moves private memory to where it lasts. If that fails, it goes on serving where it is."""
    if is_shared(stray) or files.read_bytes(os.path.join(stray, ".gitignore")).split() != [b"*"]:
        return
    from cairn.memory import stranded

    def move() -> None:
        _ignore(_checked(lasting), _PRIVATE)
        stranded.move(_checked(stray), lasting, events=EVENTS, displaced=DISPLACED)

    errors.attempt("memory", move)


def _ignore(folder: str, rules: str) -> None:
    if not os.path.exists(path := os.path.join(folder, ".gitignore")):
        files.write(path, rules, 0o666)


def _checked(folder: str) -> str:
    """A cloned repository could aim a link at any file of the user's."""
    for path in [folder, *(os.path.join(folder, name) for name in files.names_in(folder))]:
        if os.path.islink(path):
            raise CairnError(tr("{path} is a symbolic link, which Cairn does not follow. Remove it.", path=path))
    return folder
