"""Finds the brief inside a host's compaction summary."""

from __future__ import annotations

import re

from cairn import wrapper
from cairn.brief import Brief, lines, markdown

_OPENING = re.compile(r"(?<!`)<cairn[-_]brief(?: [^<>\n]{0,80})?>(?!`)", re.IGNORECASE)
_CLOSING = re.compile(r"(?<!`)</cairn[-_]brief>(?!`)|</(?:summary|analysis)>\s*$", re.IGNORECASE)
_ANALYSIS_END = re.compile(r"</analysis>(?=\s*<summary>)|^</analysis>", re.IGNORECASE | re.MULTILINE)
_BUCKETS_WITHOUT_TAGS = 3  # an ordinary summary may well have a "Next steps" heading


def kept_by_host(summary: str) -> str:
    """The summary without the analysis that precedes it, which the host drops, and without Cairn's injections."""
    text = wrapper.strip(lines.normalise(summary)).strip()
    if "<analysis>" in text[:500].lower():
        end = _ANALYSIS_END.search(text) or re.search("</analysis>", text, re.IGNORECASE)
        text = text[end.end() :].strip() if end else text
    return text.removeprefix("<summary>").removesuffix("</summary>").strip()


def extract(summary: str) -> Brief:
    """The last usable brief, a draft if there is no other, or else the whole text labelled as a summary."""
    kept = kept_by_host(summary)
    for text in (kept, wrapper.strip(lines.normalise(summary))):
        for block in reversed(tagged_blocks(text)):
            if (brief := markdown.parse(block)).item_count:
                return brief
    untagged = markdown.parse(kept)
    if sum(map(bool, untagged.buckets.values())) >= _BUCKETS_WITHOUT_TAGS:
        return untagged
    return Brief(kept, form="summary")


def tagged_blocks(text: str) -> list[str]:
    """What stands between the brief's tags. A tag inside a block's own code does not count."""
    rows, blocks, number = text.split("\n"), [], 0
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
    return head if closed and "```" not in tail else block, len(rows)
