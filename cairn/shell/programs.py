"""Which program a simple command really runs, once wrappers such as `env` and `sudo` are looked through."""

from __future__ import annotations

# Each wrapper's options that take a value in the next word.
_WRAPPERS = {
    "env": ("-u", "--unset", "-C", "--chdir"),
    "sudo": (
        "-u",
        "--user",
        "-g",
        "--group",
        "-h",
        "--host",
        "-p",
        "--prompt",
        "-D",
        "--chdir",
        "-C",
        "-r",
        "-t",
        "-U",
    ),
    "doas": ("-u", "-C"),
    "timeout": ("-s", "--signal", "-k", "--kill-after"),
    "gtimeout": ("-s", "--signal", "-k", "--kill-after"),
    "nice": ("-n", "--adjustment"),
    "ionice": ("-c", "-n"),
    "stdbuf": ("-i", "-o", "-e"),
    "time": ("-f", "--format", "-o", "--output"),
    "xargs": ("-I", "-n", "-P", "-L", "-d", "-E", "-s", "-a"),
    "exec": ("-a",),
    **dict.fromkeys(("command", "builtin", "nohup", "setsid", "caffeinate", "rtk"), ()),
}
_MAX_LAYERS = 10
# Options whose value, in the next word, could be taken for a subcommand or a file.
_OPTIONS_WITH_VALUE = {
    "git": ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"),
    "gh": ("-R", "--repo"),
    "docker": ("-c", "--context", "-H", "--host", "--config", "-f", "--file", "-p", "--project-name"),
    "kubectl": ("-n", "--namespace", "--context", "--kubeconfig", "--cluster"),
    "helm": ("-n", "--namespace", "--kube-context", "--kubeconfig"),
    "aws": ("--profile", "--region", "--endpoint-url", "--output"),
    "npm": ("-w", "--workspace", "--prefix"),
    "pnpm": ("-C", "--dir", "-F", "--filter"),
    "yarn": ("--cwd",),
    "bun": ("--cwd", "-F", "--filter"),
    "make": ("-C", "--directory", "-f", "--file"),
    "go": ("-C",),
    "uv": ("--directory", "--project", "--with", "--python", "--extra", "--group"),
    "npx": ("-p", "--package"),
    "rsync": ("--exclude", "--include", "--exclude-from", "--include-from", "--files-from", "--filter", "-e"),
    "touch": ("-r", "--reference", "-d", "-t"),
    "truncate": ("-r", "--reference", "-s"),
}


def name_of(word: str) -> str:
    return word.rpartition("/")[2].removesuffix(".exe")


def unwrapped(words: list[str]) -> list[str]:
    """The program's name, without its folder, and its arguments."""
    return layers(words)[-1]


def layers(words: list[str]) -> list[list[str]]:
    """The command as each of its wrappers sees it, and last the command itself, which may be empty."""
    found: list[list[str]] = []
    place = 0
    while place < len(words) and (wrapper := name_of(words[place])) in _WRAPPERS:
        if wrapper == "command" and words[place + 1 : place + 2] in (["-v"], ["-V"]):
            break  # it only looks the name up
        if len(found) < _MAX_LAYERS:
            found.append([wrapper, *words[place + 1 :]])
        place = _after_options(words, place + 1, _WRAPPERS[wrapper])
        if wrapper.endswith("timeout"):
            place += 1  # the duration
        while place < len(words) and "=" in words[place] and words[place].partition("=")[0].isidentifier():
            place += 1
    return [*found, [*map(name_of, words[place : place + 1]), *words[place + 1 :]]]


def operands(words: list[str]) -> list[str]:
    """Of unwrapped words, the arguments that are no option, nor a value that an option is known to take."""
    with_value = _OPTIONS_WITH_VALUE.get(words[0], ()) if words else ()
    found: list[str] = []
    rest = iter(words[1:])
    for word in rest:
        if word == "--":
            found += rest
        elif word in with_value:
            next(rest, None)
        elif not word.startswith("-"):
            found.append(word)
    return found


def git_subcommand(words: list[str]) -> str:
    """Of unwrapped words. Nothing for another program."""
    return next(iter(operands(words)), "") if words[:1] == ["git"] else ""


def _after_options(words: list[str], place: int, with_value: tuple[str, ...]) -> int:
    while place < len(words) and words[place].startswith("-"):
        place += 2 if words[place] in with_value else 1
    return place
