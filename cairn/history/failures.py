"""The telling part of a command's output."""

from __future__ import annotations

from cairn import secrets
from cairn.support.text import clip

_BEGINNINGS = ("error:", "error[", "ERROR ", "FAIL", "--- FAIL", "npm error", "npm ERR!", "Traceback (", "make: ***")
_WITHIN = (": error:", ": error ", " - error TS", "' panicked at")
_LIKELY = ("error", "failed", "fatal", "not found", "no such", "denied", "cannot", "exception")


def telling(command: str, code: int | None, output: str) -> str:
    """Redacted. Nothing for a command that went well; but `make | tail` exits 0 even when it did not."""
    is_piped = "|" in command and not command.startswith(("git ", "cat ", "grep ", "rg ", "find ", "ls "))
    if not code and not ((is_piped or code is None) and any(sign in output for sign in (*_BEGINNINGS, *_WITHIN))):
        return ""
    excerpt = output if len(output) < 40_000 else output[:20_000] + "\n" + output[-20_000:].partition("\n")[2]
    if "\x1b" in excerpt:
        first, *coloured = excerpt.split("\x1b[")
        excerpt = first + "".join(part.lstrip("0123456789;")[1:] for part in coloured)
    # A private key spans lines, so it must go before lines are picked.
    rows = [row for row in (secrets.redact(excerpt) if "-----" in excerpt else excerpt).split("\n") if row.strip()]
    picked = [row for row in rows if row.startswith(_BEGINNINGS) or any(sign in row for sign in _WITHIN)]
    if not (code or picked):
        return ""
    picked = [row for row in picked if not row.startswith("Traceback")]
    picked = picked or [row for row in rows if any(sign in row.lower() for sign in _LIKELY)][-3:] or rows[-2:]
    return " | ".join(clip(secrets.redact(row[:2000]), 200) for row in list(dict.fromkeys(picked))[:3])
