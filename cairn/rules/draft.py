"""A rule as somebody proposes it, checked before it is stored."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass

from cairn import secrets
from cairn.errors import CairnError
from cairn.i18n import tr
from cairn.shell import braces, parser
from cairn.support import files
from cairn.support.text import squeeze, well_formed

MAX_TEXT = 500
MAX_PATTERN = 200
MAX_PATTERNS = 50


@dataclass
class Draft:
    text: str
    scope: str
    commands: list[str]
    paths: list[str]


def checked(text: str, scope: str, commands: Sequence[str], paths: Sequence[str], root: str) -> Draft:
    """`root` is the project's, from which paths count."""
    if len(commands) + len(paths) > MAX_PATTERNS:
        raise CairnError(tr("A rule can guard at most {n} commands and paths.", n=MAX_PATTERNS))
    if paths and paths[0].strip().startswith("!"):
        raise CairnError(tr("An exception such as {path!r} must follow a path that is guarded.", path=paths[0]))
    spelled_out = [each for path in paths for each in braces.expanded(_pattern("path", path))]
    return Draft(
        secrets.redact(squeeze(_within("text", text, MAX_TEXT))),
        scope,
        list(dict.fromkeys(_command(_pattern("command", each)) for each in commands)),
        list(dict.fromkeys(_path(each, root) for each in spelled_out)),
    )


def _within(name: str, text: str, limit: int) -> str:
    text = well_formed(text).strip()
    if not text:
        raise CairnError(tr("The {name} is empty.", name=name))
    if len(text) > limit:
        raise CairnError(
            tr("The {name} has {n} characters; the limit is {limit}.", name=name, n=len(text), limit=limit)
        )
    return text


def _pattern(name: str, text: str) -> str:
    text = _within(name, text, MAX_PATTERN)
    if secrets.find(text):
        raise CairnError(tr("The {name} seems to hold a secret, so the rule was not stored.", name=name))
    return text


def _command(text: str) -> str:
    found = parser.parse(text)
    is_one_command = len(found) == 1 and found[0].source == text and not found[0].assignments
    if not is_one_command or found[0].words[0][:1] in ("", "-") or any(sign in text for sign in "*\n"):
        raise CairnError(
            tr(
                "{command!r} cannot be guarded. Give one program with its leading words and options, without "
                'wildcards, as in "git push" or "git commit --amend".',
                command=text,
            )
        )
    return text


def _path(text: str, root: str) -> str:
    """An absolute path in the project, or one that begins with `./`, becomes a pattern from its root."""
    exception = "!" if text.startswith("!") else ""
    pattern = os.path.expanduser(text.removeprefix("!"))
    if files.is_within(pattern, root):
        pattern = pattern[len(root) :].replace(os.sep, "/")
    elif pattern.startswith("./"):
        pattern = pattern[1:]
    elif _is_elsewhere(pattern, root):
        pattern = ""
    if not pattern.strip("/") or {".", ".."} & set(pattern.split("/")):
        raise CairnError(
            tr("{path!r} cannot be guarded. Give a pattern inside the project, as in migrations/ or *.lock.", path=text)
        )
    return exception + pattern


def _is_elsewhere(pattern: str, root: str) -> bool:
    """`/etc/hosts` is. `/build` is not: it is how a .gitignore names the project's own folder."""
    first, _, rest = pattern[1:].partition("/")
    is_on_machine = pattern.startswith("/") and bool(rest) and os.path.isdir(os.sep + first)
    return is_on_machine and not os.path.lexists(os.path.join(root, first))
