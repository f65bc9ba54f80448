"""Lists what there is of 1.4, asks, backs it up, takes it out, and imports its ledger."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from cairn import hosts
from cairn.base import paths, project
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.process import relaunch
from cairn.extras.moving_in import claude, codex, shell
from cairn.extras.moving_in.backup import Backup
from cairn.extras.moving_in.remnant import Remnant, is_in_old_checkout
from cairn.hosts.steps import Steps
from cairn.hosts.wiring import Wiring, wirings
from cairn.stores.ledger import legacy
from cairn.upkeep import ledger_files

_FINDERS = {"claude": claude.remnants, "codex": codex.remnants}


@dataclass(frozen=True)
class Agreement:
    """What the user agreed to."""

    remnants: list[Remnant] = field(default_factory=list)
    ledgers_to_import: list[str] = field(default_factory=list)
    ledgers_left: list[str] = field(default_factory=list)

    def hosts_off_path(self) -> list[Wiring]:
        """Those that have 1.4, and cannot be given this Cairn in its place."""
        names = {remnant.host for remnant in self.remnants}
        return [wiring for name, wiring in wirings().items() if name in names and not wiring.path]


def find(only: str | None = None) -> list[Remnant]:
    """In the user's own settings and in this project's. It reads files, and starts no host."""
    here = _here()
    found: list[Remnant] = []
    for name, finder in _FINDERS.items():
        if only in (None, name):
            found += [replace(remnant, host=name) for remnant in finder(here)]
    found += shell.remnants()
    # The project may be the home folder, and PATH may name a folder twice.
    return list({_identity(remnant): remnant for remnant in found}.values())


def propose(steps: Steps, only: str | None, agrees: Callable[[str], bool]) -> Agreement:
    """Changes nothing. Raises unless the user agrees, as the two cannot work side by side."""
    remnants = find(only)
    plan = Agreement(remnants)
    if not any(remnant.remove for remnant in remnants):
        return plan
    steps.say(tr("Cairn 1.4 is installed here:"))
    for remnant in remnants:
        steps.say(f"  {remnant}")
    warn_of_hosts_off_path(steps, plan)
    if not agrees(tr("Replace it? Each file is backed up first.")):
        raise CairnError(
            tr("Nothing was changed. To replace Cairn 1.4, answer yes at a terminal, or run `cairn install --yes`.")
        )
    named = [ledger for remnant in remnants for ledger in remnant.ledgers]
    offered = _ledgers([ledger.path for ledger in named if not ledger.is_another_projects] + _usual_ledgers())
    for path in offered:
        question = tr("Import its ledger {path} into the project {folder}?", path=path, folder=_here().worktree)
        if _is_in_a_project() and agrees(question):
            plan.ledgers_to_import.append(path)
        else:
            plan.ledgers_left.append(path)
    plan.ledgers_left.extend(path for path in _ledgers([ledger.path for ledger in named]) if path not in offered)
    return plan


def warn_of_hosts_off_path(steps: Steps, plan: Agreement) -> None:
    for wiring in plan.hosts_off_path():
        warning = tr(
            "{host} gets nothing in place of Cairn 1.4 until `{program}` is on PATH and you run `cairn install` again.",
            host=wiring.title,
            program=wiring.program,
        )
        steps.say(f"! {warning}")


def carry_out(steps: Steps, plan: Agreement) -> None:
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


def _usual_ledgers() -> list[str]:
    """1.4 knows CAIRN_DB, but not CAIRN_HOME."""
    return [os.path.join(paths.user_home(), ".cairn", "cairn.sqlite"), paths.ledger()]


def _ledgers(candidates: list[str]) -> list[str]:
    """Those that are ledgers of 1.4, each once."""
    real = dict.fromkeys(os.path.realpath(os.path.expandvars(path)) for path in candidates if path)
    return [path for path in real if legacy.is_ledger(path)]


def _here() -> project.Project:
    """1.4's checkout is no project, any more than the home folder is: the skills in it are its source."""
    found = project.of_command(os.getcwd())
    if is_in_old_checkout(found.worktree):
        return project.of_command(paths.user_home())
    return found


def _is_in_a_project() -> bool:
    """People also install from their home folder or from Cairn's checkout, where no session would find the import."""
    return _here().worktree not in map(os.path.realpath, (paths.user_home(), relaunch.plugin_root()))


def _back_up(backup: Backup, plan: Agreement) -> None:
    backup.keep(path for remnant in plan.remnants for path in remnant.changes)
    if os.path.realpath(paths.ledger()) in plan.ledgers_to_import:
        backup.keep_ledger(paths.ledger())


def _import(path: str) -> None:
    workspace = hosts.workspace()
    ledger_files.import_ledger(workspace, path)
    workspace.close()
