"""A shell command's result, as Copilot words it."""

from __future__ import annotations

import os

from cairn.base.plumbing.text import number_after
from cairn.hosts import saved_output

TOO_LARGE = "Output too large to read at once"


def outcome(result: str) -> tuple[str, int | None]:
    """The output and the exit code, which Copilot appends to it."""
    output, found, footer = result.rpartition("<shellId: ")
    if not found:
        return result, None
    if output.startswith(TOO_LARGE):
        output = _saved(output.partition("\n")[0].partition("Saved to: ")[2])
    return output, number_after("with exit code", footer)


def _saved(path: str) -> str:
    """Empty once that temporary file is gone. No other file is read, whatever the result says."""
    if "-copilot-tool-output-" not in os.path.basename(path) or not os.path.isfile(path):
        return ""
    return saved_output.read(path)
