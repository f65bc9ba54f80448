"""The files that a command plainly creates, changes or removes."""

from __future__ import annotations

import os

from cairn.base.plumbing.records import record
from cairn.base.shell import braces, parser, patch, programs
from cairn.base.shell.invocations import Invocation, resolved
from cairn.base.shell.programs import has_letter, operands

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cairn.base.shell.patterns import Cue

TOOLS_FOLDERS = (".git", "node_modules", ".venv", "__pycache__")
_WRITING_FILES = ("tee", "touch", "truncate", "shred", "unlink")
_CHANGING_LAST = ("cp", "mv", "install", "ln", "rsync")
_OUTPUT_OPTIONS = {"curl": ("-o", "--output"), "wget": ("-O", "--output-document"), "sort": ("-o", "--output")}
# Programs that rewrite the files they are given: if they have one of these words, or always.
_REWRITING = {
    ("black", "isort", "rustfmt", "rmdir"): (),
    ("prettier", "gofmt", "gofumpt", "goimports", "shfmt", "biome"): ("-w", "--write"),
    ("eslint", "stylelint", "oxlint", "markdownlint", "ruff"): ("--fix", "format"),
    ("clang-format", "autopep8", "yapf", "yq"): ("-i", "--in-place", "--inplace"),
    ("awk", "gawk"): ("inplace",),
    ("rubocop",): ("-a", "-A", "--autocorrect"),
}
_REWRITERS = {name: words for names, words in _REWRITING.items() for name in names}
# A command that writes, other than by a redirection, fits one of these cues.
TELLING: list[Cue] = [
    [(*_WRITING_FILES, *_CHANGING_LAST, "curl", "wget", "rm", "dd", "patch", "apply_patch")],
    *([names, words] if words else [names] for names, words in _REWRITING.items()),
    [("sed", "gsed", "perl"), programs.clusters_with("i")],
    [("find",), ("-delete",)],
    [("sort",), programs.clusters_with("o")],
    [("git",), ("restore", "checkout", "apply")],
]
_ONLY_CHECKING = ("--check", "--check-only", "--diff")
_MAX_WALKED = 2000


@record
class Write:
    path: str  # absolute; it may hold wildcards
    is_file: bool = False  # surely no folder, even if it does not exist yet
    is_removed: bool = False  # with all that it holds


def of(invocation: Invocation) -> list[Write]:
    def paths(names: list[str]) -> list[str]:
        return [resolved(folder, each) for name in names for each in braces.expanded(name) if each]

    words, folder = invocation.words, invocation.folder
    if not words or programs.only_pretends(words):
        return [Write(path, is_file=True) for path in paths(invocation.redirected_to)]
    words = _as_file_command(_with_listed(invocation))
    removed = operands(words) if words[0] == "rm" else _sources_and_target(words)[0] if words[0] == "mv" else []
    return [
        *(Write(path, is_file=True) for path in paths(_files_written(words, invocation.given))),
        *(Write(path) for path in paths(_changed(words, folder))),
        *(Write(path, is_removed=True) for path in paths(removed)),
    ]


def changes_unnamed(words: list[str]) -> bool:
    """Whether it applies a patch or formats a package, and so changes files that it need not name."""
    first = [*words[:1], *operands(words)[:1]]
    is_changing = first[:1] == ["patch"] or first in (["git", "apply"], ["cargo", "fmt"], ["go", "fmt"])
    return (
        is_changing
        and not programs.only_pretends(words)
        and not {*_ONLY_CHECKING, "--stat", "--numstat", "--cached"} & set(words)
    )


def walk(folder: str) -> Iterator[str]:
    """The first paths below a folder, the nearest first, without what tools keep for themselves."""
    found = [folder]
    for path in found:  # which grows meanwhile
        try:
            names = [] if len(found) > _MAX_WALKED or os.path.islink(path) else os.listdir(path)
        except (OSError, ValueError):
            continue
        inside = [os.path.join(path, name) for name in names[:_MAX_WALKED] if name not in TOOLS_FOLDERS]
        found += inside
        yield from inside


def _with_listed(invocation: Invocation) -> list[str]:
    """Names that come from `find`, `ls` or `grep -l` are not known, so the places where those look stand for them."""
    program, *arguments = invocation.words
    if program not in ("rm", "git", "sed", "gsed", "perl", *_WRITING_FILES, *_REWRITERS):
        return invocation.words
    words = [program]
    for word in arguments:
        if word.startswith("$(") and word.endswith(")") and len(inner := parser.parse(word[2:-1])) == 1:
            words += _searched(inner[0].words, invocation.folder) or [word]
        else:
            words.append(word)
    return words + (_searched(invocation.lister.words, invocation.folder) if invocation.lister else [])


def _searched(words: list[str], folder: str) -> list[str]:
    """Each ends in a name that stands for the files found, so removing those is not removing the place itself."""
    places = []
    if words[:1] == ["find"]:
        places = _searched_by_find(words, folder)
    elif words[:1] in (["grep"], ["rg"]) and (has_letter(words, "l") or "--files-with-matches" in words):
        places = operands(words)[1:]
    elif words[:1] == ["ls"] or words[:2] == ["git", "ls-files"]:
        places = operands(words)[words[0] == "git" :]
    return [os.path.join(place, "$found") if os.path.isdir(resolved(folder, place)) else place for place in places]


def _searched_by_find(words: list[str], folder: str) -> list[str]:
    """Without the places that hold nothing of the name that it looks for."""
    end = next((place for place, word in enumerate(words) if word.startswith(("-", "(", "!"))), len(words))
    names = _values(words, ("-name",))
    if not names or "!" in words or "-not" in words:
        return words[1:end]
    from fnmatch import fnmatchcase

    def holds_one(root: str) -> bool:
        return any(fnmatchcase(os.path.basename(path), name) for path in (root, *walk(root)) for name in names)

    return [place for place in words[1:end] if "*" in place or holds_one(resolved(folder, place))]


def _as_file_command(words: list[str]) -> list[str]:
    """`git rm` and `git mv` do to files what `rm` and `mv` do."""
    subcommand = programs.git_subcommand(words)
    return words[words.index(subcommand) :] if subcommand in ("rm", "mv") and "--cached" not in words else words


def _files_written(words: list[str], given: str) -> list[str]:
    program = words[0]
    if program in _WRITING_FILES:
        return operands(words)
    if program == "dd":
        return [word.removeprefix("of=") for word in words if word.startswith("of=")]
    if program == "apply_patch":
        return patch.paths_in("\n".join([given, *words[1:]]))
    if program == "patch" or programs.git_subcommand(words) == "apply":
        headers = [line[4:].partition("\t")[0] for line in given.split("\n") if line.startswith(("--- ", "+++ "))]
        names = [name[2:] if name.startswith(("a/", "b/")) else name for name in headers]
        return names + (operands(words)[:1] if program == "patch" else [])
    return _values(words, _OUTPUT_OPTIONS[program]) if program in _OUTPUT_OPTIONS else []


def _changed(words: list[str], folder: str) -> list[str]:
    program = words[0]
    if program in ("sed", "gsed", "perl"):
        return _edited_in_place(words)
    if program in _CHANGING_LAST:
        return _destinations(words, folder)
    if program == "find" and "-delete" in words:
        return _searched(words, folder)
    if program == "git":
        return _restored(words, folder)
    return [name for name in operands(words) if not name.startswith("!")] if _rewrites(words) else []


def _rewrites(words: list[str]) -> bool:
    needed = _REWRITERS.get(programs.family(words[0]))
    if needed is None or any(word in _ONLY_CHECKING for word in words):
        return False
    return not needed or any(word in needed for word in words)


def _restored(words: list[str], folder: str) -> list[str]:
    subcommand, *names = operands(words) or [""]
    if subcommand == "restore":
        only_unstages = {"--staged", "-S"} & set(words) and not {"--worktree", "-W"} & set(words)
        return [] if only_unstages else names
    if subcommand != "checkout" or {"-b", "-B", "--orphan"} & set(words):
        return []
    if "--" in words:
        return words[words.index("--") + 1 :]
    is_path = names and (names[0].endswith("/") or "*" in names[0] or os.path.isfile(resolved(folder, names[0])))
    return names if is_path or {"--ours", "--theirs"} & set(words) else names[1:]  # or else the first is a branch


def _values(words: list[str], options: tuple[str, ...]) -> list[str]:
    """Of those options. A short one may end a cluster, as in `curl -sLo FILE`."""
    found = []
    for word, following in zip(words, [*words[1:], ""]):
        name, equals, value = word.partition("=")
        if name in options or (programs.is_cluster(word) and "-" + word[-1] in options):
            found.append(value if equals else following)
    return found


def _destinations(words: list[str], folder: str) -> list[str]:
    sources, target = _sources_and_target(words)
    if target.endswith("/") or os.path.isdir(resolved(folder, target)):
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
    if not has_letter(words, "i") and not any(word.startswith("--in-place") for word in words):
        return []
    scripts = [value for option, value in zip(words, words[1:]) if option in ("-e", "-f", "-pe", "--expression")]
    names = [word for word in operands(words) if word and word not in scripts]
    return names if scripts else names[1:]
