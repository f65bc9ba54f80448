"""Everything that Cairn says goes through `tr`. A language is one file in locale/, keyed by the English text."""

from __future__ import annotations

import os
from _thread import get_ident

# By thread: the MCP server's calls run side by side, and each project has its own language.
_catalogues: dict[int, dict[str, str]] = {}


def use(language: str) -> None:
    """Sets this thread's language."""
    catalogue = {}
    if language != "en":
        from cairn.support import files

        catalogue = files.read_object(os.path.join(os.path.dirname(__file__), "locale", f"{language}.json"))
    _catalogues[get_ident()] = catalogue


def use_language_of(thread_id: int) -> None:
    """English if that thread has none yet. No file is read."""
    _catalogues[get_ident()] = _catalogues.get(thread_id, {})


def reset() -> None:
    """For a new thread, which may have got the id of one that has ended."""
    _catalogues.pop(get_ident(), None)


def tr(english: str, /, **values: object) -> str:
    if get_ident() not in _catalogues:
        from cairn import config

        use("en")  # reading the settings may itself have something to say
        use(config.Settings()["lang"])
    return _catalogues[get_ident()].get(english, english).format(**values)
