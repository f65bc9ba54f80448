"""MEMORY.md: the most useful memories, one a line."""

from __future__ import annotations

import os

from cairn.base import wrapper
from cairn.base.i18n import age_of, tr
from cairn.base.plumbing import files
from cairn.base.plumbing.text import clip, printable
from cairn.stores.memory import anchors
from cairn.stores.memory.index import Index
from cairn.stores.memory.note import KINDS, MAX_BODY, MAX_TITLE, Note

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

MAX_CHARACTERS = 3000
_MAX_PER_KIND = 40
_FRAME = 250  # for the heading and the count of the rest


def most_useful(index: Index, root: str) -> list[Note]:
    """The pinned ones, then the newest of each kind in turn, so that no kind crowds out another.

    Among the pinned and among the rest, pitfalls lead and stale notes come last.
    """
    chosen = []
    room = MAX_CHARACTERS - _FRAME
    for note in _in_turns(index):
        room -= len(line(note)) + 1
        if room < 0:
            break
        chosen.append(note)
    anchors.examine(root, chosen)
    while sum(len(line(note)) + 1 for note in chosen) > MAX_CHARACTERS - _FRAME:  # the marks take room too
        chosen.pop()
    return sorted(chosen, key=lambda note: (not note.is_pinned, bool(note.problem), _weight(note)))


def _in_turns(index: Index) -> Iterator[Note]:
    yield from index.pinned(_MAX_PER_KIND)
    queues = index.newest(_MAX_PER_KIND)
    for _ in range(_MAX_PER_KIND):
        turn = [next(queue, None) for queue in queues]
        yield from sorted((note for note in turn if note and not note.is_pinned), key=_weight)


def line(note: Note) -> str:
    parts = [f"- [{note.id}] {note.kind}: {clip(note.title, MAX_TITLE)}"]
    if note.body not in ("", note.title):
        parts.append(f"— {clip(note.body, MAX_BODY)}")
    if note.why:
        parts.append(f"({tr('Why')}: {clip(note.why, 300)})")
    if note.anchor:
        parts.append(f"[{staleness(note) or clip(note.place, 200)}]")
    return printable(" ".join(" ".join(parts).split()))


def staleness(note: Note) -> str:
    if not note.problem:
        return ""
    values = {"path": clip(note.place, 200), "problem": anchors.explained(note.problem), "age": age_of(note.saved)}
    return tr("STALE, saved {age}; {path}: {problem}", **values)


def render(index: Index, root: str) -> str:
    return text_of(most_useful(index, root), index.state["count"])


def text_of(notes: list[Note], count: int) -> str:
    rows = ["# " + tr("Project memory"), "", tr("Made from events.jsonl by Cairn; edits here are lost."), ""]
    rows += [wrapper.defuse(line(note)) for note in notes]
    if more := count - len(notes):
        rows += ["", tr("Left out: {counts}. See {commands}.", counts=more, commands="`cairn search`")]
    return "\n".join(rows).rstrip() + "\n"


def write(folder: str, text: str) -> None:
    path = os.path.join(folder, "MEMORY.md")
    if files.read_bytes(path) != text.encode():
        try:
            files.write(path, text, 0o666)
        except OSError:
            pass  # in a read-only checkout it is only printed


def _weight(note: Note) -> int:
    return KINDS.index(note.kind) if note.kind in KINDS else len(KINDS)
