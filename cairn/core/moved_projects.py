"""Moves data between projects: all of it when two are one, and a clone's own when it leaves the others.

The data is copied, then the clone is pointed at the copy, and only then is the original removed. So at every moment
a hook finds its guards, and a move that was interrupted can be made again.
"""

from __future__ import annotations

import os
import time
from contextlib import closing
from functools import cache
from typing import Any

from cairn.base import errors, paths, project
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import files, journal, jsondata
from cairn.base.project import clone, conversion, missing, records
from cairn.core.session import recent, state
from cairn.core.session.host import Host
from cairn.core.session.workspace import COMMAND_PATIENCE, Workspace
from cairn.stores.ledger import fold, transfer
from cairn.stores.ledger.entry import Scope

_HOOKS_FINISH = 1.0  # seconds for a hook that looked up its project just before the change


def relink(workspace: Workspace, old_folder: str) -> None:
    """What was stored at the new place in the meantime joins the old data."""
    wanted = os.path.realpath(old_folder)
    here = workspace.project
    old = next((known for known in missing.projects() if known.worktree == wanted and known.id != here.id), None)
    if old is None and wanted != here.folder and here.includes(wanted):
        return  # Cairn has followed the move by itself
    if old is None:
        raise CairnError(tr("No project has moved from {path}. `cairn doctor` lists those that are gone.", path=wanted))
    here.register()
    workspace.close()
    with _lock():
        for link in records.clones():  # whatever is created at the old path later is another project
            if records.current_id(link["id"]) == old.id:
                records.store_link(records.CLONE, link["mark"], {**link, "key": ""})
        if conversion.record_of(old.key):
            conversion.retire(conversion.path_of(old.key), os.urandom(8).hex())
        files.write(paths.MOVES_DUE(), "started")
        _Move(here.id, old.id).make()
    make_due_moves()
    project.of_command(here.folder).register()


def in_background() -> None:
    make_due_moves(_HOOKS_FINISH)


def make_due_moves(pause: float = 0.0) -> None:
    with _lock():
        if interrupted := records.link(records.MOVE, ""):
            _Move(**interrupted).make(pause)
        for link in records.clones():
            if checkout := clone.repository_around(link):
                _join_repository(link, project.Project(*checkout), pause)
            elif link["git"] and clone.is_still_there(link):
                found = clone.Clone(link["key"], link["key"])
                only = found.mark if found.leaves_others else ""
                if found.destination:
                    _Move(found.id, found.destination, only, found.source).make(pause)
        files.remove(paths.MOVES_DUE())


def _lock() -> files.Lock:
    return files.Lock(paths.MOVES_LOCK(), COMMAND_PATIENCE)


def _join_repository(folder: dict[str, Any], repository: project.Project, pause: float) -> None:
    """For a folder that was a project of its own before `git init`."""
    assert repository.clone
    repository.register()
    if (own := records.current_id(folder["id"])) != repository.id:
        _Move(own, repository.id).make(pause)
    records.store_link(records.CLONE, folder["mark"], {**folder, "key": "", "became": repository.clone.mark})


class _Move:
    """With a `mark`, only what was recorded in that clone moves, and `name` is its new source's."""

    def __init__(self, source: str, target: str, mark: str = "", name: str = "") -> None:
        self._plan = {"source": source, "target": target, "mark": mark, "name": name}
        self._mark = mark
        self._source, self._target = (
            Workspace(project.Project("", "", known_id=each), Host(), "", lambda _: Host()) for each in (source, target)
        )
        self._clone_at = cache(lambda *where: project.owner_of(*where)[1])

    def make(self, pause: float = 0.0) -> None:
        records.store_link(records.MOVE, "", self._plan)
        with closing(self._source), closing(self._target):
            self._copy()
            self._point_at_target()
            state.wake_all()
            time.sleep(pause)
            self._copy()  # what hooks have stored meanwhile
            if self._mark:
                self._remove_clones_part()
                self._tell_of_parted_rules()
            else:
                self._remove_all()
        files.remove(records.link_path(records.MOVE, ""))

    def _moves(self, worktree: str, moment: float) -> bool:
        return not self._mark or (files.is_absolute(worktree) and self._clone_at(worktree, moment) == self._mark)

    def _rows(self) -> tuple[list[fold.Row], list[fold.Row]]:
        """Those that move and those that stay. A mark on an entry goes where the entry goes."""
        rows = [row for _, row in transfer.rows(self._source.ledger)]
        entries = {row.id for row in rows if not row.target and self._moves(row.origin.worktree, row.origin.ts)}
        moving = [row for row in rows if not self._mark or (row.target or row.id) in entries]
        return moving, [row for row in rows if self._mark and (row.target or row.id) not in entries]

    def _copy(self) -> None:
        source, target = self._source, self._target
        for place in (
            paths.WITHHELD,
            paths.ERASED_LINES,
            paths.WITHHELD_RECORDS,
            *(() if self._mark else (paths.OPENING,)),
        ):
            for path in place.existing(project=source.project.id):
                _add_file(path, self._in_target(place, path))
        self._pass_on_sync_names()
        moving, staying = self._rows()
        for place in (paths.TASKS, paths.TALLIES):
            lines = _without_rules(journal.read(place(project=source.project.id)), staying)
            known = set(map(jsondata.dumps, journal.read(path := place(project=target.project.id))))
            journal.append(path, [line for line in lines if jsondata.dumps(line) not in known])
        if moving:
            transfer.merge(target.ledger, moving)
        if source.has_history:
            chosen = {
                each.id for each in source.stored_history.transcripts() if self._moves(each.worktree, each.active)
            }
            target.stored_history.absorb(source.stored_history, chosen)
        for path in paths.PENDING_BRIEF.existing(project=source.project.id):
            if self._moves(jsondata.text_at(files.read_object(path), "origin", "worktree"), files.modified(path)):
                files.make_parent(moved := self._in_target(paths.PENDING_BRIEF, path))
                os.replace(path, moved)

    def _pass_on_sync_names(self) -> None:
        """So that a later forgetting reaches what has travelled under them."""
        source, target = (paths.SYNCED_AT(project=each.project.id) for each in (self._source, self._target))
        ours, theirs = files.read_object(source), files.read_object(target)
        if names := jsondata.strings_in([ours.get("name"), ours.get("former")]):
            former = sorted({*names, *jsondata.strings_in(theirs.get("former"))})
            files.write(target, jsondata.dumps({**theirs, "former": former}))

    def _in_target(self, place: paths.Place, path: str) -> str:
        folder = os.path.dirname(place(project=self._target.project.id, name="", key=""))
        return os.path.join(folder, os.path.basename(path))

    def _point_at_target(self) -> None:
        """Where the settings differ, what was switched off stays off."""
        source, target = self._source.project, self._target.project
        with records.lock():
            off = {key: value for key, value in target.settings.items() if value is False}
            before = {**records.of_project(source.id), **records.of_project(target.id)}
            settings = {**target.settings, **source.settings, **off}
            records.update(target.id, settings=settings, key=before.get("key"), root=before.get("root"))
            if self._mark:
                link = {**records.link(records.CLONE, self._mark), "id": target.id, "source": self._plan["name"]}
                records.store_link(records.SOURCE, self._plan["name"], {"id": target.id})
                records.store_link(records.CLONE, self._mark, link)
            else:
                records.update(source.id, joined_to=target.id, key=None, root=None, remote=None)

    def _remove_all(self) -> None:
        source, target = self._source, self._target
        recent.move(source.project, target.project)
        transfer.move(source.ledger, target.ledger)
        source.close()
        for place in paths.PLACES:
            if place.is_per_project:
                files.remove(*place.with_leftovers(project=source.project.id))

    def _remove_clones_part(self) -> None:
        source = self._source
        moving = self._rows()[0]
        moved = {row.id for row in moving}
        if moved:
            tallies = paths.TALLIES(project=source.project.id)
            journal.rewrite(tallies, _without_rules(journal.read(tallies), moving))
            with source.ledger.deleting():
                transfer.replace(source.ledger, self._rows()[1])
        transcripts = source.stored_history.transcripts()
        for session in {each.session for each in transcripts if self._moves(each.worktree, each.active)}:
            source.stored_history.erase(session, moved)
        leaving = [seen for seen in recent.of_project(source.project) if self._moves(seen.worktree, seen.seen)]
        recent.forget(source.project, {seen.id for seen in leaving})
        for place in paths.DISPOSABLE:
            if place.is_per_project:
                files.remove(*place.with_leftovers(project=source.project.id))

    def _tell_of_parted_rules(self) -> None:
        """Until now each side had the other's too."""
        stayed, left = (
            sum(rule.scope == Scope.PROJECT for rule in each.ledger.rules()) for each in (self._source, self._target)
        )
        if stayed or left:
            notice = tr(
                "The clone at {path} has another remote now, and shares no rules with the clones of its old one. "
                "Rules that only it has: {left}; only they: {stayed}. `cairn rule list` shows those of each.",
                path=os.path.dirname(jsondata.text_at(records.link(records.CLONE, self._mark), "key")),
                left=left,
                stayed=stayed,
            )
            errors.keep_notice(paths.ledger(), notice)


def _without_rules(lines: list[dict[str, Any]], rows: list[fold.Row]) -> list[dict[str, Any]]:
    ids = {row.id for row in rows}
    return [line for line in lines if line.get("rule") not in ids]


def _add_file(path: str, target: str) -> None:
    """Where both projects have marks for one transcript, whatever either withholds stays withheld."""
    if not os.path.exists(path):
        return
    text = files.read_exact(path)
    if os.path.exists(target) and (other := files.read_exact(target)) != text:
        if path.endswith(".lines"):
            text = " ".join({*text.split(), *other.split()})
        else:
            text = jsondata.dumps(_further(files.read_object(path), files.read_object(target)))
    files.write(target, text, durable=True)


def _further(ours: Any, theirs: Any) -> Any:
    """Of two marks the one that withholds more, and of two sets of marks each such one."""
    if isinstance(ours, list) and isinstance(theirs, list):
        return sorted({*ours, *theirs})
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        return max(ours, theirs) if isinstance(ours, int) and isinstance(theirs, int) else ours
    if {"offset", "open"} & {*ours, *theirs}:
        return max(ours, theirs, key=lambda mark: (bool(mark.get("open")), mark.get("offset", 0)))
    return {**theirs, **ours, **{key: _further(ours[key], theirs[key]) for key in ours.keys() & theirs.keys()}}
