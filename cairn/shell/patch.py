"""The format of the `apply_patch` tool, which several hosts have."""

from __future__ import annotations

_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def paths_in(patch: str) -> list[str]:
    """As the patch spells them. A moved file has both of its names."""
    return [line.partition(": ")[2].strip() for line in patch.split("\n") if line.startswith(_HEADERS)]
