"""Reduces the commands that a session ran to the distinct ones that are worth knowing again."""

from __future__ import annotations

from cairn.support.text import squeeze

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.history.event import Command

_LOOKING = {"ls", "cat", "head", "tail", "grep", "rg", "find", "wc", "echo", "sed", "sleep", "true", "cairn", "nl", ""}
_FILTERS = {*_LOOKING, "egrep", "less", "sort", "uniq", "cut"}
_SETTING_UP = ("cd", "export", "source", ".", "set")
_CONTROL = {"for", "while", "if", "case", "do", "then", "function", "{", "("}
_MAX_LINES = 8


class Step:
    """`context` is the `cd` or `export` that it needs. `failure` is None unless its last run failed."""

    def __init__(self, context: str, action: str) -> None:
        self.context, self.action = context, action
        self.runs = 0
        self.failure: Command | None = None

    @property
    def line(self) -> str:
        return f"{self.context} && {self.action}" if self.context else self.action

    @property
    def is_one_off(self) -> bool:
        return self.runs == 1 and (self.action.startswith("git commit") or len(self.action) > 200)


def distinct(events: list[Command], root: str) -> list[Step]:
    """The most recently run first."""
    found: dict[tuple[str, str], Step] = {}
    for event in events:
        # A search at the end of a pipe exits 1, silently, when it finds nothing.
        failed = bool(event.failure or (event.exit_code and "| grep" not in event.text))
        actions = steps(with_folder(event), root)
        for place, key in enumerate(actions):
            step = found[key] = found.pop(key, Step(*key))
            step.runs += 1
            if not failed:
                step.failure = None
            elif step.runs == 1 or step.failure or place == len(actions) - 1:  # not one that is known to work
                step.failure = event
    return list(reversed(found.values()))


def with_folder(command: Command) -> str:
    return f'cd "{command.folder}" && {command.text}' if command.folder else command.text


def steps(command: str, root: str) -> list[tuple[str, str]]:
    """Each step that does something, with its context, and without what only filters its output."""
    context: list[str] = []
    found = []
    for step in (step for line in _lines(command) for step in _split(line, "&&")):
        parts = _split(step, "|")
        while len(parts) > 1 and _program(parts[-1]) in _FILTERS and "||" not in step:
            parts.pop()
        action = squeeze("|".join(parts)).removesuffix("2>&1").strip()
        if _program(action) in _SETTING_UP and ";" not in action:
            context += _from_root(action, root)
        elif "<<" not in action and _does_something(action):
            found.append((" && ".join(context), action))
    return found


def _lines(command: str) -> list[str]:
    """Without comments and here-documents. A longer script was written for the moment, and has none."""
    if "\n" not in command:
        return [command]
    kept, closer = [], ""
    for row in command.replace("\\\n", " ").split("\n"):
        if closer:
            closer = "" if row.strip() == closer else closer
        elif not row.lstrip().startswith("#"):
            kept.append(row)
            closer = _program(row.partition("<<")[2].lstrip("-")).strip("'\"") if "<<<" not in row else ""
    rows = [row for row in _split("\n".join(kept), "\n") if row.strip()]
    return rows if len(rows) <= _MAX_LINES and _CONTROL.isdisjoint(map(_program, rows)) else []


def _does_something(action: str) -> bool:
    return any(_program(part) not in _LOOKING for piece in _split(action, ";") for part in _split(piece, "|"))


def _from_root(action: str, root: str) -> list[str]:
    """A `cd` relative to the project, or nothing if it only goes there."""
    folder = action.removeprefix("cd ").strip("'\"").rstrip("/")
    if not root or not (folder + "/").startswith(root + "/"):
        return [action] if _program(action) != "set" else []
    below = folder[len(root) + 1 :]
    return [f'cd "{below}"' if " " in below else f"cd {below}"] if below else []


def _program(step: str) -> str:
    return next(iter(step.split(None, 1)), "")


def _split(text: str, separator: str) -> list[str]:
    """Outside quotes and parentheses."""
    if separator not in text:
        return [text]
    parts, start, quote, depth, escaped = [], 0, "", 0, False
    for place, character in enumerate(text):
        if escaped or (character == "\\" and quote != "'"):
            escaped = not escaped
        elif quote:
            quote = "" if character == quote else quote
        elif character in "'\"`":
            quote = character
        elif character in "()":
            depth += 1 if character == "(" else -1
        elif depth <= 0 and place >= start and text.startswith(separator, place):
            parts.append(text[start:place])
            start = place + len(separator)
    return [*parts, text[start:]]
