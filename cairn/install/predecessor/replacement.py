"""Lists what there is of 1.4, asks, backs it up, takes it out, and imports its ledger."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from cairn import hosts, paths, project
from cairn.errors import CairnError
from cairn.hosts.steps import Steps
from cairn.i18n import tr
from cairn.install.predecessor import claude, codex, shell
from cairn.install.predecessor.backup import Backup
from cairn.install.predecessor.remnant import Remnant
from cairn.ledger import legacy
from cairn.manage import ledger_files
from cairn.system import relaunch

_FINDERS = {"claude": claude.remnants, "codex": codex.remnants}


@dataclass(frozen=True)
class Plan:
    """What the user agreed to."""

    remnants: list[Remnant] = field(default_factory=list)
    ledgers_to_import: list[str] = field(default_factory=list)
    ledgers_left: list[str] = field(default_factory=list)


def find(only: str | None = None) -> list[Remnant]:
    """In the user's own settings and in this project's. It reads files, and starts no host."""
    worktree = _here().worktree
    found: list[Remnant] = []
    for name, finder in _FINDERS.items():
        if only in (None, name):
            found += finder(worktree)
    found += shell.remnants()
    # The project may be the home folder, and PATH may name a folder twice.
    return list({_identity(remnant): remnant for remnant in found}.values())


def propose(steps: Steps, only: str | None, agrees: Callable[[str], bool]) -> Plan:
    """Changes nothing. Raises unless the user agrees, as the two cannot work side by side."""
    remnants = find(only)
    if not any(remnant.remove for remnant in remnants):
        return Plan(remnants)
    steps.say(tr("Cairn 1.4 is installed here:"))
    for remnant in remnants:
        steps.say(f"  {remnant}")
    if not agrees(tr("Replace it? Each file is backed up first.")):
        raise CairnError(
            tr("Nothing was changed. To replace Cairn 1.4, answer yes at a terminal, or run `cairn install --yes`.")
        )
    plan = Plan(remnants)
    for path in _ledgers(remnants):
        question = tr("Import its ledger {path} into the project {folder}?", path=path, folder=_here().worktree)
        if _is_in_a_project() and agrees(question):
            plan.ledgers_to_import.append(path)
        else:
            plan.ledgers_left.append(path)
    return plan


def carry_out(steps: Steps, plan: Plan) -> None:
    if not any(remnant.remove for remnant in plan.remnants):
        return
    backup = Backup()
    step = tr("Back up the files that change (listed in {path})", path=backup.list_path)
    steps.do(step, partial(_back_up, backup, plan))
    # The ledger goes first: once the wiring is gone, a second run would not know where it is.
    for path in plan.ledgers_to_import:
        step = tr("Import the ledger {path} into the project {folder}", path=path, folder=_here().worktree)
        steps.do(step, partial(_import, path))
    for path in plan.ledgers_left:
        advice = tr("In the project that it belongs to, run `cairn import {path}`.", path=shlex.quote(path))
        steps.say(f"→ {tr('The ledger of Cairn 1.4 was not imported.')} {advice}")
    for remnant in plan.remnants:
        if remnant.remove:
            steps.do(tr("Remove Cairn 1.4 from {place}", place=remnant), remnant.remove)
    steps.say("→ " + tr("Open a new terminal: one that is open may still run Cairn 1.4 as `cairn`."))


def check_gone(only: str | None) -> None:
    if left := find(only):
        places = "; ".join(map(str, left))
        raise CairnError(tr("Cairn is installed, but you must remove this of Cairn 1.4: {places}", places=places))


def _identity(remnant: Remnant) -> tuple[str, str, str]:
    folder, name = os.path.split(remnant.path)
    return os.path.realpath(folder), name, remnant.what


def _ledgers(remnants: list[Remnant]) -> list[str]:
    """1.4 knows CAIRN_DB, but not CAIRN_HOME."""
    named = [os.path.expandvars(remnant.ledger) for remnant in remnants if remnant.ledger]
    usual = os.path.join(paths.user_home(), ".cairn", "cairn.sqlite")
    candidates = dict.fromkeys(map(os.path.realpath, [*named, usual, paths.ledger()]))
    return [path for path in candidates if legacy.is_ledger(path)]


def _here() -> project.Project:
    return project.of_command(os.getcwd())


def _is_in_a_project() -> bool:
    """People also install from their home folder or from Cairn's checkout, where no session would find the import."""
    return _here().worktree not in map(os.path.realpath, (paths.user_home(), relaunch.plugin_root()))


def _back_up(backup: Backup, plan: Plan) -> None:
    backup.keep(path for remnant in plan.remnants for path in remnant.changes)
    if os.path.realpath(paths.ledger()) in plan.ledgers_to_import:
        backup.keep_ledger(paths.ledger())


def _import(path: str) -> None:
    workspace = hosts.workspace()
    ledger_files.import_ledger(workspace, path)
    workspace.close()
