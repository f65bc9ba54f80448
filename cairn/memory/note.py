"""One memory."""

from __future__ import annotations

from cairn.support import clock
from cairn.support.fastjson import text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

KINDS = ("gotcha", "convention", "decision", "fact")
MAX_TITLE, MAX_BODY, MAX_WHY, MAX_TOPIC = 200, 500, 2000, 200


class Note:
    """`record` is its save event. `status` is "current", "replaced" or "archived"."""

    def __init__(self, record: Json, status: str = "current") -> None:
        self.record, self.status = record, status
        self.id, self.kind = text_at(record, "id"), text_at(record, "kind")
        self.title, self.body, self.why = (text_at(record, key) for key in ("title", "body", "why"))
        self.topic, self.anchor = text_at(record, "topic_key"), text_at(record, "anchor_path").replace("\\", "/")
        self.saved: float = record.get("ts", 0) / 1e9
        self.problem = ""  # what is wrong with its anchor, once somebody has looked

    @property
    def lines(self) -> tuple[int, int] | None:
        lines = self.record.get("anchor_lines")
        valid = isinstance(lines, list) and len(lines) == 2 and all(type(number) is int for number in lines)
        return (lines[0], lines[1]) if lines and valid else None

    @property
    def place(self) -> str:
        """The anchor as a user writes it."""
        return f"{self.anchor}:{self.lines[0]}-{self.lines[1]}" if self.lines else self.anchor

    @property
    def content(self) -> str:
        """Equal for an exact repeat."""
        return "\0".join([self.kind, self.title, self.body, self.why, self.topic, self.place])

    def as_json(self) -> Json:
        return {
            "id": self.id,
            "kind": self.kind,
            "title": self.title,
            "body": self.body,
            "why": self.why or None,
            "topic": self.topic or None,
            "anchor": self.place or None,
            "stale": bool(self.problem),
            "anchor_problem": self.problem or None,
            "status": self.status,
            "time": clock.iso(self.saved),
        }
