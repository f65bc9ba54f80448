"""Tells whether a command failed, and why. Most commands succeed, and for those nothing else is imported."""

from __future__ import annotations

from cairn.base.plumbing.text import clip

MAX_CHARACTERS = 240  # of a line
_END_CHARACTERS = 20_000  # of a long output, this much is read at each end
# Where the exit code does not tell, an output is looked at only if it has one of these, in some letter case.
SIGNS = ("error", "err!", "fail", "fatal", "panic", "except", "conflict", "not ", "undef", "×", "●", ".go:", "-->")
_HIDING = ("|", ";", "\n")  # after these, a script's exit code is that of a later step
# The output of these may quote an error that did not happen here.
_READERS = "cat sed nl head tail grep egrep rg awk jq less bat journalctl diff find gh glab curl cairn"
_QUOTING = frozenset(_READERS.split())
_QUOTING_GIT = ("diff", "show", "log", "grep", "blame", "cat-file", "status")


def telling(command: str, code: int | None, output: str) -> str:
    """The redacted lines that explain a failure, or nothing if the command succeeded. `code` is None if unknown."""
    found = lines_of(command, code, output)
    if not found:
        return ""
    from cairn.base import secrets

    if "-----" in output:  # a private key spans lines, so it must go before lines are picked
        found = lines_of(command, code, secrets.redact(_ends(output)))
    return joined([secrets.redact(line) for line in found])


def lines_of(command: str, code: int | None, output: str) -> list[str]:
    """Not redacted, so only to compare with."""
    output = _ends(output)
    if not code and not _may_have_failed(command, code, output):
        return []
    from cairn.base.shell import causes

    return causes.in_output(output, has_failed=bool(code))


def joined(lines: list[str]) -> str:
    return "\n".join(clip(line, MAX_CHARACTERS) for line in lines)


def _ends(output: str) -> str:
    if len(output) <= 2 * _END_CHARACTERS + 1:
        return output
    return output[:_END_CHARACTERS] + "\n" + output[-_END_CHARACTERS:].partition("\n")[2]


def _may_have_failed(command: str, code: int | None, output: str) -> bool:
    """For an exit code that is unknown or 0: `make | tail` exits 0 even when make fails."""
    if code == 0 and not any(sign in command for sign in _HIDING):
        return False
    if command.partition(" ")[0] in _QUOTING and not ("\n" in command or " -i" in command):
        return False  # the usual case, which spares parsing
    lowered = output.lower()
    return any(sign in lowered for sign in SIGNS) and not _may_quote(command)


def _may_quote(command: str) -> bool:
    from cairn.base.shell import parser, programs

    for simple in parser.parse(command):
        words = programs.unwrapped(simple.words)
        if not words or simple.joined_by == "|" or simple.enclosed:
            continue
        writes_a_file = any(each.operator in ("<<", "<<-") for each in simple.redirections)
        if words[0] in _QUOTING and not (writes_a_file or words[:2] == ["sed", "-i"]):
            return True
        if programs.git_subcommand(words) in _QUOTING_GIT or "logs" in words[1:3]:
            return True
    return False
