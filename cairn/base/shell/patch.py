"""What an editing tool's call changes. Several hosts have the `apply_patch` tool, in one format."""

from __future__ import annotations

_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def paths_in(patch: str) -> list[str]:
    """As the patch spells them. A moved file has both of its names."""
    return [line.partition(": ")[2].strip() for line in patch.split("\n") if line.startswith(_HEADERS)]


def changed_lines(texts: list[str]) -> str:
    """What an edit puts in or takes out, given the texts of its call, without the lines that only show where."""
    lines = [dict.fromkeys(text.split("\n")) for text in texts]
    found = []
    for text, own in zip(texts, lines):
        if paths_in(text):
            found += [line for line in own if line.startswith(("+", "-"))]
        else:
            found += [line for line in own if not any(line in other for other in lines if other is not own)]
    return "\n".join(found)
