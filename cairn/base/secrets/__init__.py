"""Finds credentials in text, and takes them out."""

from __future__ import annotations

from cairn.base.plumbing.text import well_formed
from cairn.base.secrets import assignments, commands, prefixed, rules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from cairn.base.secrets.rule import Detector

_MAX_PASSES = 8
_SHORT, _MAX_KNOWN = 300, 10_000
_known_clean: set[str] = set()  # in a transcript, the same paths and commands come again and again
_BY_STEM: dict[str, list[Detector]] = {}
for _rule in (*rules.RULES, *commands.RULES, *assignments.RULES):
    for _stem in _rule.stems:
        _BY_STEM.setdefault(_stem, []).append(_rule)
# A text without a root need not be searched for the stems that hold it.
_ROOTS = ("pass", "pwd", "key", "token", "secret", "auth", "cred", "value")
_BY_ROOT: dict[str, list[str]] = {}
for _stem in _BY_STEM:
    _root = next((root for root in _ROOTS if root in _stem), _stem)
    _BY_ROOT.setdefault(_root, []).append(_stem)


def find(text: str) -> list[tuple[int, int, str]]:
    """The start, end and kind of each secret, in order. Overlapping finds are joined."""
    spans = prefixed.spans(text)
    low = text.lower()
    roots = [root for root in _BY_ROOT if root in low]
    if not (spans or roots):
        return []
    stems = [stem for root in roots for stem in _BY_ROOT[root] if stem in low]
    for rule in dict.fromkeys(rule for stem in stems for rule in _BY_STEM[stem]):
        if rule.is_cued(low):
            spans += rule.spans(text)
    return _joined(spans)


def _joined(spans: list[tuple[int, int, str]]) -> list[tuple[int, int, str]]:
    joined: list[tuple[int, int, str]] = []
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if joined and start < joined[-1][1]:
            first_start, first_end, first_kind = joined.pop()
            joined.append((first_start, max(end, first_end), first_kind))
        else:
            joined.append((start, end, kind))
    return joined


def redact(text: str) -> str:
    """Text that is fit to store: no secret, and valid Unicode."""
    if text in _known_clean:
        return text
    text = well_formed(text)
    # Taking one secret out can bring the next within a pattern's reach.
    for _ in range(_MAX_PASSES):
        spans = find(text)
        if not spans:
            if len(text) <= _SHORT and len(_known_clean) < _MAX_KNOWN:
                _known_clean.add(text)
            break
        text = _without(spans, text)
    return text


def _without(spans: list[tuple[int, int, str]], text: str) -> str:
    parts = []
    position = 0
    for start, end, kind in spans:
        parts += [text[position:start], f"[redacted: {kind}]"]
        position = end
    return "".join([*parts, text[position:]])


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
