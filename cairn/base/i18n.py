"""Everything that Cairn says goes through `tr`. A language is one file in locale/, keyed by the English text."""

from __future__ import annotations

import os
import time
from threading import get_ident

from cairn.base import paths
from cairn.base.plumbing import clock, files, jsondata
from cairn.base.plumbing.text import decode

LANGUAGES = ("en", "de")
VARIABLE = "CAIRN_LANG"

# By thread: the MCP server's calls run side by side, and each project has its own language.
_catalogues: dict[int, dict[str, str]] = {}


def use(language: str) -> None:
    """Sets this thread's language."""
    catalogue = {}
    if language != "en":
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
        use(_users_language())
    return _catalogues[get_ident()].get(english, english).format(**values)


def _users_language() -> str:
    """The `lang` setting outside any project. It is read here because `config` needs `tr` for its own messages."""
    for value in (os.environ.get(VARIABLE), _language_in_config()):
        language = str(value).strip().lower()
        if language in LANGUAGES:
            return language
    return "en"


def _language_in_config() -> object:
    if not os.path.isfile(paths.CONFIG()):
        return None
    try:
        stored = jsondata.loads(decode(files.read_bytes(paths.CONFIG())))
    except ValueError:
        return None
    if not isinstance(stored, dict):
        return None
    return {key.strip().lower(): value for key, value in stored.items()}.get("lang")


def age_of(moment: float) -> str:
    seconds = time.time() - moment
    if seconds < 120:
        return tr("just now")
    if seconds < 7200:
        return tr("{n} minutes ago", n=int(seconds // 60))
    if seconds < 2 * clock.DAY:
        return tr("{n} hours ago", n=int(seconds // 3600))
    return tr("{n} days ago", n=int(seconds // clock.DAY))
