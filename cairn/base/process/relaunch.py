"""Starts this very Cairn again, with this very Python."""

from __future__ import annotations

import os
import sys

import cairn
from cairn.base import paths
from cairn.base.plumbing import files

PACKAGE = os.path.dirname(os.path.abspath(cairn.__file__))
IN_WHEEL = "_plugin"


def plugin_root() -> str:
    """Where the manifests and the launcher are: beside the package in a checkout, inside it in a wheel."""
    inside = os.path.join(PACKAGE, IN_WHEEL)
    return inside if os.path.isdir(inside) else os.path.dirname(PACKAGE)


def remember_python() -> None:
    """For the launcher. A home that is read-only, or has the user's own `python`, only costs its search each time."""
    try:
        if paths.PYTHON.is_free():
            files.write(paths.PYTHON(), sys.executable + "\n")
    except OSError:
        pass


def command(*arguments: str, home: str = "") -> list[str]:
    boot = os.path.join(plugin_root(), "plugin", "boot.py")
    return [sys.executable, "-I", "-S", boot, "known", home or paths.home(), *arguments]


def start_detached(*arguments: str, folder: str | None = None, quiet: bool = False, patience: float = 0) -> None:
    """`patience` is how many seconds to wait for its end."""
    import subprocess

    process = subprocess.Popen(
        command(*arguments),
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL if quiet else None,
        stderr=subprocess.DEVNULL,
        start_new_session=sys.platform != "win32",
    )
    try:
        process.wait(patience)
    except subprocess.TimeoutExpired:
        pass
