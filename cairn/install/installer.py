"""`install` and `uninstall`, for whichever hosts are here."""

from __future__ import annotations

import importlib
import shutil

from cairn import config, hosts, project
from cairn.continuity import capture
from cairn.continuity.host import Host
from cairn.continuity.workspace import Workspace
from cairn.errors import CairnError
from cairn.i18n import tr
from cairn.install import bundle, launcher, runtime
from cairn.install.steps import Steps
from cairn.install.wiring import Wiring
from cairn.support import files, packages

_PROGRAM_FILES = ("bin", "plugin", "runtime", "bytecode", "hosts")


def wirings() -> dict[str, Wiring]:
    return {name: importlib.import_module(f"cairn.hosts.{name}.wiring").WIRING for name in hosts.NAMES}


def install(steps: Steps, only: str | None) -> None:
    chosen = _present(only)
    for wiring in chosen:
        wiring.check_settings()
    steps.do(tr("Copy the plugin to {path}", path=bundle.folder()), bundle.refresh)
    launcher.install(steps)
    for wiring in chosen:
        wiring.install(steps)
    try:
        if packages.missing():
            steps.do(tr("Fetch jsonschema and pyyaml into {path}", path=packages.runtime_folder()), runtime.fetch)
        for known in [] if steps.dry_run else project.registered():
            capture.validate_stored(Workspace(known, Host(), "", hosts.named))
    except CairnError as error:
        steps.say(f"! {error}")
    if not chosen:
        steps.say(tr("No host was found on PATH. Install one, then run `cairn install` again."))
    elif not steps.dry_run:
        steps.say(tr("Done. Cairn works from your next session."))


def uninstall(steps: Steps, only: str | None) -> None:
    chosen = _present(only) if only else list(wirings().values())
    for wiring in chosen:
        wiring.check_settings()
    for wiring in chosen:
        wiring.uninstall(steps)
    if any(wiring.is_wired() for wiring in wirings().values() if wiring not in chosen and wiring.path):
        return
    launcher.uninstall(steps)
    kept = tr("Your data stays in {path}.", path=config.home_path())
    steps.do(tr("Remove Cairn's program files.") + " " + kept, _remove_program)


def _present(only: str | None) -> list[Wiring]:
    if only and not wirings()[only].path:
        raise CairnError(tr("`{program}` is not on PATH. Install it first.", program=wirings()[only].program))
    return [wiring for name, wiring in wirings().items() if wiring.path and only in (None, name)]


def _remove_program() -> None:
    for name in _PROGRAM_FILES:
        shutil.rmtree(config.home_path(name), ignore_errors=True)
    files.remove(config.home_path("root"), config.home_path("python"))
