"""`import`."""

from __future__ import annotations

import os
import sys
from argparse import Namespace

from cairn import hosts
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.process import streams
from cairn.core.session import earlier
from cairn.core.session.workspace import Workspace
from cairn.core.tasks.on_branch import BranchTasks
from cairn.stores.history.source import ENDINGS
from cairn.upkeep import ledger_files, transcript_import
from cairn.upkeep.transcript_import import Imported, Survey

_LISTED = 10  # of each kind of complaint


def run(options: Namespace) -> None:
    workspace = hosts.workspace()
    if options.personal:
        return _personal(workspace, options.paths)
    if options.paths:
        survey = _named(workspace, options.paths)
    else:
        survey = transcript_import.survey_hosts(workspace, hosts.every())
    transcript_import.admit_what_was_asked_for(workspace, survey, by_name=bool(options.paths))
    imported = Imported()
    if survey.sources or not options.paths:
        if not workspace.history:
            raise CairnError(tr("History is switched off. `cairn config set history true` switches it on."))
        workspace.project.register()
        imported = transcript_import.read_all(workspace.history, survey, _progress)
        BranchTasks(workspace).adopt_history()
        if not options.paths:
            earlier.note(workspace, is_done=True)
        read = {source.session for source in survey.sources if source.path not in survey.unreadable}
        streams.show(tr("Sessions read: {n}. New records: {added}.", n=len(read), added=imported.added))
    _say_what_was_skipped(survey, imported)
    if failed := [path for path in options.paths if os.path.abspath(path) in survey.unreadable]:
        raise CairnError(tr("{path} was not imported.", path=failed[0]))


def _personal(workspace: Workspace, paths: list[str]) -> None:
    if not paths or hosts.is_agents_shell():
        raise CairnError(
            tr("Name the export, and run this in your own terminal: an agent cannot import personal rules.")
        )
    for path in paths:
        streams.show(
            tr(
                "{path}: new rules, decisions and other items: {n}.",
                path=path,
                n=ledger_files.import_personal(workspace, path),
            )
        )


def _named(workspace: Workspace, paths: list[str]) -> Survey:
    """Imports the ledgers among them at once."""
    survey = Survey()
    for path in map(os.path.abspath, paths):
        for file in _files_in(path) if os.path.isdir(path) else [path]:
            entries = ledger_files.import_ledger(workspace, file)
            if entries is not None:
                streams.show(tr("{path}: new rules, decisions and other items: {n}.", path=file, n=entries))
            elif not transcript_import.add_named_file(workspace, file, hosts.every(), survey):
                if file == path:
                    raise CairnError(
                        tr("{path} is no transcript, rollout, ledger or export that Cairn can read.", path=path)
                    )
                survey.unreadable[file] = tr("it holds no session")
    return survey


def _files_in(folder: str) -> list[str]:
    found = [os.path.join(top, name) for top, _, names in os.walk(folder) for name in sorted(names)]
    return [path for path in found if path.endswith(ENDINGS) and os.path.isfile(path)]


def _say_what_was_skipped(survey: Survey, imported: Imported) -> None:
    _warn([tr("Skipped {path}: {reason}.", path=path, reason=reason) for path, reason in survey.unreadable.items()])
    _warn([tr("Skipped {n} malformed lines of {path}.", n=n, path=path) for path, n in imported.malformed.items()])
    gone = [
        tr(
            "Skipped {n} sessions that began in {folder}: the folder is gone, so their project is unknown. "
            "To read them into this one, name their files, such as {path}.",
            n=len(paths),
            folder=folder,
            path=paths[0],
        )
        for folder, paths in survey.gone_folders.items()
    ]
    _warn(gone)
    if survey.orphans:
        left_out = tr(
            "Left out {n} subagents' transcripts, such as {path}, because their sessions were not found. "
            "They hold none of your own words.",
            n=len(survey.orphans),
            path=survey.orphans[0],
        )
        streams.warn(left_out)


def _warn(complaints: list[str]) -> None:
    for complaint in complaints[:_LISTED]:
        streams.warn(complaint)
    if len(complaints) > _LISTED:
        streams.warn(tr("And {n} more like that.", n=len(complaints) - _LISTED))


def _progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        filled = 30 * done // max(total, 1)
        bar = f"\r[{'#' * filled:<30}] {done / 1e6:.0f}/{total / 1e6:.0f} MB"
        sys.stderr.write("\r\x1b[K" if done >= total else bar)
        sys.stderr.flush()
