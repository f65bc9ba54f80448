"""Text that a command is given in a file or on standard input, answers to its questions, and quotes."""

from __future__ import annotations

import sys
from argparse import Namespace

from cairn import hosts
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing.text import decode


def read_text(path: str | None, limit: int) -> str:
    if path is None and sys.stdin.isatty():
        raise CairnError(tr("Name a file, or pipe the text in."))
    if path in (None, "-"):
        name, data = "stdin", sys.stdin.buffer.read(limit + 1)
    else:
        with open(name := str(path), "rb") as file:
            data = file.read(limit + 1)
    if len(data) > limit:
        raise CairnError(tr("{name} is too large: the limit is {mb} MB.", name=name, mb=limit >> 20))
    try:
        text = decode(data)
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise CairnError(tr("{name} is neither UTF-8 nor UTF-16 with a BOM. Save it as UTF-8.", name=name))
    return text


def agents_quote(options: Namespace) -> str | None:
    """None if the user runs the command in person, and so needs no quote."""
    quote: str = options.quote
    return quote if hosts.is_agents_shell() else None


def ask(question: str) -> str:
    sys.stderr.buffer.write(f"{question} ".encode("utf-8", "replace"))
    sys.stderr.buffer.flush()
    return sys.stdin.buffer.readline().decode(errors="replace").strip().lower()


def confirm(question: str, already: bool) -> None:
    """Returns only on a clear yes."""
    if not already and ask(f"{question} {tr('[y/N]')}") not in ("y", "yes", "j", "ja"):
        raise CairnError(tr("Nothing was erased. Answer yes, or pass --yes."))
