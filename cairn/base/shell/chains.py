"""Which of a script's commands must have succeeded, by the `&&` that join them."""

from __future__ import annotations

from cairn.base.shell import invocations
from cairn.base.shell.parser import Simple


def commands_of(script: str, shell: str) -> list[Simple]:
    return [simple for simple in invocations.commands_in(script, shell) if not simple.is_substituted]


def passed_before(commands: list[Simple], place: int) -> list[int]:
    """The places of those that have succeeded if the one at that place runs."""
    start = _start_of_pipeline(commands, place)
    return _passed_up_to(commands, start - 1) if start and commands[start].joined_by == "&&" else []


def passed_if_it_did(script: str, commands: list[Simple]) -> list[int]:
    """The places of those that have succeeded if the whole script has."""
    is_conditional = bool(commands) and commands[-1].enclosed and not commands[-1].subshell
    if not commands or is_conditional or script.rstrip().endswith("&") or script.lstrip().startswith("!"):
        return []
    return _passed_up_to(commands, len(commands) - 1)


def after_pipeline(commands: list[Simple], place: int) -> int:
    """The place of the first command that starts only once the one at that place has ended."""
    return next((later for later in range(place + 1, len(commands)) if commands[later].joined_by != "|"), len(commands))


def _passed_up_to(commands: list[Simple], place: int) -> list[int]:
    """A pipeline's result is that of its last command, unless the script has set `pipefail`."""
    has_pipefail = any(each.words[:1] == ["set"] and "pipefail" in each.words for each in commands[:place])
    found: list[int] = []
    while place >= 0 and commands[start := _start_of_pipeline(commands, place)].joined_by != "||":
        found += range(start if has_pipefail else place, place + 1)
        place = start - 1 if commands[start].joined_by == "&&" else -1
    return found


def _start_of_pipeline(commands: list[Simple], place: int) -> int:
    while place and commands[place].joined_by == "|":
        place -= 1
    return place
