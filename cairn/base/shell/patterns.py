"""Whether a command fits a pattern such as `git push` or `git commit --amend`, however either is spelled."""

from __future__ import annotations

from cairn.base.shell import launchers, programs

# What a command must have: one word of each choice. A word is a shell pattern.
Cue = list[tuple[str, ...]]

# By a command's first words: other spellings of its subcommands and options.
_SPELLINGS = {
    "npm": {"i": "install", "add": "install", "un": "uninstall", "rm": "uninstall", "remove": "uninstall", "t": "test"},
    "pnpm": {"i": "install", "rm": "remove", "uninstall": "remove", "t": "test"},
    "bun": {"i": "install", "a": "add", "rm": "remove"},
    "rm": {"--force": "-f", "--recursive": "-r", "-R": "-r"},
    "git": {"--force": "-f", "--recursive": "-r", "--delete": "-d"},
    "git add": {"--all": "-A"},
    "git branch": {"-D": "-d -f"},
    "git commit": {"--no-verify": "-n", "--all": "-a"},
}


def fits(pattern: list[str], words: list[str], branch: str = "") -> bool:
    """The pattern's program and leading words must lead the command. From its first option on, order is free.

    `branch` is the one that a `git push` sends if it names none.
    """
    if not pattern or not words:
        return False
    if len(pattern) == 1 and pattern[0].startswith("python"):  # the rule may well be "use python3, not python"
        return pattern[0] == words[0]
    pattern, words = _with_usual_program(_without_interpreter(pattern)), _with_usual_program(words)
    if words[0] != pattern[0] or (programs.only_pretends(words) and not programs.only_pretends(pattern)):
        return False
    pattern, words = _respelled(pattern), _respelled(programs.without_messages(words))
    first_option = _first_option(pattern)
    leading = pattern[1:first_option]
    if programs.git_subcommand(words) == "push":
        words = _spelled_out_push(words, branch, leading[2:])
        is_led = programs.operands(words)[: len(leading[:2])] == leading[:2] and set(leading[2:]) <= set(words)
    elif words[0] == "make":  # it makes every target that it is given
        is_led = set(leading) <= set(programs.operands(words))
    else:
        is_led = bool(programs.ends_of(leading, words))
    return is_led and all(_has(words[1:], wanted) for wanted in pattern[first_option:])


def telling(pattern: list[str]) -> Cue:
    """The program, one leading word and the first option, each in all its spellings."""
    if len(pattern) == 1 and pattern[0].startswith("python"):
        return [(pattern[0],)]
    pattern = _respelled(_with_usual_program(_without_interpreter(pattern)))
    first_option = _first_option(pattern)
    leading = pattern[1:first_option]
    is_git = pattern[0] == "git"
    words = leading[:1] if is_git else leading[-1:]
    if not (is_git and words in ([], ["push"])):  # a push need not name its branch, nor say that it forces
        words += [option.partition("=")[0] for option in pattern[first_option:][:1]]
    return [(pattern[0],), *(_spelled_every_way(word, _spellings_for(pattern)) for word in words)]


def _spelled_every_way(word: str, spellings: dict[str, str]) -> tuple[str, ...]:
    found: list[str] = []
    for each in (word, *(other for other, usual in spellings.items() if word in usual.split())):
        found += programs.clusters_with(each[1]) if programs.is_cluster(each) else [each]
    return tuple(found)


def _first_option(pattern: list[str]) -> int:
    return next((place for place, word in enumerate(pattern) if word.startswith("-")), len(pattern))


def _without_interpreter(pattern: list[str]) -> list[str]:
    """`python manage.py migrate` is about `manage.py migrate`, whatever starts that."""
    if programs.family(pattern[0]) in launchers.INTERPRETERS and pattern[1:] and not pattern[1].startswith("-"):
        return [programs.name_of(pattern[1]), *pattern[2:]]
    return pattern


def _with_usual_program(words: list[str]) -> list[str]:
    return [*(["docker", "compose"] if words[0] == "docker-compose" else [programs.family(words[0])]), *words[1:]]


def _spellings_for(words: list[str]) -> dict[str, str]:
    subcommand = "".join(programs.operands(words)[:1])
    return {**_SPELLINGS.get(words[0], {}), **_SPELLINGS.get(f"{words[0]} {subcommand}", {})}


def _respelled(words: list[str]) -> list[str]:
    spellings = _spellings_for(words)
    found = words[:1]
    subcommand_at = programs.next_operands(words, 1)
    for place, word in enumerate(words[1:], 1):
        if spellings and programs.is_cluster(word):
            found += [each for letter in word[1:] for each in spellings.get("-" + letter, "-" + letter).split()]
        elif word in spellings and (word.startswith("-") or place in subcommand_at):
            found += spellings[word].split()
        else:
            found.append(word)
    return found


def _spelled_out_push(words: list[str], branch: str, guarded: list[str]) -> list[str]:
    """With the branches that it updates, and with `-f` and `-d` if it forces or deletes in another way."""
    _, *named = programs.operands(words)
    refspecs = named[1:] or ([] if "--tags" in words else ["HEAD"])
    targets = [each.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/") for each in refspecs]
    implied = [] if named or not branch else ["origin"]
    implied += [branch if _is_current_branch(target) else target for target in targets]
    if {"--all", "--branches", "--mirror"} & set(words):
        implied += guarded
    if any(word.startswith(("+", "--force-with-lease")) for word in words):
        implied.append("-f")
    if any(each.startswith(":") for each in refspecs):
        implied.append("-d")
    return words + implied


def _is_current_branch(word: str) -> bool:
    asks_git = word.startswith(("$(git ", "`git ")) and ("--show-current" in word or "HEAD" in word)
    return asks_git or word in ("HEAD", "@")


def _has(arguments: list[str], wanted: str) -> bool:
    if not wanted.startswith("-") or wanted == "--":
        return wanted in arguments
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    if any(wanted in (option, option.partition("=")[0]) for option in options):
        return True
    letters = "".join(option[1:] for option in options if programs.is_cluster(option))
    return programs.is_cluster(wanted) and set(wanted[1:]) <= set(letters)
