"""The seven-bucket brief."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

    Buckets = dict[str, list[Json]]

# Each bucket's JSON key, and the kind of the ledger entries that its items become.
KINDS = {
    "decisions": "decision",
    "evidence": "evidence",
    "open_questions": "open_question",
    "constraints": "constraint",
    "verbatim": "verbatim",
    "next_steps": "next_step",
    "discarded": "discarded",
}
MAX_BYTES = 4 << 20
MAX_ITEMS = 20_000


def text_key(bucket: str) -> str:
    return "claim" if bucket == "evidence" else "text"


class Brief:
    """`text` is the whole brief as Markdown, `buckets` its items in object form, `notes` what stood outside them.

    `form` is "brief", or says why there are no buckets: "summary" or "verbatim-fallback".
    """

    def __init__(self, text: str, buckets: Buckets | None = None, notes: str = "", form: str = "brief") -> None:
        self.text, self.notes, self.form = text, notes, form
        self.is_over_limit = False  # it has too many items, and is a summary for that reason
        self.buckets: Buckets = {bucket: (buckets or {}).get(bucket, []) for bucket in KINDS}

    def items(self) -> list[Json]:
        return [item for items in self.buckets.values() for item in items]

    @property
    def item_count(self) -> int:
        return sum(map(len, self.buckets.values()))
