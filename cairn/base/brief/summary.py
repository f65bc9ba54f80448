"""Finds the brief inside a host's compaction summary."""

from __future__ import annotations

import re

from cairn.base.brief import KINDS, MAX_ITEMS, Brief, lines, markdown, own_output, render, text_key
from cairn.base.plumbing import jsondata

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.brief import Buckets

_OPENING = re.compile(r"(?<!`)<cairn[-_]brief(?: [^<>\n]{0,80})?>(?!`)", re.IGNORECASE)
_CLOSING = re.compile(r"(?<!`)</cairn[-_]brief>(?!`)|</(?:summary|analysis)>\s*$", re.IGNORECASE)
_ANALYSIS_END = re.compile(r"</analysis>(?=\s*<summary>)|^</analysis>", re.IGNORECASE | re.MULTILINE)
_MAX_BLOCKS = 10  # the last ones; each may need a search to the end of the text
_LISTS = ("alternatives", "supersedes")
_BUCKETS_WITHOUT_TAGS = 3  # an ordinary summary may well have a "Next steps" heading


def kept_by_host(summary: str) -> str:
    """The summary without the analysis that precedes it, which the host drops, and without Cairn's injections."""
    text = own_output.strip(lines.normalise(summary)).strip()
    if "<analysis>" in text[:500].lower():
        end = _ANALYSIS_END.search(text) or re.search("</analysis>", text, re.IGNORECASE)
        if end:
            text = text[end.end() :].strip()
    return text.removeprefix("<summary>").removesuffix("</summary>").strip()


def extract(summary: str) -> Brief:
    """The last usable brief, a draft if there is no other, or else the whole text labelled as a summary."""
    kept = kept_by_host(summary)
    brief = _find(summary, kept)
    return markdown.over_limit(kept) if brief.is_over_limit else brief


def _find(summary: str, kept: str) -> Brief:
    if final := _last_tagged(kept):
        return final
    untagged = markdown.parse(kept)
    if untagged.is_over_limit:
        return untagged
    if sum(map(bool, untagged.buckets.values())) >= _BUCKETS_WITHOUT_TAGS and not tagged_blocks(kept):
        return untagged
    if draft := _last_tagged(own_output.strip(lines.normalise(summary))):
        draft.prose = f"{draft.prose}\n{kept}".strip()  # the final words still count for more
        return draft
    return Brief(kept, form="summary")


def _last_tagged(text: str) -> Brief | None:
    for block in reversed(tagged_blocks(text)):
        brief = _as_json(block) or markdown.parse(block)
        if brief.item_count or brief.is_over_limit:
            return brief
    return None


def _as_json(block: str) -> Brief | None:
    """Some models write the JSON form unasked, and seldom with all of its buckets."""
    document = jsondata.load_object(
        block.strip().removeprefix("```json").removesuffix("```").encode("utf-8", "replace")
    )
    buckets: Buckets = {}
    for bucket in KINDS.keys() & document.keys():
        items = document[bucket] if isinstance(document[bucket], list) else [document[bucket]]
        if len(items) > MAX_ITEMS:
            return markdown.over_limit(block)
        objects = [item if isinstance(item, dict) else {text_key(bucket): item} for item in items]
        texts = [{key: "; ".join(jsondata.strings_in(value)) for key, value in item.items()} for item in objects]
        buckets[bucket] = [{**item, **{k: item[k].split("; ") for k in _LISTS if k in item}} for item in texts]
    return markdown.parse(render.markdown(Brief("", buckets).buckets)) if buckets else None


def tagged_blocks(text: str) -> list[str]:
    """What stands between the brief's tags. A tag inside a block's own code does not count."""
    rows = text.split("\n")
    blocks = []
    openings = [number for number, row in enumerate(rows) if _OPENING.search(row)]
    number = min(openings[-_MAX_BLOCKS:], default=len(rows))
    while number < len(rows):
        opening = _OPENING.search(rows[number])
        if not opening:
            number += 1
            continue
        rows[number] = rows[number][opening.end() :]
        block, after = _block_from(rows, number)
        blocks.append(block)
        number = max(after, number + 1)
    return blocks


def _block_from(rows: list[str], start: int) -> tuple[str, int]:
    for line in lines.scan(rows, start):
        if line.code is not None:
            continue
        if closing := _CLOSING.search(line.text):
            return "\n".join([*rows[start : line.start], line.text[: closing.start()]]), line.start + 1
        if line.start > start and _OPENING.search(line.text):
            return "\n".join(rows[start : line.start]), line.start
    block = "\n".join(rows[start:])
    head, closed, tail = block.rpartition("</cairn-brief>")  # an unclosed fence hid it
    if closed and "```" not in tail:
        block = head
    return block, len(rows)
