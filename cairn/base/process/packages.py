"""Loads the third-party packages on use. Hosts install none, and the launcher starts without `site`."""

from __future__ import annotations

import os
import sys

from cairn.base import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

REQUIREMENTS = {"jsonschema": "jsonschema>=4", "yaml": "pyyaml>=5.4"}
if sys.version_info < (3, 11):
    REQUIREMENTS["tomli"] = "tomli>=2"


def runtime_folder() -> str:
    """One folder for each Python version, since the packages bring compiled code."""
    return os.path.join(paths.runtime(), sys.implementation.cache_tag)


def load(name: str) -> Any:
    """The package from this Python or else from Cairn's runtime folder; None if neither has it."""
    import importlib

    if sys.flags.no_site and "site" not in sys.modules:
        import site

        site.main()
    module = _usable(name)
    if module is None and os.path.isdir(runtime_folder()):
        if runtime_folder() not in sys.path:
            sys.path.insert(0, runtime_folder())
        importlib.invalidate_caches()
        module = _usable(name)
    return module


def _usable(name: str) -> Any:
    try:
        return __import__(name)
    except ImportError:
        return None


def missing() -> list[str]:
    return [requirement for name, requirement in REQUIREMENTS.items() if load(name) is None]


def names() -> str:
    return ", ".join(requirement.partition(">")[0] for requirement in REQUIREMENTS.values())
