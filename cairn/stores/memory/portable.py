"""Fits an event to what cairn-mem reads, for it refuses a whole file over one line that it does not.

A value that had to change is kept under ORIGINALS, a key that it ignores, and Cairn reads it from there.
"""

from __future__ import annotations

from cairn.base.plumbing.text import digest, well_formed
from cairn.stores.memory.note import KINDS, MAX_BODY, MAX_KEYWORDS, MAX_TITLE, MAX_WHY, ORIGINALS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

_LIMITS = {
    "title": MAX_TITLE,
    "body": MAX_BODY,
    "why": MAX_WHY,
    "keywords": MAX_KEYWORDS,
    "topic_key": 100,
    "source": 100,
    "anchor_path": 500,
    "anchor_hash": 64,
}
_ID_LENGTH = 12
_CONTROLS = {**dict.fromkeys([*range(32), 127], "\ufffd"), **dict.fromkeys(b"\t\n\v\f\r", " ")}
_CONTROLS_IN_PROSE = {code: sign for code, sign in _CONTROLS.items() if code not in b"\t\n"}


def fitted(event: Json) -> Json:
    line = {key: _fitted_value(key, value) for key, value in event.items()}
    if event["op"] == "save":
        line.setdefault("body", "")
    originals = {key: value for key, value in event.items() if value is not None and line[key] != value}
    if originals:
        line[ORIGINALS] = originals
    return line


def restored(line: Json) -> Json:
    """An original counts only while its stand-in is unchanged, so that an edit by hand takes effect."""
    event = dict(line)
    originals = event.pop(ORIGINALS)
    if isinstance(originals, dict):
        for key, original in originals.items():
            if _fitted_value(key, original) == line.get(key):
                event[key] = original
    return event


def _fitted_value(key: str, value: object) -> object:
    if key == "id":
        return _id(str(value))
    if key == "kind":
        return value if value in KINDS else "fact"
    if key == "pinned":
        return int(value == 1)
    if key not in _LIMITS:
        return value
    if not isinstance(value, str):
        return "" if key == "body" else None
    return _text(key, well_formed(value))


def _id(name: str) -> str:
    if len(name) == _ID_LENGTH and not name.strip("0123456789abcdef"):
        return name
    return digest(well_formed(name))[:_ID_LENGTH]


def _text(key: str, text: str) -> str | None:
    limit = _LIMITS[key]
    plain = text.translate(_CONTROLS_IN_PROSE if key in ("body", "why") else _CONTROLS)
    if key == "anchor_path" and _may_leave_project(text):
        return None
    if plain == text and len(text) <= limit:
        return text
    if key in ("anchor_path", "anchor_hash"):  # an altered one would make the note stale for good
        return None
    if key == "topic_key":  # two topics must stay two, or one note would replace the other
        ending = "~" + digest(text)[:8]
        return plain[: limit - len(ending)] + ending
    if len(plain) > limit:
        return plain[: limit - 1] + "…"
    return plain


def _may_leave_project(path: str) -> bool:
    parts = path.replace("\\", "/").split("/")
    has_drive = path[1:2] == ":"
    return has_drive or path.startswith(("/", "\\")) or ".." in parts
