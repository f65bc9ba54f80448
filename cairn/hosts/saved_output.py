"""A command's output that was too long for the transcript, so that the host put it in a file."""

from __future__ import annotations

from cairn.base.plumbing import files

_MAX_BYTES = 64 << 20


def read(path: str) -> str:
    """The caller has checked that the file is one of the host's, since a command's output can name any."""
    return files.read_bytes(path, _MAX_BYTES).decode(errors="replace")
