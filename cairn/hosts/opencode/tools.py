"""OpenCode's tools that change files."""

from __future__ import annotations

from cairn.shell import patch
from cairn.support.fastjson import text_at

EDITING_TOOLS = ("write", "edit", "multiedit", "patch", "apply_patch")


def edited_by(given: object) -> list[str]:
    if path := text_at(given, "filePath"):
        return [path]
    return patch.paths_in(text_at(given, "patchText"))
