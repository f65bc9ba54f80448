"""Runs git, for what cannot be read from its files."""

from __future__ import annotations

import os
import subprocess

_SECONDS = 1.5


def ask(folder: str, *arguments: str) -> str | None:
    """Git's answer, or None if it fails. It takes no lock, so it is never in the way of the agent's own commands."""
    environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout.decode(errors="replace")
