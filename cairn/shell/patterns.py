"""Whether a command fits a pattern such as `git push` or `git commit --amend`."""

from __future__ import annotations

from cairn.shell import programs

_TAKE_A_MESSAGE = ("-m", "-am", "--message")
_SHORT_FORMS = {"--force": "-f", "--recursive": "-r"}
_LONGEST_CLUSTER = 4  # letters, as in `-rf`; a longer word after one dash is an option's name, as in `-delete`


def fits(pattern: list[str], words: list[str]) -> bool:
    """The pattern's program and leading words must lead the command. From its first option on, order is free."""
    if words[:1] != pattern[:1]:
        return False
    first_option = next((place for place, word in enumerate(pattern) if word.startswith("-")), len(pattern))
    leading = pattern[1:first_option]
    if programs.operands(words)[: len(leading)] != leading:
        return False
    arguments = [_short(words[0], word) for word in _without_messages(words)]
    return all(_has(arguments, _short(words[0], wanted)) for wanted in pattern[first_option:])


def _short(program: str, word: str) -> str:
    """One spelling for the options that are guarded most."""
    if program == "rm" and _is_cluster(word):
        return word.replace("R", "r")
    return _SHORT_FORMS.get(word, word) if program in ("git", "rm") else word


def _without_messages(words: list[str]) -> list[str]:
    return [word for before, word in zip(words, words[1:]) if before not in _TAKE_A_MESSAGE or words[0] != "git"]


def _has(arguments: list[str], wanted: str) -> bool:
    if not wanted.startswith("-") or wanted == "--":
        return wanted in arguments
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    if any(wanted in (option, option.partition("=")[0]) for option in options):
        return True
    letters = "".join(option[1:] for option in options if _is_cluster(option))
    return _is_cluster(wanted) and set(wanted[1:]) <= set(letters)


def _is_cluster(word: str) -> bool:
    return word.startswith("-") and word[1:].isalpha() and len(word) <= 1 + _LONGEST_CLUSTER
