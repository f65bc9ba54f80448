"""Repairs the ledger in a background process, since a large one takes longer than a hook is allowed."""

from __future__ import annotations

from cairn.base import paths
from cairn.base.errors import StoreError
from cairn.base.i18n import tr
from cairn.base.process import relaunch
from cairn.core.session.workspace import COMMAND_PATIENCE, Workspace
from cairn.stores.ledger import seal
from cairn.stores.ledger.store import Ledger


def hand_over(workspace: Workspace, interruption: BaseException) -> StoreError:
    """For a hook whose time is up: has another process do the repair. Raises `interruption` if none was due."""
    is_out_of_time = not isinstance(interruption, Exception)
    if not is_out_of_time or seal.holds(paths.ledger()) or not workspace.ledger.exists:
        raise interruption
    relaunch.start_detached("--repair-ledger", folder=workspace.project.worktree, quiet=True)
    return StoreError(tr("The ledger is being checked in the background."))


def run() -> None:
    Ledger(paths.ledger(), "", COMMAND_PATIENCE).verify()
