"""What `cairn --help` prints."""

from __future__ import annotations

from cairn.cli import output
from cairn.cli.commands import COMMANDS, GROUPS, example_of
from cairn.cli.output import Style

_DESCRIPTION = "Keeps a coding session's decisions, constraints and exact values when its context is compacted."
_COLUMN = 14


def show() -> None:
    rows = ["usage: cairn [-h] [--version] COMMAND ...", "", _DESCRIPTION]
    for title, names in GROUPS.items():
        rows += ["", output.styled(title, Style.HEADING)]
        for name in names:
            rows.append(f"  {output.styled(name.ljust(_COLUMN - 2), Style.NAME)}{COMMANDS[name].summary}")
            rows.append(" " * _COLUMN + output.styled(example_of(name), Style.FAINT))
    rows += ["", "`cairn COMMAND --help` lists a command's flags."]
    output.show_styled(rows)
