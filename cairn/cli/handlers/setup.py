"""`install`, `uninstall` and `doctor`."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from dataclasses import asdict
from functools import partial

from cairn import hosts
from cairn.base import config, i18n, paths
from cairn.base.i18n import tr
from cairn.base.process import streams
from cairn.cli import inputs
from cairn.core import moved_projects
from cairn.core.rules import book
from cairn.extras.moving_in import replacement
from cairn.hosts.steps import Steps
from cairn.install import doctor as examination
from cairn.install import installer


def install(options: Namespace) -> None:
    language = options.lang
    if not language and sys.stdin.isatty() and not (config.Settings().file.get("lang") or os.environ.get("CAIRN_LANG")):
        language = "de" if inputs.ask("Language/Sprache? [en]/de").startswith("d") else "en"
    if language:
        i18n.use(config.Settings({"lang": language})["lang"])
    steps = Steps(streams.show, dry_run=options.dry_run)
    plan = replacement.propose(steps, options.host, partial(_agrees, options))
    if language and not options.dry_run:
        config.store("lang", language)
    installer.install(steps, options.host, plan)


def _agrees(options: Namespace, question: str) -> bool:
    if options.yes or options.dry_run:
        return True
    return sys.stdin.isatty() and inputs.ask(f"{question} {tr('[y/N]')}") in ("y", "yes", "j", "ja")


def uninstall(options: Namespace) -> None:
    if hosts.is_agents_shell() and not options.dry_run:
        workspace = hosts.workspace()
        book.before_ending(workspace, workspace.ledger.guarded(of_all_projects=True), options.quote)
        workspace.close()
    if options.purge and not options.dry_run:
        inputs.confirm(
            tr("Erase every project's tasks, rules, decisions and sessions in {path}?", path=paths.home()), options.yes
        )
    installer.uninstall(Steps(streams.show, dry_run=options.dry_run), options.host, purge=options.purge)


def doctor(options: Namespace) -> int:
    if options.relink:
        moved_projects.relink(hosts.workspace(), options.relink)
        streams.show(tr("This project now has the data of {path}.", path=options.relink))
        return 0
    checks = examination.examine(hosts.workspace())
    healthy = all(check.ok for check in checks)
    if options.json:
        streams.show_json({"healthy": healthy, "checks": [asdict(check) for check in checks]})
    else:
        for check in checks:
            streams.show(_described(check))
    return 0 if healthy else 1


def _described(check: examination.Check) -> str:
    if not check.ok:
        sign = "✗"
    elif check.fix:
        sign = "!"
    else:
        sign = "✓"
    text = f"{sign} {check.name}: {check.detail}"
    if check.fix:
        text += f"\n    {check.fix}"
    return text
