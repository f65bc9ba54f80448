"""Reads the Markdown that models really write: finds the buckets, and the items in each."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from cairn.base.brief import KINDS, MAX_ITEMS, Brief, lines, vocabulary
from cairn.base.brief.item import ItemDraft
from cairn.base.brief.lines import Line
from cairn.base.plumbing.text import fenced

_TITLE = re.compile(r"[#* ]*(?:task|aufgabe)\**:(?P<title>.{1,150})$", re.IGNORECASE | re.MULTILINE)
_MARKER = re.compile(r"(?:(?P<hashes>#{1,6})\s*|(?P<bullet>[-*+•–]|\d{1,4}[.)])(?:\s+|$))?")
_NUMBERING = re.compile(r"^[*_]{0,2}(?:\d{1,2}|[IVX]{1,4})[.)]\s")
_TITLE_END = re.compile(r"[:：][*_]{0,2}|(?<=[*_]{2}) (?:[—–-] )?| [—–-] ")
_REMARK = re.compile(r"\([^()]*\)[*_]{0,2}$")
_RULE = re.compile(r"[-=*_]{3,}")


class _Prose(NamedTuple):
    indent: int
    level: int  # of a # heading
    bullet: str
    words: str


def parse(text: str) -> Brief:
    """Never fails: what fits no bucket is kept in the brief's prose."""
    text = lines.normalise(text).strip("\n")
    scanned = list(lines.scan(text.split("\n")))
    if wrapped := _inside_sole_fence(scanned):
        text = wrapped
        scanned = list(lines.scan(text.split("\n")))
    reader = _Reader()
    for line in scanned:
        reader.read(line)
        if reader.item_count > MAX_ITEMS + len(KINDS):  # a bucket may hold a "None"
            return over_limit(text)
    if not reader.saw_heading:
        return Brief(text, form="summary")
    buckets = {bucket: _finished(drafts) for bucket, drafts in reader.drafts.items()}
    prose = "\n".join(reader.prose).strip()
    titled = _TITLE.match(prose)
    brief = Brief(text, buckets, prose[titled.end() :].strip() if titled else prose)
    brief.title = titled["title"].strip("* ") if titled else ""
    if brief.item_count > MAX_ITEMS:
        return over_limit(text)
    return brief


def _inside_sole_fence(scanned: list[Line]) -> str | None:
    """The brief, if all of it was wrapped in a fence."""
    filled = [line for line in scanned if line.code is not None or line.text.strip()]
    if len(filled) == 1 and filled[0].text.lower() in ("", "markdown", "md"):
        return filled[0].code
    return None


def _finished(drafts: list[ItemDraft]) -> list[dict[str, Any]]:
    return [item for draft in drafts if (item := draft.finish())]


def over_limit(text: str) -> Brief:
    brief = Brief(text, form="summary")
    brief.is_over_limit = True
    return brief


def _prose(line: str) -> _Prose:
    words = line.strip()
    marker = _MARKER.match(words)
    assert marker  # every part of the pattern is optional
    return _Prose(lines.indent_of(line), len(marker["hashes"] or ""), marker["bullet"] or "", words[marker.end() :])


def _is_title(prose: _Prose, whole: str) -> bool:
    return prose.level > 0 and whole[prose.level : prose.level + 1] == " " and prose.indent < 4


def _is_bold(prose: _Prose) -> bool:
    words = prose.words.rstrip(":")
    return not prose.bullet and words[:2] == words[-2:] == "**" and words.count("**") == 2


def _heading(words: str, *, loosely: bool) -> tuple[str, str] | None:
    """The bucket that these words name, and the item that follows on the same line."""
    words = _NUMBERING.sub("", words)
    if words.startswith(("`", "[", "{", '"', "<")):
        return None
    title = words
    rest = ""
    if end := _TITLE_END.search(words, 0, 70):
        title = words[: end.start()]
        rest = words[end.end() :].strip()
    name = _REMARK.sub("", title.strip()[:200])
    bucket = vocabulary.bucket_named(name)
    if not bucket and loosely and not rest:
        bucket = vocabulary.bucket_within(name)
    if not bucket or title.endswith((".", ",", "?")):
        return None
    return bucket, rest


class _Reader:
    def __init__(self) -> None:
        self.drafts: dict[str, list[ItemDraft]] = {bucket: [] for bucket in KINDS}
        self.prose: list[str] = []
        self.saw_heading = False
        self.item_count = 0
        self._bucket = ""
        self._heading = _Prose(0, 0, "", "")
        self._item: ItemDraft | None = None
        self._after_blank = False
        self._interrupted: tuple[str, ItemDraft | None] | None = None  # by a single line such as `Evidence: x`

    def read(self, line: Line) -> None:
        if line.code is not None:
            self._code(line.code, line.text)
        elif not line.text.strip() or _RULE.fullmatch(line.text.strip()):
            self._after_blank = True
            return
        elif not self._open_bucket(prose := _prose(line.text)):
            if self._interrupted and (prose.bullet or prose.level) and prose.indent <= self._heading.indent + 1:
                self._bucket, self._item = self._interrupted
                self._interrupted = None
            self._words(prose, line.text.strip())
        self._after_blank = False

    def _open_bucket(self, prose: _Prose) -> bool:
        found = _heading(prose.words, loosely=self._is_peer(prose))
        if not found:
            return False
        bucket, rest = found
        if not self._may_be_heading(prose, rest):
            return False
        if rest and self._bucket and self._heading.level and not prose.level:
            self._interrupted = self._interrupted or (self._bucket, self._item)
        else:
            self._heading = prose
            self._interrupted = None
        self._bucket = bucket
        self._item = None
        self.saw_heading = True
        if rest:
            inline = _prose(rest)
            self._start(ItemDraft(self._bucket, inline.words if inline.bullet else rest, -1, "inline"))
        return True

    def _is_peer(self, prose: _Prose) -> bool:
        """Whether the line is a heading of the same rank as the buckets' own."""
        if not self.saw_heading:
            return prose.level > 1 or _is_bold(prose)
        return 0 < prose.level <= self._heading.level or (_is_bold(prose) and _is_bold(self._heading))

    def _may_be_heading(self, prose: _Prose, rest: str) -> bool:
        """`- Evidence: x` opens a bucket only where the buckets are themselves list items."""
        if not self._bucket or (prose.level and prose.indent < 4):
            return True
        if prose.indent > self._heading.indent + 1:
            return False
        if prose.bullet:
            alike = bool(self._heading.bullet) and prose.bullet[0].isdigit() == self._heading.bullet[0].isdigit()
            return alike or (not rest and prose.words.startswith(("**", "__")))
        wrapped = self._item is not None and not self._after_blank and prose.words[0].islower()
        return not (wrapped and not self._heading.words[0].islower())

    def _words(self, prose: _Prose, whole: str) -> None:
        """A line of prose that opens no bucket."""
        if _is_title(prose, whole) and (self._bucket != "verbatim" or self._heading.level):
            self._title(prose, whole)
        elif self._bucket not in ("", "verbatim") and _is_bold(prose) and not prose.indent:
            self._bold_title(prose, whole)
        elif self._bucket:
            self._item_line(prose, whole)
        else:
            self._note(prose, whole)

    def _title(self, prose: _Prose, whole: str) -> None:
        if self._bucket and 0 < self._heading.level < prose.level:
            self._start(ItemDraft(self._bucket, prose.words, -1, "title"))
        else:
            self._note(prose, whole)

    def _bold_title(self, prose: _Prose, whole: str) -> None:
        if self._is_peer(prose):
            self._note(prose, whole)
        else:
            self._start(ItemDraft(self._bucket, prose.words.strip("*:"), -1, "title"))

    def _note(self, prose: _Prose, whole: str) -> None:
        """Ends the open bucket, if any, and keeps the line in the prose unless it is the brief's own title."""
        self._bucket = ""
        self._item = None
        if not (_is_title(prose, whole) and "brief" in whole.lower()):
            self.prose.append(whole)

    def _item_line(self, prose: _Prose, whole: str) -> None:
        item = self._item
        if self._bucket == "verbatim" and self._is_indented_code(prose):
            self._indented_code(prose, whole)
            return
        if item:
            nested = not prose.bullet or prose.indent > item.indent + 1
            if item.take_field(prose.words, prose.indent, nested=nested):
                return
        if prose.bullet:
            self._bullet(prose, whole)
        elif item and self._continues(item, prose):
            item.wrap(self._kept_indent(item, prose) + whole, new_paragraph=self._after_blank)
        else:
            self._start(ItemDraft(self._bucket, whole, -1, "plain"))

    def _kept_indent(self, item: ItemDraft, prose: _Prose) -> str:
        """An exact value keeps the indentation that goes beyond its bullet's."""
        if self._bucket == "verbatim" and item.indent >= 0:
            return " " * max(0, prose.indent - item.indent - 2)
        return ""

    def _is_indented_code(self, prose: _Prose) -> bool:
        item = self._item
        if item and item.style == "indented":
            return prose.indent >= item.indent
        margin = max(item.indent if item else 0, self._heading.indent) + 4
        return prose.indent >= margin and not prose.bullet and (not item or self._after_blank)

    def _indented_code(self, prose: _Prose, whole: str) -> None:
        if self._item and self._item.style == "indented":
            self._item.wrap("\n" * self._after_blank + " " * (prose.indent - self._item.indent) + whole, False)
        else:
            self._start(ItemDraft(self._bucket, whole, prose.indent, "indented"))

    def _bullet(self, prose: _Prose, whole: str) -> None:
        item = self._item
        if item and item.indent >= 0 and prose.indent > item.indent + 1:
            item.nest(whole, prose.words, prose.indent)
            return
        if item and item.is_group_title:
            self.drafts[self._bucket].pop()
            self.item_count -= 1
        self._start(ItemDraft(self._bucket, prose.words, prose.indent, "bullet"))

    def _continues(self, item: ItemDraft, prose: _Prose) -> bool:
        if item.has_code and self._bucket == "verbatim":
            return False
        if item.style == "title" or prose.indent > max(item.indent, self._heading.indent):
            return True
        return not self._after_blank and (
            item.style == "bullet" or not (item.ends_sentence or self._bucket == "verbatim")
        )

    def _code(self, code: str, info: str) -> None:
        if not self._bucket:
            self.prose.append(fenced(code, info))
            return
        item = self._item
        if item is None or (self._bucket == "verbatim" and not item.may_label(adjacent=not self._after_blank)):
            item = ItemDraft(self._bucket, "", item.indent if item else -1, "plain")
            self._start(item)
        item.add_code(code, info)

    def _start(self, item: ItemDraft) -> None:
        self._item = item
        self.item_count += 1
        self.drafts[self._bucket].append(item)
