"""How programs read their arguments: which is a subcommand, an option's value, or the command that `sudo` runs."""

from __future__ import annotations

# Each wrapper's options that take a value in the next word.
WRAPPERS = {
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
# Options whose value, in the next word, could be taken for a subcommand or a file.
_OPTIONS_WITH_VALUE = {
    "git": ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--push-option", "--source"),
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
    "patch": ("-i", "--input", "-p", "-d"),
    **dict.fromkeys(("grep", "rg"), ("--include", "--exclude", "--exclude-dir", "-g", "--glob", "-t", "--type")),
    **dict.fromkeys(
        ("black", "isort", "ruff", "prettier", "eslint", "stylelint", "markdownlint", "rubocop"),
        ("--config", "--exclude", "--extend-exclude", "--skip", "--ignore", "--ignore-path", "--ignore-pattern"),
    ),
}
# Options that take no value, in whichever program. Any other may take one.
_FLAGS = (
    *("-y", "--yes", "-q", "--quiet", "-s", "--silent", "--verbose", "-g", "--global", "-r", "--recursive", "--force"),
    *("--frozen", "--locked", "--offline", "--rm", "-d", "-i", "-t", "-it", "-T", "-m", "--"),
)
# Programs that are known to honour `--help` and `--dry-run`. A script may ignore both.
_CAN_PRETEND = (
    *("git", "gh", "make", "npm", "pnpm", "yarn", "bun", "pip", "uv", "poetry", "cargo", "docker", "kubectl", "helm"),
    *("terraform", "rsync", "patch"),
)
_PRETENDING = ("--help", "--dry-run", "--dry-run=client", "--dry-run=server")
_TAKE_A_MESSAGE = ("-m", "-am", "--message")
_LONGEST_CLUSTER = 4  # letters, as in `-rf`; a longer word after one dash is an option's name, as in `-delete`


def name_of(word: str) -> str:
    return word.rpartition("/")[2].removesuffix(".exe")


def family(name: str) -> str:
    """A program's name without its version: `pip` for `pip3.12`, `prisma` for `prisma@6`."""
    bare = name.rstrip("0123456789.")
    return bare if bare in ("python", "pip") else name.partition("@")[0] or name


def unwrapped(words: list[str]) -> list[str]:
    """The name, without its folder, and the arguments of the program behind wrappers such as `env` and `sudo`."""
    place = 0
    while place < len(words) and name_of(words[place]) in WRAPPERS and not _only_looks_up(words, place):
        place = _after_wrapper(words, place)
    return [*map(name_of, words[place : place + 1]), *words[place + 1 :]]


def wrapped(words: list[str]) -> list[str]:
    """The command that one wrapper runs, which may be another."""
    return [] if _only_looks_up(words, 0) else words[_after_wrapper(words, 0) :]


def without_assignments(words: list[str]) -> list[str]:
    return words[_after_assignments(words, 0) :]


def without_messages(words: list[str]) -> list[str]:
    """Without git's commit messages, which may look like options."""
    return [word for before, word in zip(["", *words], words) if before not in _TAKE_A_MESSAGE or words[0] != "git"]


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


def next_operands(words: list[str], place: int) -> list[int]:
    """Where the first operand from that place on may be: an unknown option may or may not take the next word."""
    with_value = _OPTIONS_WITH_VALUE.get(words[0], ())
    found = []
    may_be_value = False
    while place < len(words):
        word = words[place]
        if word in with_value:
            place += 1
            may_be_value = False
        elif word.startswith("-"):
            is_flag = word in _FLAGS or word.startswith("--no-") or "=" in word
            may_be_value = not is_flag and words[0] != "git"  # git's are all known
        else:
            found.append(place)
            if not may_be_value:
                break
            may_be_value = False
        place += 1
    return found


def ends_of(leading: list[str], words: list[str], any_word: str | None = None) -> set[int]:
    """If the command's first operands can be the leading words, the places after them."""
    ends = {1}
    for wanted in leading:
        places = {place for end in sorted(ends)[:5] for place in next_operands(words, end)}
        ends = {place + 1 for place in places if wanted in (words[place], any_word)}
    return ends


def only_pretends(words: list[str]) -> bool:
    """Whether it is a dry run, or prints its help."""
    if family(words[0]) not in _CAN_PRETEND or {"run", "exec"} & set(operands(words)[:2]):
        return False
    options = without_messages(words[: words.index("--")] if "--" in words else words)
    subcommand = git_subcommand(words)
    takes_n = words[0] in ("make", "rsync") or subcommand in ("push", "clean", "add", "rm", "mv")
    if takes_n and has_letter(list(filter(is_cluster, options)), "n"):
        return True
    return any(word in _PRETENDING or (subcommand, word) == ("apply", "--check") for word in options)


def is_cluster(word: str) -> bool:
    return word.startswith("-") and word[1:].isalpha() and len(word) <= 1 + _LONGEST_CLUSTER


def clusters_with(letter: str) -> tuple[str, ...]:
    """Shell patterns of which one fits the start of every cluster that has the letter."""
    return tuple(f"-{'?' * place}{letter}*" for place in range(_LONGEST_CLUSTER))


def has_letter(words: list[str], letters: str) -> bool:
    """Whether a short option among the words, such as `-lc` or `-pi.bak`, has one of the letters."""
    clusters = [word[1:].partition(".")[0] for word in words if word.startswith("-")]
    return any(each.isalnum() and each[0] not in "MI" and not set(letters).isdisjoint(each) for each in clusters)


def _only_looks_up(words: list[str], place: int) -> bool:
    return words[place : place + 2] in (["command", "-v"], ["command", "-V"])


def _after_wrapper(words: list[str], place: int) -> int:
    wrapper = name_of(words[place])
    place += 1
    while place < len(words) and words[place].startswith("-"):
        place += 2 if words[place] in WRAPPERS[wrapper] else 1
    return _after_assignments(words, place + wrapper.endswith("timeout"))  # whose duration comes first


def _after_assignments(words: list[str], place: int) -> int:
    while place < len(words) and "=" in words[place] and words[place].partition("=")[0].isidentifier():
        place += 1
    return place
