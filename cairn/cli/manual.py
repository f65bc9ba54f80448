"""`help` without a command's name, and the answer to a command that does not exist."""

from __future__ import annotations

import difflib
from argparse import Namespace

from cairn.base.i18n import tr
from cairn.cli import output
from cairn.cli.commands import COMMANDS, EVERYDAY, GROUPS, example_of
from cairn.cli.output import Style

_DESCRIPTION = "Keeps your tasks, rules, decisions and notes, and gives your coding agent those that it needs."
_COLUMN = 14
_MEANT = {
    "done": "task done",
    "lift": "rule lift",
    "note": "save",
    "notes": "save",
    "decisions": "log",
    "find": "search",
    "setup": "install",
}


def show(options: Namespace) -> int:
    if options.topic not in (None, "all"):
        output.warn(no_such_command(options.topic))
        return 2
    rows = ["usage: cairn [--version] [COMMAND ...]", "", _DESCRIPTION, "`cairn` alone shows where things stand here."]
    for title, names in (GROUPS if options.topic else {"Everyday commands": EVERYDAY}).items():
        rows += ["", output.styled(title, Style.HEADING)]
        for name in names:
            rows.append(f"  {output.styled(name.ljust(_COLUMN - 2), Style.NAME)}{COMMANDS[name].summary}")
            rows.append(" " * _COLUMN + output.styled(example_of(name), Style.FAINT))
    rows += ["", "`cairn help COMMAND` lists a command's flags."]
    output.show_styled(rows + ["`cairn help all` lists every command."] * (not options.topic))
    return 0


def no_such_command(word: str) -> str:
    known = {**{name: name for name in COMMANDS}, **_MEANT, "version": "--version"}
    close = difflib.get_close_matches(word.lower().lstrip("-"), known, 1)
    advice = tr("Did you mean `cairn {name}`?", name=known[close[0]]) if close else tr("`cairn help` lists them.")
    return tr("There is no command {word!r}.", word=word) + " " + advice
