"""Every program that a script starts, also through `sh -c`, `eval` and `find -exec`, and the files that it writes."""

from __future__ import annotations

import os

from cairn.shell import braces, parser, programs
from cairn.shell.parser import Simple
from cairn.shell.programs import operands
from cairn.support import files
from cairn.support.records import record

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash")
_WRITING_REDIRECTIONS = (">", ">>", ">|", "&>", "&>>", "<>", ">&")
_CHANGING_ALL = ("rmdir", "unlink", "tee", "touch", "truncate", "shred")
_CHANGING_LAST = ("cp", "mv", "install", "ln", "rsync")
_RUNNERS: dict[str, tuple[str, ...]] = {  # each with the subcommands after which the command follows
    **dict.fromkeys(("npx", "bunx", "pnpx", "uvx"), ()),
    **dict.fromkeys(("uv", "poetry", "pipenv", "pipx", "pdm"), ("run",)),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bundle"), ("exec", "dlx")),
}
_TOP_LEVEL = "$(git rev-parse --show-toplevel)"
_MAX_NESTING = 5


@record
class Invocation:
    words: list[str]  # the program's name and its arguments; none for a bare redirection
    folder: str
    redirected_to: list[str]

    def written(self) -> list[str]:
        """The paths that it plainly creates or changes. They may hold wildcards."""
        changed = _changed_by(self._as_file_command(), self.folder)
        return self._paths(self.redirected_to + changed)

    def removed(self) -> list[str]:
        """The paths that it deletes or moves away, with all that they hold."""
        words = self._as_file_command()
        names = []
        if words[:1] == ["rm"]:
            names = operands(words)
        elif words[:1] == ["mv"]:
            names = _sources_and_target(words)[0]
        return self._paths(names)

    def _paths(self, names: list[str]) -> list[str]:
        return [_resolved(self.folder, each) for name in names for each in braces.expanded(name) if each]

    def _as_file_command(self) -> list[str]:
        """`git rm` and `git mv` do to files what `rm` and `mv` do."""
        subcommand = programs.git_subcommand(self.words)
        if subcommand in ("rm", "mv") and "--cached" not in self.words:
            return self.words[self.words.index(subcommand) :]
        return self.words


def in_script(script: str, folder: str, nesting: int = 0) -> list[Invocation]:
    found = []
    folders = _Folders(folder)
    for simple in parser.parse(script):
        here = folders.current(simple)
        *wrappers, words = programs.layers(simple.words)
        folders.follow(simple, words)
        targets = [each.target for each in simple.redirections if _writes(each.operator, each.target)]
        found.append(Invocation(words, here, targets))
        if words[:2] == ["git", "-C"] and words[3:]:
            found[-1:] = [Invocation([], here, targets), Invocation(words, _resolved(here, words[2]), [])]
        found += [Invocation(other, here, []) for other in wrappers + _started_by(words)]
        if nesting < _MAX_NESTING and (inner := _inner_script(words)):
            found += in_script(inner, here, nesting + 1)
    return found


class _Folders:
    """Follows `cd`, `pushd` and `popd`, each of which lasts to the end of its subshell."""

    def __init__(self, first: str) -> None:
        self._stacks: dict[tuple[int, ...], list[str]] = {(): [first]}  # the current folder is the last
        self._previous = first

    def current(self, simple: Simple) -> str:
        return self._stack_of(simple)[-1]

    def follow(self, simple: Simple, words: list[str]) -> None:
        if not words or words[0] not in ("cd", "pushd", "popd"):
            return
        *pushed, here = self._stack_of(simple)
        named = words[-1] if len(words) > 1 else "~"
        there = self._previous if named == "-" else _resolved(here, named)
        stacks = {"cd": [*pushed, there], "pushd": [*pushed[-_MAX_NESTING:], here, there], "popd": pushed or [here]}
        self._stacks[simple.subshell] = stacks[words[0]]
        self._previous = here

    def _stack_of(self, simple: Simple) -> list[str]:
        subshell = simple.subshell
        while subshell not in self._stacks:
            subshell = subshell[:-1]
        return self._stacks[subshell]


def _writes(operator: str, target: str) -> bool:
    is_descriptor = operator == ">&" and (target.isdigit() or target == "-")
    return operator in _WRITING_REDIRECTIONS and not is_descriptor


def _inner_script(words: list[str]) -> str:
    if words[:1] == ["eval"]:
        return " ".join(words[1:])
    if words and words[0] in _SHELLS:
        for place, word in enumerate(words):
            if _is_short_option(word, "c"):
                return next(iter(operands(words[place:])), "")
    return ""


def _started_by(words: list[str]) -> list[list[str]]:
    """The commands of `find -exec`, what a runner such as `npx` runs, and the script's file that a shell is given."""
    if words and words[0].startswith("python") and words[1:2] == ["-m"]:
        return [words[2:]]
    if words and words[0] in _RUNNERS:
        return _run_by(words)
    if words[:1] == ["find"]:
        starts = [place + 1 for place, word in enumerate(words) if word in ("-exec", "-execdir")]
        return [programs.unwrapped(_up_to_its_end(words[start:])) for start in starts[:_MAX_NESTING]]
    if words and words[0] in _SHELLS and not any(_is_short_option(word, "cn") for word in words):
        return [programs.unwrapped(operands(words))]
    return []


def _run_by(words: list[str]) -> list[list[str]]:
    subcommands = _RUNNERS[words[0]]
    given = operands(words)
    if subcommands:
        given = given[1:] if given and given[0] in subcommands else []
    return [programs.unwrapped(words[words.index(given[0], 1) :])] if given else []


def _up_to_its_end(words: list[str]) -> list[str]:
    return words[: next((place for place, word in enumerate(words) if word in (";", "+")), len(words))]


def _is_short_option(word: str, letters: str) -> bool:
    """Whether it is a cluster such as `-lc` or `-pi.bak` that has one of the letters."""
    cluster = word[1:].partition(".")[0]
    return (
        word.startswith("-")
        and cluster.isalnum()
        and cluster[0] not in "MI"
        and any(each in cluster for each in letters)
    )


def _changed_by(words: list[str], folder: str) -> list[str]:
    program = words[0] if words else ""
    if program in ("sed", "gsed", "perl"):
        return _edited_in_place(words)
    if program in _CHANGING_ALL:
        return operands(words)
    if program in _CHANGING_LAST:
        return _destinations(words, folder)
    if program == "find" and "-delete" in words:  # what it finds is not known, only where it looks
        return words[1 : next(place for place, word in enumerate(words) if word.startswith(("-", "(", "!")))]
    if program == "dd":
        return [word.removeprefix("of=") for word in words if word.startswith("of=")]
    return []


def _destinations(words: list[str], folder: str) -> list[str]:
    sources, target = _sources_and_target(words)
    if target.endswith("/") or os.path.isdir(_resolved(folder, target)):
        return [os.path.join(target, os.path.basename(source.rstrip("/"))) for source in sources]
    return [target] if sources else []


def _sources_and_target(words: list[str]) -> tuple[list[str], str]:
    names = operands(words)
    for word, following in zip(words, [*words[1:], ""]):
        if word.startswith("--target-directory="):
            return names, word.partition("=")[2] + "/"
        if word == "-t" and words[0] != "rsync":
            return [name for name in names if name != following], following + "/"
    return names[:-1], "".join(names[-1:])


def _edited_in_place(words: list[str]) -> list[str]:
    if not any(word.startswith("--in-place") or _is_short_option(word, "i") for word in words):
        return []
    scripts = [value for option, value in zip(words, words[1:]) if option in ("-e", "-f", "-pe", "--expression")]
    names = [word for word in operands(words) if word and word not in scripts]
    return names if scripts else names[1:]


def _resolved(folder: str, path: str) -> str:
    if path.startswith(_TOP_LEVEL):
        path = (files.nearest_with(".git", folder) or folder) + path[len(_TOP_LEVEL) :]
    for name, value in (("$PWD", folder), ("${PWD}", folder), ("$(pwd)", folder), ("$HOME", "~"), ("${HOME}", "~")):
        if path.startswith(name):
            path = value + path[len(name) :]
    if path.startswith(("$", "`")):
        return os.sep + path  # where that leads is not known, so it is in no project
    return os.path.normpath(os.path.join(folder, os.path.expanduser(path)))
