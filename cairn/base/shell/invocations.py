"""Every program that a script starts, however deep, with the folder that it runs in and what it is fed."""

from __future__ import annotations

import os

from cairn.base.plumbing import files
from cairn.base.plumbing.records import record
from cairn.base.shell import POWERSHELL, launchers, parser, programs
from cairn.base.shell.parser import Simple

_WRITING_REDIRECTIONS = (">", ">>", ">|", "&>", "&>>", "<>", ">&")
_TOP_LEVEL = "$(git rev-parse --show-toplevel)"
_UNKNOWN_FOLDER = os.sep + "$elsewhere"
_MAX_NESTING = 5
_MAX_STARTED = 30  # programs that one simple command starts
_MAX_VALUES = 64  # words that one word with a variable stands for
_MAX_VALUE = 1000  # characters


@record
class Invocation:
    words: list[str]  # the program's name and its arguments; none for a bare redirection
    folder: str
    redirected_to: list[str]
    given: str = ""  # its standard input, where the script spells that out
    is_fed: bool = False  # whether its standard input is a pipe or a file
    lister: Invocation | None = None  # whose output `xargs` or `find -exec` adds to its arguments


def commands_in(script: str, shell: str) -> list[Simple]:
    if shell != POWERSHELL:
        return parser.parse(script)
    from cairn.base.shell import powershell

    return powershell.parse(script)


def in_script(script: str, folder: str, shell: str = "", nesting: int = 0) -> list[Invocation]:
    found = []
    folders = _Folders(folder)
    variables: dict[str, list[str]] = {}
    previous: Invocation | None = None
    for simple in commands_in(script, shell):
        here = folders.current(simple)
        variables.update(simple.loop or {})
        words = _named(_filled(simple.words, variables))
        if not words:
            for name, _, value in (assignment.partition("=") for assignment in simple.assignments):
                variables[name] = _filled([value], variables)
        folders.follow(simple, programs.unwrapped(words))
        if targets := [each.target for each in simple.redirections if _writes(each.operator, each.target)]:
            found.append(Invocation([], here, _filled(targets, variables)))
        piped = previous if simple.joined_by == "|" else None
        inputs = [each for each in simple.redirections if each.operator.startswith("<")]
        given = inputs[-1].text if inputs else _printed_by(piped)
        previous = Invocation(words, here, [], given, bool(inputs) or simple.joined_by == "|")
        started = _with_all_it_starts(previous, piped) if words else []
        if piped and simple.cmdlet and not programs.operands(words):  # it takes its files from the pipe
            previous.lister = piped
        found += started + ([Invocation(simple.cmdlet, here, [])] if simple.cmdlet else [])
        if nesting < _MAX_NESTING:
            inner = [(*launchers.script_of(each.words, each.given, shell), each.folder) for each in started]
            inner += [(text, "", here) for each in inputs if each.expands for text in parser.substitutions(each.text)]
            found += [each for text, its, there in inner if text for each in in_script(text, there, its, nesting + 1)]
    return found


def resolved(folder: str, path: str) -> str:
    if path.startswith(_TOP_LEVEL):
        path = (files.nearest_with(".git", folder) or folder) + path[len(_TOP_LEVEL) :]
    for name, value in (("$PWD", folder), ("${PWD}", folder), ("$(pwd)", folder), ("$HOME", "~"), ("${HOME}", "~")):
        if path.startswith(name):
            path = value + path[len(name) :]
    if path.startswith(("$", "`")):
        return os.sep + path  # where that leads is not known, so it is in no project
    return os.path.normpath(os.path.join(folder, os.path.expanduser(files.native(path))))


def _with_all_it_starts(first: Invocation, piped: Invocation | None) -> list[Invocation]:
    found = [first]
    for outer in found:  # which grows meanwhile
        if outer.words[:2] == ["git", "-C"] and outer.words[3:]:
            outer.folder = resolved(outer.folder, outer.words[2])
        folder = _UNKNOWN_FOLDER if launchers.runs_elsewhere(outer.words) else outer.folder
        lister = {"xargs": piped, "find": outer}.get(outer.words[0], outer.lister)
        for words in launchers.started_by(outer.words):
            if words and len(found) < _MAX_STARTED:
                found.append(Invocation(_named(words), folder, [], outer.given, outer.is_fed, lister))
    return found


def _named(words: list[str]) -> list[str]:
    return [*map(programs.name_of, words[:1]), *words[1:]]


def _printed_by(invocation: Invocation | None) -> str:
    if invocation and invocation.words[:1] in (["echo"], ["printf"]):
        return " ".join(programs.operands(invocation.words)).replace("\\n", "\n")
    return invocation.given if invocation and invocation.words == ["cat"] else ""


def _filled(words: list[str], variables: dict[str, list[str]]) -> list[str]:
    """With each word's first variable replaced by its values, if the script itself has set it."""
    found = []
    for word in words:
        before, _, rest = word.partition("$")
        if rest.startswith("{"):
            name, _, after = rest[1:].partition("}")
        else:
            end = next((place for place, sign in enumerate(rest) if not sign.isalnum() and sign != "_"), len(rest))
            name, after = rest[:end], rest[end:]
        values = [value for value in variables.get(name, [])[:_MAX_VALUES] if len(value) < _MAX_VALUE]
        found += [before + value + after for value in values] or [word]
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
        there = self._previous if named == "-" else resolved(here, named)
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
