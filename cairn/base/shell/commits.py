"""The commit, or the pull request, that a command's output tells of."""

from __future__ import annotations

from cairn.base import secrets
from cairn.base.plumbing.text import clip


def in_output(command: str, output: str) -> str:
    """Its short hash and its subject, from a line such as `[main 1a2b3c4] Add a field`. Nothing if there is none."""
    if "commit" not in command:
        return ""
    for line in reversed(output[-20_000:].split("\n")):
        inside, bracket, subject = line.partition("] ")
        name = inside.rpartition(" ")[2]
        if inside.startswith("[") and bracket and 7 <= len(name) <= 40 and not name.strip("0123456789abcdef"):
            return f"{name} {clip(secrets.redact(subject), 72)}"
    return ""


def pull_request_in(command: str, output: str) -> str:
    """The address that `gh pr create` or `glab mr create` printed, also where the request existed already."""
    if "pr create" not in command and "mr create" not in command:
        return ""
    for word in reversed(output[-5000:].split()):
        kind, _, number = word.rpartition("/")
        if word.startswith("http") and number.isdecimal() and kind.endswith(("/pull", "/merge_requests")):
            return secrets.redact(word[:300])
    return ""
