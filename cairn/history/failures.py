"""Picks the lines of a command's output that say why it failed."""

from __future__ import annotations

from cairn import secrets
from cairn.support.text import clip

_BEGINNINGS = ("error:", "error[", "ERROR ", "FAIL", "--- FAIL", "npm error", "npm ERR!", "Traceback (", "make: ***")
_WITHIN = (": error:", ": error ", " - error TS", "' panicked at")
_LIKELY = ("error", "failed", "fatal", "not found", "no such", "denied", "cannot", "exception")
_READING_COMMANDS = ("git ", "cat ", "grep ", "rg ", "find ", "ls ")  # their output may quote errors
_END_CHARACTERS = 20_000  # of a long output, this much is read at each end


def telling(command: str, code: int | None, output: str) -> str:
    """Up to three redacted lines that explain a failure, or nothing if the command succeeded."""
    if not code and not _may_have_failed(command, code, output):
        return ""
    rows = _rows(output)
    error_rows = [row for row in rows if _is_error(row)]
    if not code and not error_rows:
        return ""
    distinct = list(dict.fromkeys(_most_informative(error_rows, rows)))
    return " | ".join(clip(secrets.redact(row[:2000]), 200) for row in distinct[:3])


def _may_have_failed(command: str, code: int | None, output: str) -> bool:
    """For an exit code that is unknown or 0: `make | tail` exits 0 even when make fails."""
    is_piped = "|" in command and not command.startswith(_READING_COMMANDS)
    if code is not None and not is_piped:
        return False
    return any(sign in output for sign in (*_BEGINNINGS, *_WITHIN))


def _rows(output: str) -> list[str]:
    if len(output) >= 2 * _END_CHARACTERS:
        output = output[:_END_CHARACTERS] + "\n" + output[-_END_CHARACTERS:].partition("\n")[2]
    if "\x1b" in output:
        output = _without_colours(output)
    if "-----" in output:  # a private key spans lines, so it must go before lines are picked
        output = secrets.redact(output)
    return [row for row in output.split("\n") if row.strip()]


def _without_colours(output: str) -> str:
    first, *coloured = output.split("\x1b[")
    return first + "".join(part.lstrip("0123456789;")[1:] for part in coloured)


def _is_error(row: str) -> bool:
    return row.startswith(_BEGINNINGS) or any(sign in row for sign in _WITHIN)


def _most_informative(error_rows: list[str], rows: list[str]) -> list[str]:
    """Recognised errors, or else the last rows that sound like one, or else the last rows."""
    specific = [row for row in error_rows if not row.startswith("Traceback")]
    if specific:
        return specific
    likely = [row for row in rows if any(sign in row.lower() for sign in _LIKELY)]
    if likely:
        return likely[-3:]
    return rows[-2:]
