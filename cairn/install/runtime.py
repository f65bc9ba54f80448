"""Fetches the packages that the Python in use lacks. This is the only thing that Cairn ever downloads."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from cairn.base import paths
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing.text import clip
from cairn.base.process import packages


def fetch() -> None:
    os.makedirs(paths.runtime(), 0o700, exist_ok=True)
    causes = []
    with tempfile.TemporaryDirectory(dir=paths.runtime()) as scratch:
        target = os.path.join(scratch, "packages")
        for installer in _installers(scratch):
            cause = _run([*installer, "--quiet", "--target", target, *packages.REQUIREMENTS.values()])
            if not cause:
                shutil.rmtree(packages.runtime_folder(), ignore_errors=True)
                os.rename(target, packages.runtime_folder())
                return
            causes.append(cause)
            if "No module named" not in cause and "no such option" not in cause:
                break  # the installer ran, so the next one would meet the same trouble
    raise CairnError(
        tr(
            "Could not fetch {names} ({cause}). Markdown briefs work without them. Install pip or "
            "check the network, then run `cairn install` again.",
            names=packages.names(),
            cause=clip(causes[-1], 300),
        )
    )


def _installers(scratch: str) -> Iterator[list[str]]:
    """Many systems ship their Python without pip."""
    yield [sys.executable, "-m", "pip", "install"]
    if uv := shutil.which("uv"):
        yield [uv, "pip", "install", "--python", sys.executable]
    environment = os.path.join(scratch, "venv")
    if not _run([sys.executable, "-m", "venv", environment]):
        yield [
            os.path.join(environment, "Scripts" if sys.platform == "win32" else "bin", "python"),
            "-m",
            "pip",
            "install",
        ]
    if pip := shutil.which("pip3") or shutil.which("pip"):
        yield [pip, "--python", sys.executable, "install"]


def _run(command: list[str]) -> str:
    """The last line of the complaint, or nothing on success."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=300,
            cwd=paths.runtime(),  # `-m pip` would run a project's own pip.py
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return (done.stderr.strip() or f"exit {done.returncode}").splitlines()[-1] if done.returncode else ""
