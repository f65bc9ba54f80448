"""Takes Cairn's own output out of a brief or summary that quotes it, so that it is never stored as news.

Quoted entries under a bucket's heading stay, without Cairn's remarks: they only restate what is stored.
"""

from __future__ import annotations

import os
import re

from cairn.base import i18n, parts, wrapper
from cairn.base.brief import lines, vocabulary
from cairn.base.parts import Form
from cairn.base.plumbing import files

# The English of each message, which is also its key in the catalogues.
INTRODUCTION = "Brief {id} ({origin}):"
LAST_LINE = "Left out: {counts}. See {commands}."
AGES = ("{n} minutes ago", "{n} hours ago", "{n} days ago")
COMMON_REMARKS = (
    "unverified",
    "unconfirmed",
    "stops {patterns}",
    "reminds at {patterns}",
    "asks before {patterns}",
    "overrides {id}",
    "branch {name}",
    "miscopied, the original follows: {slip}",
)

_REMARKED = re.compile(r"(?P<lead>- (?:\[[^\[\]]{1,40}\] ){0,4})\((?P<remarks>[^()]{1,400})\)(?: |$)")
_BARE_TAG = re.compile(r"[<‹]/?cairn-context>")
_STRUCTURE = re.compile(r"#|</?(?:cairn[-_]brief|summary|analysis)")
_LONGEST_LINE = 600


def strip(text: str) -> str:
    rows = wrapper.strip(text).split("\n")
    quotation = _Quotation()
    kept = []
    for line in lines.scan(rows):
        if line.code is not None:
            if not quotation.is_in_own_section:
                kept += rows[line.start : line.end]
        elif line.start == line.end:  # what stands before a fence, on the fence's own row
            rows[line.start] = quotation.without_remarks(rows[line.start])
        elif not quotation.takes(line.text):
            kept.append(quotation.without_remarks(line.text))
    return "\n".join(kept)


class _Messages:
    """Recognises some of Cairn's messages in any language, whatever fills their gaps."""

    def __init__(self, catalogues: list[dict[str, str]], messages: tuple[str, ...]) -> None:
        wordings = {*messages, *(catalogue.get(each, each) for catalogue in catalogues for each in messages)}
        self._pieces = [re.split(r"\{\w+\}", wording) for wording in wordings]

    def match(self, text: str) -> bool:
        return any(_fits(text, pieces) for pieces in self._pieces)


def _words_of(form: str) -> tuple[str, ...]:
    return tuple(part.words for part in parts.ALL if part.form == form)


def _fits(text: str, pieces: list[str]) -> bool:
    if len(pieces) == 1:
        return text == pieces[0]
    return text.startswith(pieces[0]) and text.endswith(pieces[-1]) and all(piece in text for piece in pieces)


class _Quotation:
    """Follows a text's lines of prose, and tells which are Cairn's."""

    def __init__(self) -> None:
        folder = os.path.join(os.path.dirname(i18n.__file__), "locale")
        catalogues = [files.read_object(os.path.join(folder, name)) for name in files.names_in(folder)]
        self._sentences = _Messages(catalogues, _words_of(Form.SENTENCE))
        self._nested = _Messages(catalogues, _words_of(Form.NESTED))
        self._introduction = _Messages(catalogues, (INTRODUCTION,))
        self._last_line = _Messages(catalogues, (LAST_LINE,))
        self._headings = _Messages(catalogues, _words_of(Form.HEADING))
        self._common_headings = _Messages(catalogues, _words_of(Form.COMMON))
        self._ages = _Messages(catalogues, AGES)
        self._common_remarks = _Messages(catalogues, COMMON_REMARKS)
        self._is_open = False  # whether the lines so far are in the midst of Cairn's output
        self.is_in_own_section = False  # under a heading that is no bucket's

    def takes(self, row: str) -> bool:
        """Whether the row is Cairn's, and no entry."""
        if not row.strip():
            self.is_in_own_section = False
            return False
        if self.is_in_own_section and not _STRUCTURE.match(row):
            return True
        self.is_in_own_section = False
        if self._nested.match(row.removeprefix("  - ")):
            return True
        if row.startswith(("-", " ")) or len(row) > _LONGEST_LINE:
            return False
        words = row.lstrip("#").strip()
        if _BARE_TAG.fullmatch(words) or self._last_line.match(words):
            was_open = self._is_open
            self._is_open = words.endswith(">") and "/" not in words
            return was_open or words.endswith(">")
        if self._sentences.match(words) or self._is_introduction(words):
            self._is_open = True
            return True
        self.is_in_own_section = row.startswith("#") and self._is_own_heading(words)
        is_bucket = row.startswith("#") and vocabulary.bucket_within(words.partition(" (")[0]) is not None
        self._is_open = self.is_in_own_section or (self._is_open and is_bucket)
        return self.is_in_own_section

    def _is_introduction(self, words: str) -> bool:
        """`resume` has it as a title, without the colon."""
        has_id = re.search(r" [a-f][0-9a-f]{7} \(", words[:40])
        return bool(has_id) and self._introduction.match(words.rstrip(":") + ":")

    def _is_own_heading(self, title: str) -> bool:
        """A title may go on with a remark, in parentheses or after a semicolon."""
        readings = (title, title.rpartition(" (")[0], title.rpartition("; ")[0])
        if any(map(self._headings.match, readings)):
            return True
        return self._is_open and any(map(self._common_headings.match, readings))

    def without_remarks(self, row: str) -> str:
        match = _REMARKED.match(row)
        if match and all(map(self._is_own_remark, match["remarks"].split("; "))):
            return match["lead"] + row[match.end() :]
        return row

    def _is_own_remark(self, remark: str) -> bool:
        is_age = self._ages.match(remark) and len(remark.split()) == 3
        return is_age or (self._is_open and self._common_remarks.match(remark))
