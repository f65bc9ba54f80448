"""OpenCode's tools that change files."""

from __future__ import annotations

from cairn.base.plumbing.jsondata import text_at
from cairn.base.shell import patch

EDITING_TOOLS = ("write", "edit", "multiedit", "patch", "apply_patch")


def edited_by(given: object) -> list[str]:
    if path := text_at(given, "filePath") or text_at(given, "path"):
        return [path]
    return patch.paths_in(text_at(given, "patchText"))
