"""Writes a brief as Markdown that the reader takes back."""

from __future__ import annotations

from cairn.base.brief import text_key
from cairn.base.i18n import tr
from cairn.base.plumbing.text import fenced

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.brief import Buckets
    from cairn.base.plumbing.jsondata import Json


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


def markdown(buckets: Buckets, task: str = "") -> str:
    sections = [f"Task: {task}"] if task else []
    for bucket, title in headings().items():
        if buckets[bucket]:
            bullets = [bullet(bucket, item) for item in buckets[bucket]]
            sections.append("\n".join([f"## {title}", *bullets]))
    return "\n\n".join(sections)


def bullet(bucket: str, item: Json, remark: str = "") -> str:
    """`remark` goes before the text, in parentheses."""
    text = item.get(text_key(bucket), "")
    lead = f"({remark}) " if remark else ""
    if bucket == "verbatim":
        if label := " ".join(item.get("label", "").split()):
            lead += f"{label}:"
        return "- " + _exact(lead.strip(), text, item.get("language", ""))
    fields = [
        (tr("Why"), item.get("why")),
        (tr("Alternatives"), "; ".join(item.get("alternatives", ()))),
        (tr("About"), ", ".join(item.get("about", ()))),
        (tr("Source"), item.get("source")),
    ]
    rows = ["- " + _tags(item) + lead + _continued(text)]
    rows += [f"  - {name}: {_continued(value)}" for name, value in fields if value]
    if item.get("quote"):
        rows.append("  - " + _exact(tr("Quote") + ":", item["quote"]))
    return "\n".join(rows)


def _tags(item: Json) -> str:
    tags = [item.get("id")]
    if replaced := ", ".join(item.get("supersedes", ())):
        tags.append(f"replaces {replaced}")
    tags += [value for value in (item.get("scope"), item.get("status")) if value in ("project", "proposed")]
    return "".join(f"[{tag}] " for tag in tags if tag)


def _exact(lead: str, value: str, language: str = "") -> str:
    """Code stays unindented, so that it can be copied byte for byte."""
    if "\n" in value or "`" in value or value != value.strip() or language:
        return f"{lead}\n{fenced(value, language)}"
    return f"{lead} `{value}`".lstrip()


def _continued(text: str) -> str:
    """Further lines are indented, so that they cannot pass for a heading. Fenced code is left as it is."""
    if "\n" not in text:
        return text
    rows: list[str] = []
    fence = ""
    for row in text.split("\n"):
        was_in_code = bool(fence)
        fence = _fence_after(row, fence)
        if rows and not (was_in_code or fence or row.startswith("  ")):
            row = "  " + row
        rows.append(row)
    if fence:
        rows.append(fence)
    return "\n".join(rows)


def _fence_after(row: str, fence: str) -> str:
    """The fence that is open after this row, given the one that was open before it."""
    ticks = row[: len(row) - len(row.lstrip("`"))]
    if fence:
        closes = row.rstrip() == ticks and len(ticks) >= len(fence)
        return "" if closes else fence
    opens = len(ticks) >= 3 and "`" not in row[len(ticks) :]
    return ticks if opens else ""
