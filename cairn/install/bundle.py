"""The copy of the plugin's own files under CAIRN_HOME. Hosts install from it, so a checkout may go away."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path

from cairn import hosts
from cairn.base import paths
from cairn.base.plumbing import files
from cairn.base.process import relaunch
from cairn.core.hooks import dispatch
from cairn.install import removal

_SHARED_PARTS = ("hooks", "plugin", "skills", "LICENSE", "README.md")


def folder() -> str:
    return paths.plugin_copy()


def copy_to(target: Path) -> None:
    junk = shutil.ignore_patterns("__pycache__", "*.pyc", ".DS_Store", relaunch.IN_WHEEL)
    shutil.copytree(relaunch.PACKAGE, target / "cairn", ignore=junk, copy_function=shutil.copyfile)
    source = Path(relaunch.plugin_root())
    manifests = [os.path.dirname(host.manifest) for host in hosts.every()]
    for name in (*manifests, *_SHARED_PARTS):
        if (source / name).is_dir():
            shutil.copytree(source / name, target / name, ignore=junk, copy_function=shutil.copyfile)
        else:
            shutil.copyfile(source / name, target / name)
    for path in target.rglob("*"):
        if path.is_dir() or path.name == "cairn":  # the launchers; a wheel or a read-only source loses their mode
            path.chmod(0o755)


def refresh() -> None:
    """Swaps in a new copy, so that a running session never sees half of one."""
    os.makedirs(paths.home(), 0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=paths.home()) as scratch:
        new, current = Path(scratch, "new"), Path(folder())
        copy_to(new)
        if _contents(new) != _contents(current):
            if current.exists():
                current.rename(Path(scratch, "old"))
                # Codex skips changed hooks until they are approved again, so earlier runs prove nothing.
                files.remove(*map(dispatch.last_run_path, hosts.NAMES))
            new.rename(current)
            removal.remove_bytecode()


def _contents(root: Path) -> dict[Path, bytes]:
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}
