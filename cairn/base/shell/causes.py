"""Picks the lines of a command's output that name the cause of its failure."""

from __future__ import annotations

import re

from cairn.base.plumbing.records import record
from cairn.base.plumbing.text import without_colours
from cairn.base.shell import error_shapes, signature
from cairn.base.shell.error_shapes import CAUSE, HEADING, MESSAGE, NAME, VERDICT

MAX_LINES = 5
_MAX_ROW = 2000

# Patterns are compiled on use, since most failures need few of them.
_TASK_LABEL = r"^\[[a-z][\w:.-]*\] "  # task runners put it before each row of a task's output
_ALL_PASSED = r"0 fail$|ok\s+\S+\s+[\d(]|=* ?\d+ passed(?!.*(?:failed|error))|Tests:?\s+\d+ passed"
_RULE_HEADING = r"(?:at )?(\S+ [\w/]+(?: +FIXABLE)?) +━━"  # of a report whose message follows a cross
_FRAME_IN_TEST = r"at .*\.(?:test|spec)\.\w+:\d"
_SIGNED = r"[\w()/.:-]+(?: [\w/]+(?: FIXABLE)?)?: "  # by a program, or with a place and a rule
_CHATTER = ("--- PASS", "=== ", "ok ", "ok\t", "hint: ", "$ ")
_LIKELY = ("error", "failed", "fatal", "not found", "no such", "no match", "denied", "cannot", "exception", "invalid")
# A line with one of these is the same for many causes.
_SAYING_LITTLE = (
    *("AssertionError", "expect(", "Expected value", "Not equal", "Should be", "Received unexpected"),
    *("error: usage", "failed to push", "could not apply", "HTTP 4", "HTTP 5", "non-zero exit status"),
    *("directory not found", "no matches found", "parse error near", "unmatched"),
)
_MISTYPED_PATH = r"(?!\w+Error|Error:)[\w():]+: .*[Nn]o such file or directory"


@record
class _Row:
    text: str
    role: str
    following: str

    @property
    def is_provoked(self) -> bool:
        """An error that a test made itself, and that the code under test only logged."""
        is_plain = self.text.startswith(("error: ", "Error: ")) and not self.text.startswith("expect", len("error: "))
        return is_plain and self.following.startswith("at ") and bool(re.match(_FRAME_IN_TEST, self.following))


def in_output(output: str, *, has_failed: bool) -> list[str]:
    """One line for each distinct cause. Unless the command `has_failed` for sure, only recognised ones."""
    rows = _rows(output)
    found = _recognised(rows)
    if not found and has_failed:
        found = _likely(rows)
    if not found:
        found = [row.text for row in rows if row.role == VERDICT][:1]
    return _distinct(found) if len(found) > 1 else found


def _distinct(found: list[str]) -> list[str]:
    distinct: dict[str, str] = {}
    for line in found:
        distinct.setdefault(signature.of(line) or line, line)
        if len(distinct) == MAX_LINES:
            break
    return list(distinct.values())


def is_specific(line: str) -> bool:
    """Whether a stored line says what is wrong, so that the same line means the same trouble."""
    role = error_shapes.role_of(line, error_shapes.present_in(line))
    if role in (VERDICT, NAME) or any(sign in line for sign in _SAYING_LITTLE) or len(signature.of(line).split()) < 2:
        return False
    if "o such file" in line and re.match(_MISTYPED_PATH, line):
        return False
    return bool(role or line.startswith(("thread '", "CMake Error")) or re.match(_SIGNED, line))


def _rows(output: str) -> list[_Row]:
    output = without_colours(output)
    if output.startswith("[") or "\n[" in output:
        output = re.sub(_TASK_LABEL, "", output, flags=re.MULTILINE)
    texts = [text[:_MAX_ROW] for text in map(str.strip, output.splitlines()) if text]
    shapes = error_shapes.present_in(output)
    return [_Row(text, error_shapes.role_of(text, shapes), after) for text, after in zip(texts, [*texts[1:], ""])]


def _recognised(rows: list[_Row]) -> list[str]:
    """What compilers, linters and test runners say, then other messages."""
    diagnostics: list[str] = []
    messages: list[str] = []
    for row in rows:
        if found := _diagnosed(row):
            diagnostics += found
        elif row.role == MESSAGE and not row.is_provoked:
            messages.append(row.text)
        elif row.text.startswith("During handling of"):  # the exception before it was caught
            del messages[-1:]
        elif messages and not diagnostics and re.match(_ALL_PASSED, row.text):
            messages.clear()
    return diagnostics + messages


def _diagnosed(row: _Row) -> list[str]:
    text, following = row.text, row.following
    if row.role == HEADING:
        return [f"{text.rstrip(':')}: {following}"]
    if row.role in (CAUSE, NAME):
        is_elaborated = "error TS" in text and following.startswith(("Property '", "Type '", "Types of "))
        return [text, following] if is_elaborated else [text]
    if following.startswith("--> ") and not text.startswith(("warning", "note", "help")):
        return [f"{following.removeprefix('--> ')}: {text}"]
    if following.startswith("×") and (heading := re.match(_RULE_HEADING, text)):
        return [f"{heading[1]}: {following[1:].strip()}"]
    return []


def _likely(rows: list[_Row]) -> list[str]:
    """The last rows that sound like an error, or else the last rows."""
    texts = [row.text for row in rows if not (row.role == VERDICT or row.is_provoked or row.text.startswith(_CHATTER))]
    likely = [text for text in texts if any(sign in text.lower() for sign in _LIKELY)]
    signed = [text for text in likely if re.match(_SIGNED, text)]
    return signed[-3:] or likely[-3:] or texts[-2:]
