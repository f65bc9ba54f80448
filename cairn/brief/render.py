"""Writes a brief as Markdown that the reader takes back."""

from __future__ import annotations

from cairn.brief import text_key
from cairn.i18n import tr
from cairn.support.text import fenced

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.brief import Buckets
    from cairn.support.fastjson import Json


def headings() -> dict[str, str]:
    return {
        "decisions": tr("Decisions"),
        "evidence": tr("Evidence"),
        "open_questions": tr("Open questions"),
        "constraints": tr("Constraints"),
        "verbatim": tr("Verbatim"),
        "next_steps": tr("Next steps"),
        "discarded": tr("Discarded"),
    }


def markdown(buckets: Buckets) -> str:
    filled = [(title, bucket) for bucket, title in headings().items() if buckets[bucket]]
    return "\n\n".join("\n".join([f"## {title}", *(bullet(b, i) for i in buckets[b])]) for title, b in filled)


def bullet(bucket: str, item: Json, remark: str = "") -> str:
    """`remark` goes before the text, in parentheses."""
    text, remark = item.get(text_key(bucket), ""), f"({remark}) " if remark else ""
    if bucket == "verbatim":
        label = " ".join(item.get("label", "").split())
        return "- " + _exact((remark + (f"{label}:" if label else "")).strip(), text, item.get("language", ""))
    tags = [item.get("id"), *(f"replaces {old}" for old in [", ".join(item.get("supersedes", ()))] if old)]
    tags += [value for value in (item.get("scope"), item.get("status")) if value in ("project", "proposed")]
    fields = [
        (tr("Why"), item.get("why")),
        (tr("Alternatives"), "; ".join(item.get("alternatives", ()))),
        (tr("Source"), item.get("source")),
    ]
    rows = ["- " + "".join(f"[{tag}] " for tag in tags if tag) + remark + _continued(text)]
    rows += [f"  - {name}: {_continued(value)}" for name, value in fields if value]
    if item.get("quote"):
        rows.append("  - " + _exact(tr("Quote") + ":", item["quote"]))
    return "\n".join(rows)


def _exact(lead: str, value: str, language: str = "") -> str:
    """Code stays unindented, so that it can be copied byte for byte."""
    if "\n" in value or "`" in value or value != value.strip() or language:
        return f"{lead}\n{fenced(value, language)}"
    return f"{lead} `{value}`".lstrip()


def _continued(text: str) -> str:
    """Further lines are indented, so that they cannot pass for a heading. Fenced code is left as it is."""
    if "\n" not in text:
        return text
    rows, fence = [], ""
    for number, row in enumerate(text.split("\n")):
        ticks = row[: len(row) - len(row.lstrip("`"))]
        opens = not fence and len(ticks) >= 3 and "`" not in row[len(ticks) :]
        rows.append(row if fence or opens or not number or row.startswith("  ") else "  " + row)
        if opens:
            fence = ticks
        elif fence and row.rstrip() == ticks and len(ticks) >= len(fence):
            fence = ""
    return "\n".join([*rows, fence] if fence else rows)
