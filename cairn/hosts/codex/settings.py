"""The little that Cairn reads in Codex's config.toml."""

from __future__ import annotations

import os

from cairn import config
from cairn.support import files


def folder() -> str:
    return os.environ.get("CODEX_HOME") or os.path.join(config.user_home(), ".codex")


def path() -> str:
    return os.path.join(folder(), "config.toml")


def top_level(name: str) -> str:
    """A plain value from before the first table. Python 3.9 has no TOML reader, and hooks have no time for one."""
    for line in files.decode(files.read_bytes(path()), "replace").split("\n"):
        key, _, value = line.partition("#")[0].partition("=")
        if key.lstrip().startswith("[") and not value:
            break
        if key.strip(" \t\"'") == name:
            return value.strip().strip("\"'")
    return ""


def compaction_limit() -> int | None:
    """A lowered limit does not show in the rollout, and the nudge must come before it."""
    digits = top_level("model_auto_compact_token_limit").replace("_", "")
    return int(digits) if digits.isdecimal() else None
