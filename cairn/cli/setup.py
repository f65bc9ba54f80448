"""`install` and `uninstall`."""

from __future__ import annotations

from argparse import Namespace

from cairn.install import installer
from cairn.install.steps import Steps
from cairn.support import streams


def install(options: Namespace) -> None:
    installer.install(Steps(streams.show, dry_run=False), None)


def uninstall(options: Namespace) -> None:
    installer.uninstall(Steps(streams.show, dry_run=False), None)
