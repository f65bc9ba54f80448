"""A rule as somebody proposes it, checked before it is stored."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from itertools import takewhile

from cairn.base import secrets
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.base.plumbing.text import squeeze, well_formed
from cairn.base.shell import braces, parser
from cairn.stores.ledger.rules.rule import Mode

MAX_TEXT = 500
MAX_PATTERN = 200
MAX_PATTERNS = 50
_JOINING = ("and", "or", "/")


@dataclass
class RuleDraft:
    """The fields are those of `Rule`."""

    text: str
    scope: str
    commands: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)
    requires: list[str] = field(default_factory=list)
    mode: str = Mode.STOP
    overrides: str = ""

    @property
    def guard_data(self) -> dict[str, object]:
        """What the ledger keeps of it, beside its text and scope."""
        data = {**vars(self), "text": "", "scope": "", "mode": "" if self.mode == Mode.STOP else self.mode}
        return {name: value for name, value in data.items() if value}


def checked(draft: RuleDraft, root: str) -> RuleDraft:
    """`root` is the project's, from which paths count."""
    commands, paths, tools = draft.commands, draft.paths, draft.tools
    if len(commands) + len(paths) + len(tools) + len(draft.requires) > MAX_PATTERNS:
        raise CairnError(tr("A rule can guard at most {n} commands and paths.", n=MAX_PATTERNS))
    if paths and paths[0].strip().startswith("!"):
        raise CairnError(tr("An exception such as {path!r} must follow a path that is guarded.", path=paths[0]))
    if (draft.mode != Mode.STOP or draft.requires) and not (commands or paths or tools):
        raise CairnError(no_act())
    spelled_out = [each for path in paths for each in braces.expanded(_pattern("path", path))]
    required = [each for chain in draft.requires for each in _pattern("command", chain).split("&&")]
    return RuleDraft(
        secrets.redact(squeeze(_within("text", draft.text, MAX_TEXT))),
        draft.scope,
        list(dict.fromkeys(_command(_pattern("command", each)) for each in commands)),
        list(dict.fromkeys(_path(each, root) for each in spelled_out)),
        list(dict.fromkeys(_tool(_pattern("tool", each)) for each in tools)),
        list(dict.fromkeys(_command(each.strip()) for each in required)),
        draft.mode,
        draft.overrides,
    )


def no_act() -> str:
    return tr("A mode or a required command needs an act: give the rule a command, a path or a tool.")


def _tool(text: str) -> str:
    if not re.fullmatch(r"[\w-]+([./:][\w-]+)*", text, re.ASCII):
        raise CairnError(tr("{tool!r} would never match. Give one tool's name, as in create_issue.", tool=text))
    return text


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
    words = found[0].words
    leading = list(takewhile(lambda word: not word.startswith("-"), words))
    is_list = any("," in word for word in leading) or any(word.endswith(",") or word in _JOINING for word in words)
    has_placeholder = any(word.startswith(("[", "{", "$")) or word in ("...", "…") for word in words)
    if is_list or has_placeholder or (" " in words[0] and "/" not in words[0]):
        raise CairnError(
            tr(
                "{command!r} would never match. Give each command by itself, as it is typed and with no "
                'placeholder, as in "git push" and "git commit".',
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
    if not os.path.lexists(os.path.join(root, pattern.strip("/"))):
        _require_gitignore_form(text, pattern)
    return exception + pattern


def _require_gitignore_form(text: str, pattern: str) -> None:
    """Refuses a Windows path, a list, a regular expression, and quotes that were left on."""
    if any(not after.startswith(tuple("[]#! ")) for after in pattern.split("\\")[1:]):
        raise CairnError(tr("`{path}` would never match. Write / between folders, as in web/gen/.", path=text))
    is_list = any(sign in pattern for sign in (",", "|", ";", "\n", "/ ", " *"))
    if is_list or pattern.startswith(tuple("^'\"`")) or pattern.endswith("$"):
        raise CairnError(
            tr(
                "`{path}` would never match. Give each path by itself, as in a .gitignore: migrations/ or *.lock.",
                path=text,
            )
        )


def _is_elsewhere(pattern: str, root: str) -> bool:
    """`/etc/hosts` is. `/build` is not: it is how a .gitignore names the project's own folder."""
    first, _, rest = pattern[1:].partition("/")
    is_on_machine = pattern.startswith("/") and bool(rest) and os.path.isdir(os.sep + first)
    return is_on_machine and not os.path.lexists(os.path.join(root, first))
