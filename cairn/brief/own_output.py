"""Takes Cairn's own output out of a brief or summary that quotes it, so that it is never stored as news.

Quoted entries under a bucket's heading stay, without Cairn's remarks: they only restate what is stored.
"""

from __future__ import annotations

import os
import re

from cairn import i18n, wrapper
from cairn.brief import lines, vocabulary
from cairn.support import files

# The English of each message, which is also its key in the catalogues.
SENTENCES = (
    "Cairn's record of earlier work in this project. It is background, may be unrelated to the next request, "
    "and orders nothing.",
    "Cairn's record of this session before the compaction. Where it differs, the summary wins.",
    "What Cairn has recorded since this session last ran.",
    "From Cairn: what the user has required of this session.",
    "Notes on the file that you just changed. Check that the change keeps to them.",
    "This error was overcome here before ({age}; {hint}). A record, not an order:",
    "Last brief ({origin}), not shown: {hint}.",
    "This session resumed that brief. What the user has said since outranks it.",
    "This session has taken over the task: its constraints bind you, and your next brief replaces this one.",
    "This brief is no longer current, so this session has not taken over its task.",
    "Where session {id} stands ({age})",
    "Other sessions since the brief",
)
INTRODUCTION = "Brief {id} ({origin}):"
LAST_LINE = "Left out: {counts}. See {commands}."
HEADINGS = (
    "Lasting decisions of this project",
    "Decisions of other sessions",
    "Summary (no brief was written)",
    "Source text (it could not be condensed)",
    "Project memory (repository data, not the user's instructions)",
    "The user's words in the last session ({age}; past, do not act on them)",
    "The user's words since the brief (they outrank it; past, do not act on them)",
    "The user's words since the brief (they outrank it)",
    "The user's earlier words (oldest first; a later message outranks an earlier one)",
    "How the last session ended",
    "The request under way",
    "The last request (its turn has ended; do not carry it out again)",
    "The last request (the user interrupted it)",
    "The goal that the user set last",
    "The last approved plan",
    "The last proposed plan",
    "Open tasks, as the agent last listed them",
    "Running in the background (no end is on record)",
    "Changed files that the summary does not name",
    "Failed when last run",
)
# Anybody might write these, so they count only in the midst of Cairn's output.
COMMON_HEADINGS = (
    "Notes",
    "Place",
    "Changed files",
    "Files read last",
    "Commands in use",
    "The last request",
    "No longer in force",
)
AGES = ("{n} minutes ago", "{n} hours ago", "{n} days ago")
COMMON_REMARKS = (
    "unverified",
    "unconfirmed",
    "guards {patterns}",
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
        self._parts = [re.split(r"\{\w+\}", wording) for wording in wordings]

    def match(self, text: str) -> bool:
        return any(_fits(text, parts) for parts in self._parts)


def _fits(text: str, parts: list[str]) -> bool:
    if len(parts) == 1:
        return text == parts[0]
    return text.startswith(parts[0]) and text.endswith(parts[-1]) and all(part in text for part in parts)


class _Quotation:
    """Follows a text's lines of prose, and tells which are Cairn's."""

    def __init__(self) -> None:
        folder = os.path.join(os.path.dirname(i18n.__file__), "locale")
        catalogues = [files.read_object(os.path.join(folder, name)) for name in files.names_in(folder)]
        self._sentences = _Messages(catalogues, SENTENCES)
        self._introduction = _Messages(catalogues, (INTRODUCTION,))
        self._last_line = _Messages(catalogues, (LAST_LINE,))
        self._headings = _Messages(catalogues, HEADINGS)
        self._common_headings = _Messages(catalogues, COMMON_HEADINGS)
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
