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
_GIT_OPTIONS_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")


def name_of(word: str) -> str:
    return word.rpartition("/")[2].removesuffix(".exe")


def unwrapped(words: list[str]) -> list[str]:
    """The program's name, without its folder, and its arguments."""
    place = 0
    while place < len(words) and (wrapper := name_of(words[place])) in _WRAPPERS:
        if wrapper == "command" and words[place + 1 : place + 2] in (["-v"], ["-V"]):
            break  # it only looks the name up
        place = _after_options(words, place + 1, _WRAPPERS[wrapper])
        if wrapper.endswith("timeout"):
            place += 1  # the duration
        while place < len(words) and "=" in words[place] and words[place].partition("=")[0].isidentifier():
            place += 1
    return [name_of(words[place]), *words[place + 1 :]] if place < len(words) else []


def git_subcommand(words: list[str]) -> str:
    """Of unwrapped words. Nothing for another program."""
    if words[:1] != ["git"]:
        return ""
    place = _after_options(words, 1, _GIT_OPTIONS_WITH_VALUE)
    return words[place] if place < len(words) else ""


def _after_options(words: list[str], place: int, with_value: tuple[str, ...]) -> int:
    while place < len(words) and words[place].startswith("-"):
        place += 2 if words[place] in with_value else 1
    return place
