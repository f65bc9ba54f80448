"""One memory."""

from __future__ import annotations

from cairn.base.plumbing import clock
from cairn.base.plumbing.jsondata import strings_in, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from cairn.base.plumbing.jsondata import Json

    class NoteJson(TypedDict):
        """A memory as `--json` and the tools give it."""

        id: str
        kind: str
        title: str
        body: str
        why: str | None
        topic: str | None
        keywords: str | None
        pinned: bool
        saved_by: str | None
        anchor: str | None
        stale: bool
        anchor_problem: str | None
        status: str
        time: str


KINDS = ("gotcha", "convention", "decision", "fact")
RULE_TOPIC = "rule/"  # begins the topic of a promoted rule, so that the index finds them at once
RULE_FIELDS = ("commands", "paths", "tools", "requires", "mode")
MAX_TITLE, MAX_BODY, MAX_WHY, MAX_TOPIC = 200, 500, 2000, 200
MAX_KEYWORDS = 200
ORIGINALS = "cairn_original"  # a key of a line in events.jsonl; see `portable`
ANCHOR_KEYS = (
    "anchor_path",
    "anchor_hash",
    "anchor_lines",
    "anchor_lines_hash",
    "anchor_lines_bytes",
    "anchor_lines_edges",
)


class Note:
    """`record` is its save event. `status` is "current", "replaced" or "archived"."""

    def __init__(self, record: Json, status: str = "current") -> None:
        self.record = record
        self.status = status
        self.id = text_at(record, "id")
        self.kind = text_at(record, "kind")
        self.title = text_at(record, "title")
        self.body = text_at(record, "body")
        self.why = text_at(record, "why")
        self.topic = text_at(record, "topic_key")
        self.keywords = text_at(record, "keywords")
        self.is_pinned: bool = record.get("pinned") == 1
        self.anchor = text_at(record, "anchor_path").replace("\\", "/")
        self.saved: float = record.get("ts", 0) / 1e9
        self.problem = ""  # what is wrong with its anchor; `anchors.examine` sets it

    @property
    def lines(self) -> tuple[int, int] | None:
        lines = self.record.get("anchor_lines")
        if isinstance(lines, list) and len(lines) == 2 and all(type(number) is int for number in lines):
            return lines[0], lines[1]
        return None

    @property
    def place(self) -> str:
        """The anchor as a user writes it."""
        return f"{self.anchor}:{self.lines[0]}-{self.lines[1]}" if self.lines else self.anchor

    @property
    def is_rule(self) -> bool:
        return self.topic.startswith(RULE_TOPIC) and "rule_commands" in self.record

    def of_rule(self, name: str) -> list[str]:
        """`name` is one of `RULE_FIELDS`."""
        return strings_in(self.record.get(f"rule_{name}"))

    @property
    def content(self) -> str:
        """Equal for an exact repeat."""
        guard = [each for name in RULE_FIELDS for each in self.of_rule(name)] if self.is_rule else []
        return "\0".join([self.kind, self.title, self.body, self.why, self.topic, self.place, *guard])

    def as_json(self) -> NoteJson:
        return {
            "id": self.id,
            "kind": self.kind,
            "title": self.title,
            "body": self.body,
            "why": self.why or None,
            "topic": self.topic or None,
            "keywords": self.keywords or None,
            "pinned": self.is_pinned,
            "saved_by": text_at(self.record, "source") or None,
            "anchor": self.place or None,
            "stale": bool(self.problem),
            "anchor_problem": self.problem or None,
            "status": self.status,
            "time": clock.iso(self.saved),
        }
