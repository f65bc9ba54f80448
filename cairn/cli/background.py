"""The jobs that hooks leave to another process. Nobody reads their output, so they take no notices."""

from __future__ import annotations

from cairn import hosts


def _repair_ledger() -> None:
    from cairn.core.hooks import ledger_repair

    ledger_repair.run()


def _upgrade() -> None:
    from cairn.upkeep.upgrade import steps

    steps.run(patience=0)


def _move_projects() -> None:
    from cairn.core import moved_projects
    from cairn.upkeep import upgrade

    upgrade.for_command()
    moved_projects.in_background()


def _sync() -> None:
    from cairn.upkeep.sync import run

    run.in_background(hosts.workspace(), hosts.every())


def _read_earlier() -> None:
    from cairn.upkeep import transcript_import

    transcript_import.read_earlier(hosts.workspace(), hosts.every())


JOBS = {
    "--repair-ledger": _repair_ledger,
    "--upgrade": _upgrade,
    "--move-projects": _move_projects,
    "--sync": _sync,
    "--read-earlier": _read_earlier,
}
