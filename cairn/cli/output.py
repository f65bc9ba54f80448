"""Prints stored text. An agent may be the reader, so the text cannot pose as its host."""

from __future__ import annotations

import os
import sys

from cairn.base import wrapper
from cairn.base.plumbing import jsondata
from cairn.base.plumbing.text import printable
from cairn.base.process import streams


class Style:
    """A terminal's codes."""

    PLAIN = ""
    HEADING = "1"
    FAINT = "2"
    NAME = "36"


def styled(text: str, style: str = Style.PLAIN) -> str:
    """Fit for `show_styled`. The text itself cannot drive the terminal."""
    safe = printable(wrapper.defuse(text))
    has_colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\x1b[{style}m{safe}\x1b[0m" if style and has_colour else safe


def show_styled(rows: list[str]) -> None:
    """Any stored text in the rows has been through `styled`."""
    streams.write("\n".join(rows) + "\n")


def show(text: str) -> None:
    streams.show(wrapper.defuse(text))


def warn(text: str) -> None:
    streams.warn(wrapper.defuse(text))


def show_json(value: object) -> None:
    """A reserved tag's `<` is written as its JSON escape, so a parser gets the exact value."""
    streams.write(wrapper.defuse(jsondata.dumps(value), stand_in="\\u003c") + "\n")
