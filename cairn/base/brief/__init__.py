"""The seven-bucket brief."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    class Item(TypedDict, total=False):
        """One item of a bucket. brief.schema.json says which bucket may have which field."""

        id: str  # of the ledger entry that the item restates or ends
        text: str
        claim: str  # evidence has this in place of `text`
        why: str
        status: str
        scope: str
        alternatives: list[str]
        supersedes: list[str]
        source: str
        quote: str
        type: str
        label: str
        language: str
        # These two are added when the brief is checked against the transcript.
        check: str  # "verified" or "unverified"
        originals: list[str]  # "miscopied → original"

    # Items by bucket, as a JSON document. `Brief.items` and `Brief.items_in` give them their type.
    Buckets = dict[str, list[Any]]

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


def text_of(bucket: str, item: Item) -> str:
    return item["claim"] if bucket == "evidence" else item["text"]


class Brief:
    """`text` is the whole brief as Markdown, `buckets` its items in object form, `prose` what stood outside them.

    `form` is "brief", or says why there are no buckets: "summary" or "verbatim-fallback".
    """

    def __init__(self, text: str, buckets: Buckets | None = None, prose: str = "", form: str = "brief") -> None:
        self.text = text
        self.prose = prose
        self.form = form
        self.title = ""  # of its task
        self.is_over_limit = False  # it has too many items, and is a summary for that reason
        self.buckets: Buckets = {bucket: (buckets or {}).get(bucket, []) for bucket in KINDS}

    def items_in(self, bucket: str) -> list[Item]:
        return self.buckets[bucket]

    def items(self) -> list[Item]:
        return [item for items in self.buckets.values() for item in items]

    @property
    def item_count(self) -> int:
        return sum(map(len, self.buckets.values()))
