"""Checks an installation, and gives the fix for each failure."""

from __future__ import annotations

import os
import platform
import re
import shlex
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass

from cairn import __version__
from cairn.base import config, errors, paths, project
from cairn.base.i18n import age_of, tr
from cairn.base.plumbing import clock, files
from cairn.base.plumbing.text import clip
from cairn.base.process import packages
from cairn.base.project import missing
from cairn.core.capture import pending
from cairn.core.hooks import dispatch
from cairn.core.session import earlier, history_sync, retention, withheld
from cairn.core.session.state import Session
from cairn.core.session.workspace import Workspace
from cairn.extras.moving_in import replacement
from cairn.hosts.wiring import Wiring, wirings
from cairn.stores import database_checks
from cairn.stores.ledger import legacy, seal
from cairn.stores.ledger.backup import aside
from cairn.upkeep.sync import run as syncing

_ON_A_NETWORK = ("nfs", "cifs", "smb", "sshfs", "afs", "ceph", "glusterfs", "lustre", "9p", "rclone", "davfs")
_MANY_CALLS = 20  # among so many, leaving aside those that only look, there is a command or an edit


@dataclass(frozen=True)
class Check:
    """One that is `ok` and has a `fix` is advice."""

    name: str
    ok: bool
    detail: str
    fix: str = ""


def examine(workspace: Workspace) -> list[Check]:
    checks = [Check("python", True, f"{platform.python_version()}, {sys.executable}"), _fts5(), _packages()]
    present = {name: wiring for name, wiring in wirings().items() if wiring.path}
    versions: dict[str, str] = {}
    for name, wiring in present.items():
        checks += _host(workspace, name, wiring, versions)
    checks += _outdated(versions)
    if not present:
        checks.append(Check("hosts", False, tr("none on PATH"), tr("Install a host, then run `cairn install`.")))
    checks += _unknown_host()
    checks += _predecessor()
    return [
        *checks,
        _settings(workspace),
        *_stores(workspace),
        *_formats(workspace),
        *_moved(workspace),
        *_sync(workspace),
        *_network_home(),
        _error_log(),
    ]


def _fts5() -> Check:
    if not database_checks.has_fts5():
        return Check("fts5", True, tr("missing, so search is slower"), tr("Use a Python whose SQLite has FTS5."))
    return Check("fts5", True, f"SQLite {database_checks.VERSION}")


def _packages() -> Check:
    if missing := packages.missing():
        return Check("packages", False, tr("missing: {names}", names=", ".join(missing)), tr("Run `cairn install`."))
    return Check("packages", True, packages.names())


def _host(workspace: Workspace, name: str, wiring: Wiring, versions: dict[str, str]) -> Iterator[Check]:
    """Also notes in `versions` which Cairn the host runs."""
    try:
        if not wiring.is_wired():
            yield Check(name, False, tr("the plugin is not installed or not enabled"), tr("Run `cairn install`."))
            return
        versions[name] = wiring.version()
        obstacle, advice = wiring.obstacle(workspace.project.worktree), wiring.advice()
    except errors.CairnError as error:
        yield Check(name, False, str(error), tr("Correct the host's settings, then run `cairn install`."))
        return
    if obstacle:
        yield Check(name, False, obstacle, tr("Correct that, then start a new session in {host}.", host=wiring.title))
        return
    yield Check(name, True, tr("the plugin is installed"), advice)
    last = files.modified(dispatch.last_run_path(name))
    if not last:
        yield Check(f"{name} hooks", False, tr("no hook has run since the install"), wiring.first_run_advice())
    elif missed := _missed_session(workspace, name, last):
        yield Check(
            f"{name} hooks", False, tr("no hook ran in its last session, {id}", id=missed), wiring.first_run_advice()
        )
    else:
        yield Check(f"{name} hooks", True, tr("last session start: {age}", age=age_of(last)))


def _missed_session(workspace: Workspace, name: str, last_hook: float) -> str:
    """The host's newest, if it came after the last hook and Cairn does not know it. So any plugin that fails shows."""
    host = workspace.host_named(name)
    newest = max(host.live_transcripts(), key=files.modified, default="")
    whose = host.introduction(newest) if files.modified(newest) > last_hook else None
    if not whose or whose.parent or Session(whose.session).is_known or not os.path.isdir(whose.folder):
        return ""
    there = project.of_session(whose.folder)
    was_off = withheld.of_transcript(there, newest).off or not config.Settings(there.settings)["enabled"]
    return "" if was_off or withheld.of_transcript(there, newest).erased else whose.session


def _outdated(versions: dict[str, str]) -> Iterator[Check]:
    """All hosts share the stores, and an older Cairn may refuse what a newer one wrote."""

    def numbers(version: str) -> list[int]:
        return list(map(int, re.findall(r"\d+", version)[:3]))

    newest = max([__version__, *versions.values()], key=numbers)
    for name, version in versions.items():
        if "." in version and numbers(version) < numbers(newest):
            detail = tr("it has Cairn {version}, but {newest} is in use too", version=version, newest=newest)
            yield Check(f"{name} version", False, detail, wirings()[name].how_to_update())


def _unknown_host() -> Iterator[Check]:
    path = paths.UNKNOWN_HOST()
    if last := files.modified(path):
        keys = files.read_bytes(path).decode(errors="replace")
        detail = tr(
            "an unknown host called a hook {age} and got no answer; it sent {keys}", age=age_of(last), keys=keys
        )
        fix = tr("Update Cairn, or remove the plugin from that host. Then delete {path}.", path=path)
        yield Check("unknown host", False, detail, fix)


def _predecessor() -> Iterator[Check]:
    for remnant in replacement.find():
        fix = tr("Run `cairn install`, which offers to replace it.") if remnant.remove else tr("Remove it by hand.")
        yield Check("Cairn 1.4", False, str(remnant), fix)


def _settings(workspace: Workspace) -> Check:
    if problems := workspace.settings.all_problems():
        return Check("settings", False, " ".join(problems), tr("Correct it with `cairn config`."))
    if not workspace.settings["enabled"]:
        fix = tr("Unset CAIRN_OFF, or run `cairn config unset enabled` (with --project, if it was set so).")
        return Check("settings", True, tr("hooks are switched off here"), fix)
    return Check("settings", True, paths.CONFIG())


def _stores(workspace: Workspace) -> Iterator[Check]:
    path = workspace.ledger.database.path
    ledger = _ledger(workspace)
    yield ledger
    if ledger.ok and workspace.ledger.has_legacy_tables() and legacy.SESSION not in _sources(workspace):
        fix = tr("In the project that it belongs to, run `cairn import {path}`.", path=shlex.quote(path))
        yield Check("old ledger", True, tr("{path} also holds a Cairn 1.4 ledger", path=path), fix)
    yield from _memory(workspace)
    history = workspace.stored_history.database.path
    yield _database("history", history)
    if earlier.is_due(workspace):
        yield Check("earlier sessions", True, tr("read at the next start here, or now by `cairn import`"))
    if nearly_full := retention.warning(workspace):
        yield Check("history size", True, history, nearly_full)
    for damaged in aside.beside(path)[:3]:
        fix = tr("If this project lacks entries, run `cairn import {path}`. Else delete it.", path=shlex.quote(damaged))
        yield Check("set aside", True, damaged, fix)
    for damaged in files.starting_with(history + ".corrupt-")[:1]:
        yield Check("set aside", False, damaged, tr("Run `cairn import` to read the sessions again, then delete it."))
    if waiting := pending.waiting(workspace.project.id):
        yield Check("waiting briefs", False, waiting[0], tr("Run `cairn log`, which stores them."))


def _sources(workspace: Workspace) -> set[str]:
    return {session.partition(":")[0] for session in workspace.ledger.sessions()}


def _ledger(workspace: Workspace) -> Check:
    """Compares the ledger with its second copy, which also finds damage that left the files' times as they were."""
    database = workspace.ledger.database
    if os.path.exists(database.path + seal.COPY):
        try:
            workspace.ledger.verify()
        except errors.CairnError as error:
            return Check("ledger", False, str(error), tr("Remove the cause, then run `cairn doctor` again."))
    fix = tr("Run `cairn log`, which saves what is readable and sets the file aside.")
    return _database("ledger", database.path, fix)


def _formats(workspace: Workspace) -> Iterator[Check]:
    """A host that changes its transcripts breaks nothing visibly: Cairn just stops finding things."""
    if not _database("history", workspace.stored_history.database.path).ok:
        return
    history_sync.catch_up(workspace)
    latest = {}
    for transcript in reversed(workspace.stored_history.transcripts(limit=200)):
        if transcript.progress.acting_calls >= _MANY_CALLS and not transcript.parent:
            latest[transcript.host] = transcript
    for host, transcript in latest.items():
        if transcript.progress.actions * _MANY_CALLS < transcript.progress.acting_calls:
            detail = tr(
                "session {id} has {calls} tool calls, but {n} commands or edits were found in it",
                id=transcript.session,
                calls=transcript.progress.acting_calls,
                n=transcript.progress.actions,
            )
            fix = tr("The host has probably changed its transcript format. Update Cairn.")
            yield Check(f"{host} transcripts", False, detail, fix)


def _memory(workspace: Workspace) -> Iterator[Check]:
    try:
        if store := workspace.memory:
            count = store.read(lambda index: index.state["count"])
            damage = workspace.memory_damage()
            fix = tr("Correct or delete that line.") if damage else ""
            yield Check("memory", not damage, damage[0] if damage else f"{store.folder}, {count}", fix)
    except (errors.CairnError, OSError) as error:
        yield Check("memory", False, str(error), tr("Correct it, then run `cairn rebuild`."))


def _database(name: str, path: str, if_damaged: str = "") -> Check:
    existing = path
    while not os.path.exists(existing):
        existing = os.path.dirname(existing)
    if not os.access(existing, os.W_OK) or (existing != path and not os.path.isdir(existing)):
        return Check(name, False, tr("{path} cannot be written", path=path), tr("Correct its permissions."))
    if existing != path:
        return Check(name, True, tr("{path} (not created yet)", path=path))
    damage = database_checks.damage_in(path)
    if not damage:
        return Check(name, True, f"{path}, {files.size_of(path) / 1e6:.1f} MB")
    fix = if_damaged or tr("Move it away; Cairn starts a new one.")
    if "locked" in damage:
        fix = tr("End the process that holds it.")
    return Check(name, False, f"{path}: {damage}", fix)


def _moved(workspace: Workspace) -> Iterator[Check]:
    """A deleted project looks just like a moved one, so this is advice."""
    name = os.path.basename(workspace.project.main_worktree)
    gone = missing.projects()
    for old in sorted(gone, key=lambda old: os.path.basename(old.worktree) != name)[:3]:
        fix = tr("If it moved here, run `cairn doctor --relink {path}`.", path=shlex.quote(old.worktree))
        yield Check("moved project", True, tr("{path} is gone, but Cairn has its data", path=old.worktree), fix)


def _sync(workspace: Workspace) -> Iterator[Check]:
    """As of the last exchange, since the folder may hang."""
    if not (folder := workspace.settings["sync_folder"]):
        return
    status = syncing.status()
    if status.get("problem") or not status.get("time"):
        yield Check(
            "sync", False, status.get("problem") or tr("nothing has been exchanged yet"), tr("Run `cairn sync`.")
        )
        return
    yield Check("sync", True, f"{folder}, {age_of(status['time'])}")
    for home in status["homes"]:
        name = f"{clip(str(home.get('name')), 60)} ({clip(str(home['home']), 8)})"
        yield Check("sync home", True, tr("{name} last synced {age}", name=name, age=age_of(home["time"])))


def _network_home(mounts: str = "/proc/mounts") -> Iterator[Check]:
    """On Linux, and for a share on Windows."""
    home = os.path.realpath(paths.home())
    rows = [row.split() for row in files.read_bytes(mounts).decode(errors="replace").splitlines()]
    kinds = {row[1].replace("\\040", " "): row[2] for row in rows if len(row) > 2}
    nearest = max((place for place in kinds if files.is_within(home, place)), key=len, default="")
    if home.startswith("\\\\") or kinds.get(nearest, "").removeprefix("fuse.").startswith(_ON_A_NETWORK):
        fix = tr("Its locks may not hold there. Give each machine a local CAIRN_HOME, and set sync_folder.")
        yield Check("home", True, tr("{path} is on a network file system", path=home), fix)


def _error_log() -> Check:
    today = clock.iso(time.time() - clock.DAY)
    recent = [row for row in files.read_bytes(errors.log_path()).decode(errors="replace").splitlines() if row > today]
    if not recent:
        return Check("error log", True, tr("nothing in the last day"))
    detail = tr("{n} in the last day; the last: {line}", n=len(recent), line=recent[-1])
    return Check("error log", False, detail, tr("Remove the cause, then delete {path}.", path=errors.log_path()))
