"""Splits the commands that a session ran into steps, and tells what each step is for."""

from __future__ import annotations

import os

from cairn.base.plumbing import files
from cairn.base.plumbing.records import record
from cairn.base.shell import invocations, programs
from cairn.base.shell.parser import Simple
from cairn.stores.history.event import Command

MAX_CHARACTERS = 200  # a longer step was written for the moment


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LOOKING = word_set(
    """ls cat head tail grep egrep rg find fd wc echo printf sed awk nl pwd sleep wait true false : test [ read set
    which type command file stat du df tree sort uniq cut tr tee diff cmp comm jq yq xxd od less date ps pgrep lsof
    basename dirname realpath readlink printenv whoami uname exit unset local popd cairn
    md5 md5sum shasum sha1sum sha256sum cksum"""
)
# Not part of how a project is built, tested or run: these move files about, end processes or reach other machines.
_CHORES = word_set(
    """git gh glab rm rmdir mv cp mkdir mktemp touch chmod chown ln tar unzip rsync scp ssh curl wget kill pkill
    killall dd shred truncate mkfs open perl eval psql mysql sqlite3 redis-cli"""
)
_DESTRUCTIVE = word_set(
    """rm rmi remove delete del drop dropdb destroy purge prune wipe erase clean clobber reset revert rollback restore
    uninstall down kill stop flush truncate force overwrite fresh rewind push publish deploy release apply merge"""
)
_SHOWING = word_set(
    "status show list ls log logs view get describe capture search info"
)  # the words after these are names
_PURPOSES = {
    "test": word_set("test tests pytest unittest jest vitest rspec phpunit ctest tox nox nextest spec e2e ci verify"),
    "lint": word_set("lint check vet clippy typecheck tsc mypy pyright ruff eslint flake8 pylint shellcheck analyze"),
    "format": word_set("fmt format gofmt prettier black rustfmt"),
    "build": word_set("build compile make cmake ninja gradle gradlew mvn"),
}
_SETTING_UP = ("export", "source", ".")
_SEPARATORS_IN_NAMES = str.maketrans(dict.fromkeys(":-_./", " "))


@record
class Step:
    """The first program of one pipeline in a command."""

    text: str  # as written, without redirections and filters
    words: list[str]  # the program that it really runs, and its arguments
    folder: str  # where it ran
    setup: tuple[str, ...]  # the `export` and `source` before it
    stands_alone: bool  # it needs nothing else from its command, such as a loop's variable or a here-document
    is_filtered: bool = False  # its output went into a pipe, which hides its exit code
    shell: str = ""

    @property
    def key(self) -> tuple[str, str]:
        return self.folder, self.text

    @property
    def only_looks(self) -> bool:
        return self.words[0] in _LOOKING or not {"--help", "-h", "--version", "help"}.isdisjoint(self.words)

    @property
    def purpose(self) -> str:
        """`test`, `lint`, `format` or `build`, or nothing for a step that is no check."""
        if self.only_looks or self.words[0] in _CHORES or self._installs():
            return ""
        plain = [word for word in self.words[:4] if not word.startswith("-") and " " not in word]
        names = _parts([word for word in plain if "/" not in word or word.endswith(".sh")])
        return next((purpose for purpose, signs in _PURPOSES.items() if not signs.isdisjoint(names)), "")

    @property
    def may_be_offered(self) -> bool:
        """Whether running it again, just as it is written, is both possible and harmless as far as words can tell."""
        if not self.stands_alone or len(self.text) > MAX_CHARACTERS or "\n" in self.text or "[redacted" in self.text:
            return False
        has_inline_script = any(flag in ("-c", "-e") and " " in code for flag, code in zip(self.words, self.words[1:]))
        if self.only_looks or has_inline_script or self.text.startswith("sudo ") or _CHORES.intersection(self.words):
            return False
        return not self.destroys

    def _installs(self) -> bool:
        """`pip install pytest` is no test, but `make install` is a build."""
        is_named = not {"install", "add"}.isdisjoint(self.words[1:4]) or self.words[:2] in (["npm", "ci"], ["npm", "i"])
        return is_named and self.words[0] not in _PURPOSES["build"]

    @property
    def destroys(self) -> bool:
        """Whether it may, by the words in its subcommands, options and script's name. A test's name says nothing."""
        if len(self.words) > 1 and self.words[1] in _SHOWING:
            return False
        named = [word for word in self.words if word != "--release" and not word.startswith("Test")]
        if self.purpose:
            named = [word for word in named if "/" not in word]
        return not _DESTRUCTIVE.isdisjoint(_parts(named))

    def line(self, root: str) -> str:
        """How to run it from the root."""
        folder = os.path.relpath(self.folder, root) if root and files.is_within(self.folder, root) else self.folder
        folder = folder.replace(os.sep, "/")
        then, quote = ("; ", "''") if self.shell else (" && ", "'\\''")  # Windows' own PowerShell has no &&
        if folder in ("", "."):
            return then.join([*self.setup, self.text])
        is_plain = all(character.isalnum() or character in "/._-~@:" for character in folder)
        quoted = folder if is_plain else "'" + folder.replace("'", quote) + "'"
        return then.join([f"cd {quoted}", *self.setup, self.text])


def of_command(command: Command, root: str) -> list[Step]:
    """`root` is where the session began."""
    steps: list[Step] = []
    folder = command.folder or root
    setup: tuple[str, ...] = ()
    pushed: list[str] = []
    for simple in invocations.commands_in(command.text, command.shell):
        words = programs.unwrapped(simple.words)
        if not words:
            continue
        if simple.joined_by == "|" and steps:
            steps[-1].is_filtered = True
        elif words[0] in ("cd", "pushd") and not simple.subshell:
            pushed += [folder] * (words[0] == "pushd")
            folder = _changed_to(folder, words)
        elif words[0] == "popd" and pushed:
            folder = pushed.pop()
        elif words[0] in _SETTING_UP and not simple.subshell:
            setup += (simple.source,)
        else:
            context = " ".join([folder, *setup, simple.source]).replace("$env:", "" if command.shell else "$")
            steps.append(Step(simple.source, words, folder, setup, _stands_alone(simple, context), shell=command.shell))
    if command.text.endswith(" […]"):  # it was cut when it was stored
        del steps[-1:]
    return steps


def _stands_alone(simple: Simple, context: str) -> bool:
    reads_input = any(redirection.operator.startswith("<") for redirection in simple.redirections)
    is_computed = "$" in context.replace("$HOME", "").replace("$PWD", "").replace("$'", "'") or "`" in context
    return not (simple.enclosed or simple.joined_by == "||" or reads_input or is_computed)


def _changed_to(folder: str, words: list[str]) -> str:
    target = words[-1] if len(words) > 1 else "~"
    if target.startswith(("~", "$")) or (target[1:2] == ":" and os.name != "nt"):
        return target
    return os.path.normpath(os.path.join(folder, files.native(target) if target != "-" else "$OLDPWD"))


def _parts(words: list[str]) -> list[str]:
    """`test:ci` and `--force` have the parts `test`, `ci` and `force`."""
    return " ".join(words).lower().translate(_SEPARATORS_IN_NAMES).split()
