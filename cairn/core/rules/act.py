"""What a tool call is about to do, and which part of a guard that matches."""

from __future__ import annotations

import os

from cairn.base.plumbing import files
from cairn.base.plumbing.records import record
from cairn.base.project import Project, of_session
from cairn.base.shell import invocations, launchers, parser, patterns, programs
from cairn.core.session.host import Call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cairn.base.shell.writes import Write
    from cairn.core.rules.globs import Glob
    from cairn.stores.ledger.rules.rule import Rule

_QUOTING = frozenset("'\"\\")
_BEFORE_A_TOOL = str.maketrans(dict.fromkeys("./:", "__"))
_NEW_BRANCH = ("-b", "-B", "-c", "-C", "--create", "--orphan")
_MAX_EXPANDED = 2000  # files that one wildcard stands for


@record
class _Target:
    path: str
    names: list[str]  # from the project's root
    write: Write
    _held: list[str] | None = None

    def holds(self, name: str) -> bool:
        """Whether something of that name lies below it. A name that ends in `/` is a folder's."""
        from cairn.base.shell import writes

        if self._held is None:
            self._held = list(writes.walk(self.path))
        named = (path for path in self._held if os.path.basename(path).lower() == name.rstrip("/").lower())
        return any(os.path.isdir(path) or not name.endswith("/") for path in named)


class Act:
    def __init__(self, project: Project, call: Call) -> None:
        self._project = project
        self._call = call
        self._invocations = invocations.in_script(call.command, call.command_folder or call.folder, call.shell)
        self._found_targets: list[_Target] | None = None
        self._ignores_case: bool | None = None

    def matches(self, rule: Rule) -> str:
        """The first of the rule's commands, paths or tools that the call matches, or nothing."""
        tools = (tool for tool in rule.tools if _names_tool(tool, self._call.tool))
        return self.breaks(rule.commands, rule.paths) or next(tools, "")

    def breaks(self, commands: list[str], paths: list[str]) -> str:
        return next(filter(self.runs, commands), "") or self._changes(paths)

    def changes_files(self) -> bool:
        """Whether it plainly changes any of the project's own."""
        from cairn.base.shell.writes import TOOLS_FOLDERS, changes_unnamed

        if any(changes_unnamed(each.words) and self._root_of(each.folder) for each in self._invocations):
            return True
        return any(set(target.names).isdisjoint(TOOLS_FOLDERS) for target in self._targets())

    def opens_shell(self) -> bool:
        """Whether it starts a shell that waits for commands to be typed."""
        return any(
            each.words and not each.is_fed and launchers.is_reading_shell(each.words) for each in self._invocations
        )

    def runs(self, command: str) -> bool:
        pattern = words_of(command)
        if pattern[:2] == ["git", "push"] and programs.operands(pattern)[1:]:
            return any(patterns.fits(pattern, words, branch) for words, branch in self._pushes())
        return any(patterns.fits(pattern, invocation.words) for invocation in self._invocations)

    def _pushes(self) -> Iterator[tuple[list[str], str]]:
        """Each `git push` with the branch that is checked out by then."""
        switched: dict[str, str] = {}  # by checkout
        for each in self._invocations:
            if branch := _switched_to(each.words, each.folder):
                switched[_checkout_of(each.folder)] = branch
            elif programs.git_subcommand(each.words) == "push":
                yield each.words, switched.get(_checkout_of(each.folder)) or of_session(each.folder).branch

    def _changes(self, paths: list[str]) -> str:
        if not paths or not self._targets():
            return ""
        from cairn.core.rules.globs import Glob

        spelled = {self._folded(path): path for path in paths}
        globs = [Glob(self._folded(path)) for path in paths]
        for target in self._targets():
            fitting = [glob for glob in globs if _reaches(glob, target)]
            if fitting and not fitting[-1].is_exception:
                return spelled[fitting[-1].text]
        return ""

    def _folded(self, path: str) -> str:
        """In lower case, where the project's file system makes no difference."""
        if self._ignores_case is None:
            self._ignores_case = files.ignores_case(self._project.worktree)
        return path.lower() if self._ignores_case else path

    def _targets(self) -> list[_Target]:
        if self._found_targets is None:
            from cairn.base.shell import writes

            found = [
                writes.Write(os.path.join(self._call.folder, files.native(path)), is_file=True)
                for path in self._call.edited
            ]
            targets = [target for write in found for target in self._in_project(write.path, write)]
            for write in (write for invocation in self._invocations for write in writes.of(invocation)):
                targets += [target for path in _expanded(write.path) for target in self._in_project(path, write)]
            self._found_targets = targets
        return self._found_targets

    def _in_project(self, path: str, write: Write) -> list[_Target]:
        """As it is spelled and where its links lead, in any worktree of the project."""
        found = []
        for spelling in dict.fromkeys([os.path.normpath(path), os.path.realpath(path)]):
            if root := self._root_of(spelling):
                names = [name for name in self._folded(spelling[len(root) :]).split(os.sep) if name]
                found.append(_Target(spelling, names, write))
        return found

    def _root_of(self, path: str) -> str:
        own = self._project.worktree
        checkout = files.nearest_with(".git", os.path.dirname(path))
        if checkout not in ("", own) and of_session(checkout).id == self._project.id:
            return checkout
        return own if files.is_within(self._folded(path), self._folded(own)) else ""


def _checkout_of(folder: str) -> str:
    """A folder that the script has yet to make counts as one of its own."""
    return files.nearest_with(".git", folder) if os.path.isdir(folder) else folder


def _switched_to(words: list[str], folder: str) -> str:
    """The branch that a command checks out, `-` if that is not known, and nothing if it stays."""
    if programs.git_subcommand(words) not in ("checkout", "switch"):
        return "-" if words[:3] == ["gh", "pr", "checkout"] else ""
    subcommand, *names = programs.operands(words)
    arguments = words[words.index(subcommand) :]
    if made := [name for option, name in zip(arguments, arguments[1:]) if option in _NEW_BRANCH]:
        return made[-1]
    name = "".join(names[:1])
    is_about_files = (
        {"--", "-p", "--patch", "."} & set(words) or names[1:] or os.path.isfile(os.path.join(folder, name))
    )
    return "" if subcommand == "checkout" and is_about_files else name or "-"


def why_no_shell() -> str:
    """For the agent, when a call that opens a shell is stopped."""
    from cairn.base.i18n import tr

    reason = tr(
        "The user's rules guard some commands or paths, and what is typed into an interactive shell cannot be "
        "checked against them. Run each command directly, as a call of its own."
    )
    return tr("Cairn stopped this call, and none of it ran.") + "\n" + reason


def words_of(command: str) -> list[str]:
    """A guard's command as a pattern."""
    words = command.split()
    if not _QUOTING.isdisjoint(command):  # parsing every guard at every call would be slow
        words = [word for simple in parser.parse(command) for word in simple.words]
    if words and "-" in words[0][1:] and words[0][0].isupper():  # a cmdlet, whose letter case is free
        return [words[0].lower(), *words[1:]]
    return [*map(programs.name_of, words[:1]), *words[1:]]


def tool_of(pattern: str) -> tuple[str, str]:
    """A guard's tool as its server, if it names one, and its own name. Both are in lower case, with `_` for `-`."""
    plain = pattern.lower().replace("-", "_").removeprefix("mcp__")
    server, _, name = plain.translate(_BEFORE_A_TOOL).rpartition("__")
    return server, name


def _names_tool(pattern: str, called: str) -> bool:
    """Hosts spell one tool `mcp__tracker__create_issue`, `tracker-create_issue` or `tracker_create_issue`."""
    server, name = tool_of(pattern)
    plain = "_" + called.lower().replace("-", "_")
    if called.startswith("mcp__"):  # only here is it certain where the server's name ends
        theirs, own = tool_of(called)
        return name in (own, f"{theirs}_{own}") and f"_{theirs}".endswith(f"_{server}" if server else "")
    return plain.endswith(f"_{server}_{name}" if server else f"_{name}")


def _reaches(glob: Glob, target: _Target) -> bool:
    from cairn.base.shell import writes

    names = target.names
    for place, name in enumerate(names):
        if name in writes.TOOLS_FOLDERS and name not in glob.text.lstrip("!").split("/"):
            # `*.lock` is not about .git/index.lock, and nobody guards a cache
            return name != "__pycache__" and glob.covers(names[: place + 1], is_folder=True)
    if glob.covers(names, is_folder=not target.write.is_file and not os.path.isfile(target.path)):
        return True
    if not target.write.is_removed or glob.is_exception:
        return False
    if glob.is_bare_name:
        return target.holds(glob.text)
    inside = glob.below(names)
    return bool(inside) and any(map(os.path.lexists, _expanded(os.path.join(target.path, inside))))


def _expanded(path: str) -> list[str]:
    if not any(sign in path for sign in "*?[") or os.path.lexists(path):
        return [path]
    from glob import iglob
    from itertools import islice

    return list(islice(iglob(path), _MAX_EXPANDED)) or [path]
