"""Where Claude Code keeps its auto memory."""

from __future__ import annotations

import os

from cairn.base.plumbing import files
from cairn.base.plumbing.jsondata import text_at
from cairn.base.project import Project
from cairn.hosts.claude import window

_LONGEST_NAME = 200  # past that, the host cuts a project's name and adds a hash


def folder_of(project: Project) -> str:
    """Nothing if there is none, or the user has switched it off. Worktrees share the main checkout's."""
    layers = window.settings_in(project.worktree)
    is_on = next((layer["autoMemoryEnabled"] for layer in layers if "autoMemoryEnabled" in layer), True)
    if not is_on or os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY") in ("1", "true"):
        return ""
    named = [
        os.environ.get("CLAUDE_COWORK_MEMORY_PATH_OVERRIDE"),
        *(text_at(each, "autoMemoryDirectory") for each in layers),
    ]
    folder = os.path.expanduser(next(filter(None, named), "")) or _by_default(project)
    return folder if files.is_absolute(folder) and os.path.isfile(os.path.join(folder, "MEMORY.md")) else ""


def is_note(path: str, root: str) -> bool:
    """Whether a file that a session in `root` edited is of that memory. Its settings may have changed since."""
    *_, folder, name = ["", *path.replace("\\", "/").split("/")]
    if not name.endswith(".md") or (root and path.startswith((root + "/", root + "\\")) and ".claude" not in path):
        return False
    if folder == "memory" and "projects" in path:
        return True
    return not path.startswith(root) and os.path.isfile(os.path.join(os.path.dirname(path), "MEMORY.md"))


def _by_default(project: Project) -> str:
    top = os.path.join(os.environ.get("CLAUDE_CODE_REMOTE_MEMORY_DIR") or window.config_folder(), "projects")
    name = "".join(each if each.isascii() and each.isalnum() else "-" for each in project.main_worktree)
    if len(name) > _LONGEST_NAME:
        name = next((each for each in files.names_in(top) if each.startswith(name[:_LONGEST_NAME])), name)
    return os.path.join(top, os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME") or name, "memory")
