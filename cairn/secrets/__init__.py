"""Finds credentials in text, and takes them out."""

from __future__ import annotations

from cairn.secrets.rules import CUES
from cairn.support.text import well_formed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


def _is_assigned(cue: str, low: str) -> bool:
    """Talk of tokens and keys is common, and the patterns for assignments are the slow ones."""
    return any(after[:30].lstrip("ordt\\\"'`*] \t")[:1] in ("=", ":") for after in low.split(cue)[1:])


def find(text: str) -> list[tuple[int, int, str]]:
    """The start, end and kind of each secret, in order. Overlapping finds are joined."""
    low = text.lower()
    rules = [rule for cue, rule in CUES if cue in low and (not rule.needs_sign or _is_assigned(cue, low))]
    if not rules:
        return []
    spans = [span for rule in dict.fromkeys(rules) for span in rule.spans(text)]
    joined: list[tuple[int, int, str]] = []
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if joined and start < joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]), joined[-1][2])
        else:
            joined.append((start, end, kind))
    return joined


def redact(text: str) -> str:
    """Text that is fit to store: no secret, and valid Unicode."""
    parts, position = [], 0
    for start, end, kind in find(text):
        parts += [text[position:start], f"[redacted: {kind}]"]
        position = end
    return well_formed("".join([*parts, text[position:]]) if parts else text)


def redact_all(value: Any) -> Any:
    """`redact` for every string in a JSON value."""
    if isinstance(value, dict):
        return {redact(key): redact_all(item) for key, item in value.items()}
    if isinstance(value, list):
        return [redact_all(item) for item in value]
    return redact(value) if isinstance(value, str) else value


def outside_secrets(values: Sequence[str], text: str) -> list[str]:
    """Drops each value that `text` shows to be part of a secret: on its own it would not be recognised."""
    hidden = "\0".join(text[start:end] for start, end, _ in find(text))
    shown = redact(text)
    return [value for value in values if value not in hidden or value in shown or find(value)]
