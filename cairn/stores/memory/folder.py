"""The `.cairn` folder: where a project's is, and how git treats it."""

from __future__ import annotations

import os

from cairn.base import errors, paths
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.base.plumbing.text import decode
from cairn.base.project import Project

EVENTS, DISPLACED = "events.jsonl", "displaced.jsonl"
_PRIVATE = "*\n"
_SHARED = f"*\n!.gitignore\n!.gitattributes\n!{EVENTS}\n"
_DERIVED_ONLY = f"*\n!{EVENTS}\n"
_MERGE = f"{EVENTS} merge=union\n"


def find(project: Project) -> str:
    """A worktree's own, if git has put one there, or else the one that all share. Empty if there is none.

    CAIRN_DIR overrides both.
    """
    if chosen := _chosen(project):
        return _checked(chosen) if _holds_memory(chosen) and not _is_reserved(chosen, project) else ""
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
    if chosen := _chosen(project):
        folder = existing or _checked(_vacant(chosen, project))
    elif share:
        folder = _in_project(os.path.join(project.worktree, ".cairn"), project)
    else:
        folder = _in_project(existing or os.path.join(project.private_root, ".cairn"), project)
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


def _in_project(folder: str, project: Project) -> str:
    if project.is_home or os.path.realpath(_checked(folder)) == os.path.realpath(paths.home()):
        raise CairnError(tr("This folder is not a project. Go into one first."))
    return folder


def _chosen(project: Project) -> str:
    """What CAIRN_DIR names. A relative path starts at the project's root, so that hooks and commands agree."""
    name = os.environ.get("CAIRN_DIR")
    if not name:
        return ""
    return os.path.realpath(os.path.join(project.worktree, os.path.expanduser(name)))


def _holds_memory(folder: str) -> bool:
    """A repository's host settings can set CAIRN_DIR, and hooks write there, so a file's name is not proof enough."""
    path = os.path.join(folder, EVENTS)
    if not os.path.isfile(path):
        return False
    if os.path.isfile(os.path.join(folder, "cairn.db")):
        return True
    beginning = decode(files.read_bytes(path, 64 << 10), "replace")
    if not beginning.strip():
        return _has_nothing_foreign(folder)
    return all(word in beginning for word in ('"op"', '"save"', '"kind"', '"title"'))


def _has_nothing_foreign(folder: str) -> bool:
    names = set(files.names_in(folder))
    return "cairn.db" in names or names <= {EVENTS, ".gitignore", ".gitattributes", "lock"}


def _is_reserved(folder: str, project: Project) -> bool:
    return files.is_within(project.worktree, folder) or folder == os.path.realpath(paths.home())


def _vacant(folder: str, project: Project) -> str:
    has_other_events = files.size_of(os.path.join(folder, EVENTS)) > 0
    if has_other_events or _is_reserved(folder, project) or not _has_nothing_foreign(folder):
        raise CairnError(
            tr("CAIRN_DIR names {path}, which is used for something else. Name a new or empty folder.", path=folder)
        )
    return folder


def _gather(stray: str, lasting: str) -> None:
    """Moves private memory to where it lasts. If that fails, it goes on serving where it is."""
    if is_shared(stray) or files.read_bytes(os.path.join(stray, ".gitignore")).split() != [b"*"]:
        return
    from cairn.stores.memory import stranded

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
