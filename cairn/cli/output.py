"""Prints stored text. An agent may be the reader, so the text cannot pose as its host."""

from __future__ import annotations

from cairn import wrapper
from cairn.support import fastjson
from cairn.system import streams


def show(text: str) -> None:
    streams.show(wrapper.defuse(text))


def warn(text: str) -> None:
    streams.warn(wrapper.defuse(text))


def show_json(value: object) -> None:
    """A reserved tag's `<` is written as its JSON escape, so a parser gets the exact value."""
    streams.write(wrapper.defuse(fastjson.dumps(value), stand_in="\\u003c") + "\n")
