"""What a search asks for: its words, the kind of answer that its wording points to, and its filters."""

from __future__ import annotations

import re
import time

from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import clock
from cairn.stores.fulltext import query

HISTORY_KINDS = ("user", "assistant", "command", "edit", "plan", "report", "summary", "task", "tasks", "goal")
LEDGER_KINDS = ("brief", "decision", "constraint", "evidence", "open_question", "verbatim", "next_step", "discarded")
KINDS = (*HISTORY_KINDS, *LEDGER_KINDS, "convention", "gotcha", "fact")

_SAYING = "say said ask asked tell told want wanted request requested mention mentioned complain complained"
_SAYING += " feedback instruction instructions preference gesagt wollte"
_CHANGING = "change changed edit edited touch touched modify modified add added create created introduce introduced"
# A cue, the words that only frame such a question, and the kind of record that answers it.
_WORDINGS = (
    (rf"\b(?:i|me|my|ich)\b.*\b(?:{'|'.join(_SAYING.split())})\b|\bthe user\b|^user\b", f"user {_SAYING}", "user"),
    (rf"\b(?:session|who|when|where)\b.*\b(?:{'|'.join(_CHANGING.split())})\b", f"session {_CHANGING}", "edit"),
    (r"\bcommand\b(?! not found)|\bhow\b.*\b(?:run|ran)\b", "command", "command"),
)
_LINE_NUMBERS = re.compile(r"(?<=[a-z])(?::\d+:\d+|\(\d+,\d+\))")  # of an error, which has moved since
_UNITS = {"m": 60, "h": 3600, "d": clock.DAY, "w": 7 * clock.DAY}


class Question:
    def __init__(self, text: str, kind: str = "", since: str = "", session: str = "") -> None:
        self.text = text[: query.MAX_CHARACTERS]
        self.kind = _checked_kind(kind)
        self.since = _moment(since) if since.strip() else 0.0
        self.session = session.strip()
        self.answered_by = ""  # a kind of record
        frame = ""
        for cue, words, answer in _WORDINGS:
            if re.search(cue, self.text[:300].lower()):
                frame, self.answered_by = words, answer
                break
        self.words = query.words_of(_LINE_NUMBERS.sub("", self.text), frozenset(frame.split()))

    @property
    def has_filter(self) -> bool:
        return bool(self.kind or self.since or self.session)

    def admits(self, kind: str, moment: float, session: str) -> bool:
        return self.kind in ("", kind) and moment >= self.since and session.startswith(self.session)


def _checked_kind(kind: str) -> str:
    kind = kind.strip().lower()
    if kind and kind not in KINDS:
        raise CairnError(tr("There is no kind {kind!r}. Choose from {kinds}.", kind=kind, kinds=", ".join(KINDS)))
    return kind


def _moment(since: str) -> float:
    span = re.fullmatch(r"(\d{1,6}) ?([mhdw])", since.strip().lower())
    if span:
        return max(time.time() - int(span[1]) * _UNITS[span[2]], 0)
    try:
        return clock.parse_iso(since)
    except (ValueError, OverflowError):
        raise CairnError(tr("since must be a date like 2026-01-31, or a span like 12h, 3d or 2w.")) from None
