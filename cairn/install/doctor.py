"""Checks an installation, and gives the fix for each failure."""

from __future__ import annotations

import os
import platform
import shlex
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass

from cairn import config, errors, paths, project
from cairn.capture import pending
from cairn.hosts.wiring import Wiring, wirings
from cairn.i18n import age_of, tr
from cairn.install.predecessor import replacement
from cairn.ledger import legacy, seal
from cairn.ledger.backup import aside
from cairn.lifecycle import dispatch
from cairn.manage import moved_projects
from cairn.session import history_sync
from cairn.session.workspace import Workspace
from cairn.support import clock, files
from cairn.system import database_checks, packages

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
    for name, wiring in present.items():
        checks += _host(name, wiring)
    if not present:
        checks.append(Check("hosts", False, tr("none on PATH"), tr("Install a host, then run `cairn install`.")))
    checks += _unknown_host()
    checks += _predecessor()
    return [*checks, _settings(workspace), *_stores(workspace), *_formats(workspace), *_moved(workspace), _error_log()]


def _fts5() -> Check:
    if not database_checks.has_fts5():
        return Check("fts5", True, tr("missing, so search is slower"), tr("Use a Python whose SQLite has FTS5."))
    return Check("fts5", True, f"SQLite {database_checks.VERSION}")


def _packages() -> Check:
    if missing := packages.missing():
        return Check("packages", False, tr("missing: {names}", names=", ".join(missing)), tr("Run `cairn install`."))
    return Check("packages", True, packages.names())


def _host(name: str, wiring: Wiring) -> Iterator[Check]:
    try:
        wired, advice = wiring.is_wired(), wiring.advice()
    except errors.CairnError as error:
        yield Check(name, False, str(error), tr("Correct the host's settings, then run `cairn install`."))
        return
    if not wired:
        yield Check(name, False, tr("the plugin is not installed or not enabled"), tr("Run `cairn install`."))
        return
    yield Check(name, True, tr("the plugin is installed"), advice)
    if last := files.modified(dispatch.last_run_path(name)):
        yield Check(f"{name} hooks", True, tr("last session start: {age}", age=age_of(last)))
    else:
        yield Check(f"{name} hooks", False, tr("no hook has run since the install"), wiring.first_run_advice())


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
    values = {key: workspace.settings[key] for key in config.SETTINGS}
    if problems := workspace.settings.problems:
        return Check("settings", False, " ".join(dict.fromkeys(problems)), tr("Correct it with `cairn config`."))
    if not values["enabled"]:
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
    gone: list[project.Project] = moved_projects.orphans()
    for old in sorted(gone, key=lambda old: os.path.basename(old.worktree) != name)[:3]:
        fix = tr("If it moved here, run `cairn doctor --relink {path}`.", path=shlex.quote(old.worktree))
        yield Check("moved project", True, tr("{path} is gone, but Cairn has its data", path=old.worktree), fix)


def _error_log() -> Check:
    today = clock.iso(time.time() - clock.DAY)
    recent = [row for row in files.read_bytes(errors.log_path()).decode(errors="replace").splitlines() if row > today]
    if not recent:
        return Check("error log", True, tr("nothing in the last day"))
    detail = tr("{n} in the last day; the last: {line}", n=len(recent), line=recent[-1])
    return Check("error log", False, detail, tr("Remove the cause, then delete {path}.", path=errors.log_path()))
