"""`install` and `uninstall`, for whichever hosts are here."""

from __future__ import annotations

from cairn import hosts
from cairn.base import paths, project
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.process import packages
from cairn.core.capture import intake
from cairn.core.session.host import Host
from cairn.core.session.workspace import Workspace
from cairn.extras.moving_in import replacement
from cairn.hosts.steps import Steps
from cairn.hosts.wiring import Wiring, wirings
from cairn.install import bundle, launcher, removal, runtime


def install(steps: Steps, only: str | None, plan: replacement.Agreement) -> None:
    chosen = _present(only)
    if chosen:
        steps.say(tr("Hosts that this changes: {hosts}.", hosts=", ".join(wiring.title for wiring in chosen)))
    if not steps.dry_run:
        for wiring in chosen:
            wiring.check_settings()
    steps.do(tr("Copy the plugin to {path}", path=bundle.folder()), bundle.refresh)
    replacement.carry_out(steps, plan)
    launcher.install(steps)
    for wiring in chosen:
        wiring.install(steps)
    _provide_packages(steps)
    replacement.warn_of_hosts_off_path(steps, plan)
    if plan.remnants and not steps.dry_run:
        replacement.check_gone(only)
    if not chosen:
        steps.say(tr("No host was found on PATH. Install one, then run `cairn install` again."))
    elif not steps.dry_run:
        steps.say(_last_word(chosen, plan))


def uninstall(steps: Steps, only: str | None, *, purge: bool) -> None:
    chosen = _present(only) if only else list(wirings().values())
    if not steps.dry_run:
        for wiring in chosen:
            wiring.check_settings()
    for wiring in chosen:
        wiring.uninstall(steps)
    if purge:
        steps.do(tr("Erase the data in {path}", path=paths.home()), removal.remove_data)
    if any(wiring.is_wired() for wiring in wirings().values() if wiring not in chosen and wiring.path):
        return
    launcher.uninstall(steps)
    steps.do(tr("Remove Cairn's program files"), removal.remove_program)
    if not steps.dry_run:
        steps.say(tr("Open sessions go on without Cairn, and may report a missing hook until you restart them."))
    if not purge:
        steps.say(tr("Your data stays in {path}, and a later install finds it there.", path=paths.home()))


def _last_word(chosen: list[Wiring], plan: replacement.Agreement) -> str:
    if plan.hosts_off_path():
        titles = ", ".join(wiring.title for wiring in chosen)
        return tr("Cairn works from your next session, but only in {hosts}.", hosts=titles)
    return tr(
        "Done. Cairn works from your next session, and then reads that project's earlier ones. "
        "`cairn import`, in a project, reads them now."
    )


def _provide_packages(steps: Steps) -> None:
    """Cairn works without them, so a failure does not end the install."""
    try:
        if packages.missing():
            step = tr("Fetch {names} into {path}", names=packages.names(), path=packages.runtime_folder())
            steps.do(step, runtime.fetch)
        if not steps.dry_run:
            for known in project.registered():
                intake.validate_stored(Workspace(known, Host(), "", hosts.named))
    except CairnError as error:
        steps.say(f"! {error}")


def _present(only: str | None) -> list[Wiring]:
    if only and not wirings()[only].path:
        raise CairnError(tr("`{program}` is not on PATH. Install it first.", program=wirings()[only].program))
    return [wiring for name, wiring in wirings().items() if wiring.path and only in (None, name)]
