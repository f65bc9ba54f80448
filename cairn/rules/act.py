"""What a tool call is about to do, and which part of a guard that breaks."""

from __future__ import annotations

import os

from cairn.project import Project, of_session
from cairn.session.host import Call
from cairn.shell import invocations, parser, patterns, programs
from cairn.support import files
from cairn.support.records import record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.rules.globs import Glob

_QUOTING = frozenset("'\"\\")
_MAX_EXPANDED = 2000  # files that one wildcard stands for


@record
class _Target:
    path: str
    names: list[str]  # from the project's root
    is_removed: bool  # with all that it holds


class Act:
    def __init__(self, project: Project, call: Call) -> None:
        self._project = project
        self._call = call
        self._invocations = invocations.in_script(call.command, call.command_folder or call.folder)
        self._found_targets: list[_Target] | None = None

    def breaks(self, commands: list[str], paths: list[str]) -> str:
        """The first of a guard's commands or paths that the call breaks, or nothing."""
        return next(filter(self._runs, commands), "") or self._changes(paths)

    def _runs(self, command: str) -> bool:
        pattern = words_of(command)
        return any(patterns.fits(pattern, invocation.words) for invocation in self._invocations)

    def _changes(self, paths: list[str]) -> str:
        if not paths or not self._targets():
            return ""
        from cairn.rules.globs import Glob

        globs = [Glob(path) for path in paths]
        for target in self._targets():
            fitting = [glob for glob in globs if _reaches(glob, target)]
            if fitting and not fitting[-1].is_exception:
                return fitting[-1].text
        return ""

    def _targets(self) -> list[_Target]:
        if self._found_targets is None:
            found = [self._in_project(os.path.join(self._call.folder, path), False) for path in self._call.edited]
            for invocation in self._invocations:
                removed = invocation.removed()
                for written in invocation.written() + removed:
                    found += [self._in_project(path, written in removed) for path in _expanded(written)]
            self._found_targets = [target for targets in found for target in targets]
        return self._found_targets

    def _in_project(self, path: str, is_removed: bool) -> list[_Target]:
        """As it is spelled and where its links lead, in any worktree of the project."""
        found = []
        for spelling in dict.fromkeys([os.path.normpath(path), os.path.realpath(path)]):
            if root := self._root_of(spelling):
                names = [name for name in spelling[len(root) :].split(os.sep) if name]
                found.append(_Target(spelling, names, is_removed))
        return found

    def _root_of(self, path: str) -> str:
        own = self._project.worktree
        checkout = files.nearest_with(".git", os.path.dirname(path))
        if checkout not in ("", own) and of_session(checkout).key == self._project.key:
            return checkout
        return own if files.is_within(path, own) else ""


def words_of(command: str) -> list[str]:
    """A guard's command as a pattern."""
    words = command.split()
    if not _QUOTING.isdisjoint(command):  # parsing every guard at every call would be slow
        words = [word for simple in parser.parse(command) for word in simple.words]
    return [*map(programs.name_of, words[:1]), *words[1:]]


def _reaches(glob: Glob, target: _Target) -> bool:
    if glob.covers(target.names, is_folder=not os.path.isfile(target.path)):
        return True
    inside = glob.below(target.names) if target.is_removed and not glob.is_exception else ""
    return bool(inside) and any(map(os.path.lexists, _expanded(os.path.join(target.path, inside))))


def _expanded(path: str) -> list[str]:
    if not any(sign in path for sign in "*?[") or os.path.lexists(path):
        return [path]
    from glob import iglob
    from itertools import islice

    return list(islice(iglob(path), _MAX_EXPANDED)) or [path]
