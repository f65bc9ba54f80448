"""The POSIX command that does what a cmdlet of PowerShell, or a command of cmd, does to files and folders."""

from __future__ import annotations

import posixpath

_COUNTERPARTS = {
    "rm": "remove-item ri rm del erase rd rmdir",
    "tee": "set-content add-content ac clear-content clc out-file tee-object tee new-item ni export-csv",
    "cp": "copy-item copy cpi cp",
    "mv": "move-item move mi mv",
    "rename": "rename-item ren rni",
    "cd": "set-location sl cd chdir",
    "pushd": "push-location pushd",
    "popd": "pop-location popd",
    "cat": "get-content gc cat type",
    "ls": "get-childitem gci ls dir get-item gi",
    "curl": "invoke-webrequest iwr invoke-restmethod irm",
    "eval": "invoke-expression iex",
    "start": "start-process saps start",
}
_POSIX = {name: program for program, names in _COUNTERPARTS.items() for name in names.split()}
_ONLY_LOOKING = (
    *("get-", "select-", "where-", "foreach-", "sort-", "group-", "measure-", "format-", "out-", "write-", "test-"),
    *("convertto-", "convertfrom-", "resolve-", "join-", "split-", "compare-", "start-sleep"),
)
_NAMING_FILES = ("path", "literalpath", "filepath", "lp", "pspath")
_SWITCHES = ("recurse", "force", "append", "nonewline", "passthru", "whatif", "confirm", "verbose", "wait", "raw")
_MORE_SWITCHES = ("nonewwindow", "noclobber", "container", "usebasicparsing", "file", "directory", "rf", "fr")
_ENDINGS = (".exe", ".cmd", ".bat")


def in_posix_form(words: list[str]) -> tuple[list[str], list[str] | None]:
    """The words, and the cmdlet's own if those differ."""
    folder, _, name = words[0].lower().rpartition("/")
    if name.endswith(_ENDINGS) or folder:
        return [posixpath.splitext(name)[0] if name.endswith(_ENDINGS) else words[0], *words[1:]], None
    own = [name, *words[1:]]
    if name in _POSIX:
        return _counterpart(_POSIX[name], name, *_parameters(words[1:])), own
    return ([":", *words[1:]], own) if name.startswith(_ONLY_LOOKING) or name in ("%", "?") else (own, None)


def _parameters(arguments: list[str]) -> tuple[dict[str, list[str]], list[str]]:
    """The named ones, and the others. A name may be cut short, and the values after one of files are a list."""
    named: dict[str, list[str]] = {}
    others: list[str] = []
    taking = others
    for word in arguments:
        name, has_value, value = word[1:].partition(":")
        if not (word.startswith("-") and name.isalpha()) or (taking is named.get("argumentlist") and word[1] == "-"):
            taking.append(word)
            taking = taking if taking is named.get("path") or taking is named.get("argumentlist") else others
            continue
        name = name.lower()
        known = (*_SWITCHES, *_NAMING_FILES, "destination", "newname", "name", "itemtype", "outfile", "argumentlist")
        name = next((each for each in known if each.startswith(name)), name)
        values = named.setdefault("path" if name in _NAMING_FILES else name, [])
        values += [value] if has_value else []
        taking = others if has_value or name in (*_SWITCHES, *_MORE_SWITCHES) else values
    return named, others


def _counterpart(program: str, name: str, named: dict[str, list[str]], others: list[str]) -> list[str]:
    paths = named.get("path", []) + [word for word in others if word.lower() not in ("/s", "/q", "/f", "/y", "/d")]
    if "whatif" in named:
        return [":"]
    if program == "rm":
        is_recursive = "recurse" in named or "rf" in named or "/s" in map(str.lower, others)
        return ["rm", *["-r"] * is_recursive, *["-f"] * ("force" in named or "rf" in named), *paths]
    if program == "tee":
        made = [posixpath.join(*paths[:1], *named.get("name", []))] if paths or named.get("name") else []
        is_folder = "".join(named.get("itemtype", [])).lower().startswith("d")
        return ["mkdir" if is_folder else "tee", *(named.get("path", [])[1:]), *made]
    if program == "rename":
        new = named.get("newname", paths[1:2])
        return ["mv", *paths[:1], *(posixpath.join(posixpath.dirname("".join(paths[:1])), each) for each in new)]
    if program == "curl":
        return ["curl", *paths, *(word for each in named.get("outfile", []) for word in ("-o", each))]
    if program == "start":
        return [*paths[:1], *" ".join(paths[1:] + named.get("argumentlist", [])).split()] or [name]
    return [program, *paths, *named.get("destination", []), *named.get("command", [])]
