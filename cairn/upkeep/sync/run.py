"""Exchanges every project, and carries a forgetting to the other homes."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from typing import Any, TypedDict

from cairn.base import errors, paths, project
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import files, jsondata
from cairn.base.plumbing.text import digest
from cairn.base.process import relaunch
from cairn.base.project import Project, git_program, records
from cairn.core.session import project_variables
from cairn.core.session.host import Host
from cairn.core.session.workspace import Workspace
from cairn.core.tasks import carried
from cairn.stores.ledger import holders, transfer
from cairn.stores.ledger.store import Ledger
from cairn.upkeep import erase
from cairn.upkeep.sync.folder import SyncFolder
from cairn.upkeep.sync.records import IN_ANY_PROJECT, NOT_THEIR_EDITS
from cairn.upkeep.sync.space import Space

_PERSONAL = "personal"
_PATIENCE = 45  # seconds, for another exchange to end
_FORGET_PATIENCE = 20


class Moved(TypedDict):
    project: str  # its folder, or nothing for the personal rules
    sent: int
    received: int
    skipped: str  # why it is left out, if it is


def exchange(workspace: Workspace, hosts: Sequence[Host]) -> list[Moved]:
    path = workspace.settings["sync_folder"]
    if not path:
        problem = " ".join(workspace.settings.problems)
        raise CairnError(problem or tr("No sync folder is set. Name one with `cairn config set sync_folder DIR`."))
    project_variables.refuse(workspace, hosts, "SYNC_FOLDER|HOME")
    if project_variables.home_is_relative():
        raise CairnError(tr("CAIRN_HOME is inside the project, so nothing is synced."))
    try:
        with files.Lock(paths.SYNC_LOCK(), _PATIENCE):
            return _exchange_all(workspace, SyncFolder(path), hosts)
    except TimeoutError:
        raise CairnError(tr("The sync folder {path} does not answer.", path=path)) from None
    except OSError as error:
        raise CairnError(
            tr("The sync folder {path} cannot be used: {cause}.", path=path, cause=error.strerror)
        ) from None


def in_background(workspace: Workspace, hosts: Sequence[Host]) -> None:
    """The user hears of a problem once, until an exchange has succeeded again."""
    try:
        exchange(workspace, hosts)
    except CairnError as error:
        if status().get("problem") != str(error):
            _note(problem=str(error))
            errors.leave_notice(paths.ledger(), f"{error} " + tr("Cairn goes on without it, and will try again."))


def status() -> dict[str, Any]:
    """The `problem` of the last exchange, and the `homes` that it knew of."""
    return files.read_object(paths.SYNC_STATUS())


@contextmanager
def forgetting(workspace: Workspace, session: str = "", *, personal: bool = False) -> Iterator[None]:
    """Around the erasing of a session, of the personal rules, or else of the project."""
    is_on = bool(workspace.settings["sync_folder"])
    if is_on:  # so that it also erases what only the folder has yet
        relaunch.start_detached("--sync", quiet=True, patience=_FORGET_PATIENCE)
    spaces = ((Space(workspace, ledger), body) for ledger, body in _forgettings(workspace, session, personal))
    erased = [(space, body) for space, body in spaces if space.has_travelled]
    with ExitStack() as held:
        with suppress(TimeoutError):  # a folder that hangs must not keep the user from erasing
            held.enter_context(files.Lock(paths.SYNC_LOCK(), _FORGET_PATIENCE) if erased else nullcontext())
        yield
        for space, body in erased:
            space.note_forgetting(body)
    if is_on and erased:
        relaunch.start_detached("--sync", quiet=True, patience=_FORGET_PATIENCE)


def _forgettings(workspace: Workspace, session: str, personal: bool) -> Iterator[tuple[Ledger, dict[str, Any]]]:
    """What the other homes are to erase, and from which ledger."""
    if session:
        for ledger in (workspace.ledger.personal, workspace.ledger):
            yield ledger, {"sessions": [session], IN_ANY_PROJECT: True}
        return
    ledger = workspace.ledger.personal if personal else workspace.ledger
    sessions = set() if personal else _real_sessions(workspace)
    rows = [row.id for _, row in transfer.rows(ledger) if row.origin.session not in sessions]
    own = sessions & {each.session for each in workspace.stored_history.transcripts()}
    yield ledger, {"sessions": sorted(sessions - own), "rows": sorted(rows)}
    if own:
        yield ledger, {"sessions": sorted(own), IN_ANY_PROJECT: True}
    for other, earlier in erase.in_other_scopes(workspace, personal=personal):
        yield other, {"rows": sorted(earlier), NOT_THEIR_EDITS: True}


def _real_sessions(workspace: Workspace) -> set[str]:
    """A plain shell counts as one session for ever, in any home that has the same path."""
    found = workspace.ledger.sessions() | {each.session for each in workspace.stored_history.transcripts()}
    found |= {session for each in carried.of_project(workspace.project.id) for session in each.sessions}
    return {session for session in found if not session.startswith(holders.SHELL)}


def _exchange_all(workspace: Workspace, folder: SyncFolder, hosts: Sequence[Host]) -> list[Moved]:
    sent, received = Space(workspace, workspace.ledger.personal).exchange(folder, _PERSONAL, hosts)
    moved = [Moved(project="", sent=sent, received=received, skipped="")]
    for known in _projects(workspace):
        with closing(Workspace(known, Host(), "", workspace.host_named)) as each:
            space = Space(each, each.ledger)
            is_wanted = each.settings["enabled"] and each.settings["sync"]
            name = _name_of(known, space.last_name) if is_wanted else ""
            sent, received = space.exchange(folder, name, hosts)
            if received and known.clone and each.ledger.sessions():
                known.register()
            why = tr("it has neither a remote nor a commit to be known by") if is_wanted else tr("it is switched off")
            moved.append(
                Moved(
                    project=known.main_worktree or known.id, sent=sent, received=received, skipped="" if name else why
                )
            )
    born = status().get("born") or time.time()
    homes = folder.note_home(born, has_moved=any(each["sent"] or each["received"] for each in moved))
    _note(born=born, homes=homes, time=time.time(), problem="" if not folder.newer else status().get("problem"))
    if folder.newer:
        raise CairnError(
            tr("{path} was written by a newer Cairn. Update this one.", path=os.path.dirname(folder.newer[0]))
        )
    return moved


def _projects(workspace: Workspace) -> list[Project]:
    """Also those that were forgotten here, so that the other homes hear of it."""
    forgotten = [os.path.basename(path).partition(".")[0] for path in paths.SYNCED.existing()]
    found = {name: Project("", "", known_id=name) for name in forgotten if name == records.current_id(name)}
    for known in project.registered():
        here = project.of_session(known.worktree) if os.path.isdir(known.worktree) else known
        found[known.id] = here if here.id == known.id else known
    found[workspace.project.id] = workspace.project
    return [each for name, each in found.items() if name != holders.EVERY_PROJECT and not each.is_home]


def _name_of(known: Project, last_name: str) -> str:
    """The same at any path: from its remote, or else from its first commit."""
    if known.remote:
        return digest(known.remote)
    if last_name or not known.git_dir:
        return last_name
    roots = (git_program.ask(known.worktree, "rev-list", "--max-parents=0", "--first-parent", "HEAD") or "").split()
    return digest(roots[-1]) if roots else ""


def _note(**changes: object) -> None:
    files.write(paths.SYNC_STATUS(), jsondata.dumps({**status(), **changes}))
