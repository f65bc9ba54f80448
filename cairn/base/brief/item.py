"""Builds one item of a Markdown brief from its lines: its tags, its fields and its code."""

from __future__ import annotations

import re
from typing import Any

from cairn.base.brief import text_key, vocabulary
from cairn.base.plumbing.text import fenced

_ID = re.compile(r"[a-f][0-9a-f]{7}", re.IGNORECASE)
_TAG = re.compile(r"(?P<mark>\*\*|`|)\[(?P<tag>[^\[\]\n]{1,200})\](?P=mark)(?!\():?\s*")
_LATE_TAG = re.compile(r" \[(?P<tag>project|projekt|replaces [a-f0-9, ]{8,80}|[a-f][0-9a-f]{7})\](?!\()", re.IGNORECASE)
_TAGGED_LATE = {"proj": ("constraints", "decisions"), "repl": ("constraints", "decisions")}
_REPLACES = re.compile(r"(?:replaces|supersedes|ersetzt):?\s+(.+)", re.IGNORECASE)
_FIELD = re.compile(r"[*_]{0,2}(?P<name>[^:*_`]{2,30})[*_]{0,2}:(?:\*\*|__|[*_](?= ))?\s*")
_INLINE_FIELD = re.compile(r"(?: [—–|-])? \*{0,2}(?P<name>[A-Z][a-zü]{2,12})\*{0,2}:\*{0,2} ")
_LABELLED_SPAN = re.compile(r"(?:(?P<label>[^`\n]{1,120}):\*{0,2} )?`(?P<value>[^`\n]+)`")


class ItemDraft:
    """`indent` is that of the item's bullet, or -1. `style` is "bullet", "plain", "inline", "title" or "indented"."""

    def __init__(self, bucket: str, words: str, indent: int, style: str) -> None:
        self.indent = indent
        self.style = style
        self.has_code = False
        self._bucket = bucket
        self._text = text_key(bucket)
        self._pieces = {self._text: [words]}
        self._open = self._text  # the field that further lines belong to
        self._open_indent = indent
        self._exact: dict[str, str] = {}

    @property
    def ends_sentence(self) -> bool:
        return self._pieces[self._open][-1].endswith((".", "?", "!"))

    @property
    def is_group_title(self) -> bool:
        """A subheading with nothing of its own only groups the bullets below it."""
        return self.style == "title" and not self.has_code and sum(map(len, self._pieces.values())) == 1

    def may_label(self, adjacent: bool) -> bool:
        """Whether this item introduces the code that follows, rather than being a value itself."""
        last = self._pieces[self._open][-1]
        is_value = bool(_LABELLED_SPAN.fullmatch(last)) and not (adjacent and last.startswith("`"))
        return not self.has_code and not is_value

    def take_field(self, words: str, indent: int, *, nested: bool) -> bool:
        """A bullet that is not `nested` counts only as the first reason, source or quote of the item above."""
        match = _FIELD.match(words)
        if not match:
            return False
        field = vocabulary.field_named(match["name"], self._bucket)
        if not field:
            return False
        is_repeated = field in self._pieces
        if not nested and (is_repeated or field not in ("why", "source", "quote", "about")):
            return False
        pieces = self._pieces.setdefault(field, [])
        if is_repeated:
            pieces.append("\n" if field == "alternatives" else "; ")
        pieces.append(words[match.end() :])
        self._open = field
        self._open_indent = indent
        return True

    def wrap(self, words: str, new_paragraph: bool) -> None:
        pieces = self._pieces[self._open]
        breaks = new_paragraph or self._bucket == "verbatim" or pieces[-1].endswith("```")
        pieces += ["\n" if breaks else " ", words]

    def nest(self, line: str, words: str, indent: int) -> None:
        if indent <= self._open_indent:
            self._open = self._text
        if self._open == "alternatives":
            self._pieces[self._open] += ["\n", words]
        else:
            self._pieces[self._open] += ["\n", " " * min(indent - self.indent, 12) + line]

    def add_code(self, code: str, info: str) -> None:
        self.has_code = True
        if self._bucket == "verbatim":
            self._exact.update(text=code, language=info)
        elif self._bucket == "evidence" and not self._field("quote") and not self._exact and self._field("claim"):
            self._exact["quote"] = code
        else:
            self._pieces[self._open] += ["\n", fenced(code, info)]

    def finish(self) -> dict[str, Any] | None:
        """The object form, or None for "None" and its like."""
        item: dict[str, Any] = {name: value for name in self._pieces if (value := self._field(name))}
        text = item.pop(self._text, "")
        if not item and not self.has_code and vocabulary.means_nothing(text, self._bucket):
            return None
        if self._bucket == "verbatim":
            return self._verbatim(text, item)
        text = self._split_tags(text, item)
        text = self._split_fields(text, item)
        _parse_values(item)
        return {self._text: text or item.get("id", ""), **item, **self._exact}

    def _field(self, name: str) -> str:
        return "".join(self._pieces.get(name, ())).strip()

    def _verbatim(self, text: str, item: dict[str, Any]) -> dict[str, Any] | None:
        label = ""
        if self.has_code:
            label = re.sub(r"^Label: ", "", text)
            text = self._exact["text"]
        elif span := _LABELLED_SPAN.fullmatch(text):
            label = span["label"] or ""
            text = span["value"]
        label = item.get("label") or label.strip("*: ")
        found = {"label": label, "text": text, "language": self._exact.get("language")}
        return {key: value for key, value in found.items() if value} if text.strip() else None

    def _split_tags(self, text: str, item: dict[str, Any]) -> str:
        """Tags may also stand inside the bold, or after the text; several ids may share a discarded item."""
        if text.startswith("**[") and not _TAG.match(text) and text.count("**") == 2:
            text = text.replace("**", "")
        text = self._with_tags_first(text)
        position = 0
        while match := _TAG.match(text, position):
            if not self._take_tag(match["tag"].strip(), item):
                break
            position = match.end()
        return text[position:]

    def _with_tags_first(self, text: str) -> str:
        if "\n" in text or len(text) >= 1000:
            return text
        tags = ""
        for late in reversed(list(_LATE_TAG.finditer(text))):
            fits_bucket = self._bucket in _TAGGED_LATE.get(late["tag"][:4].lower(), ("discarded",))
            is_in_code = text.count("`", 0, late.start()) % 2
            if fits_bucket and late.start() and not is_in_code:
                text = text[: late.start()].rstrip(",") + text[late.end() :]
                tags = f"[{late['tag']}] {tags}"
        return tags + text

    def _take_tag(self, tag: str, item: dict[str, Any]) -> bool:
        """Returns False for brackets that are part of the text."""
        value = vocabulary.value_named(tag)
        field = "scope" if value in ("project", "task") else "status"
        if _ID.fullmatch(tag) and "id" not in item:
            item["id"] = tag.lower()
        elif _ID.fullmatch(tag) and self._bucket == "discarded":
            item.setdefault("supersedes", []).append(tag.lower())
        elif (replaced := _REPLACES.fullmatch(tag)) and vocabulary.field_named("supersedes", self._bucket):
            item["supersedes"] = _ids(replaced[1])
        elif value and vocabulary.field_named(field, self._bucket):
            item[field] = value
        else:
            return False
        return True

    def _split_fields(self, text: str, item: dict[str, Any]) -> str:
        """`Use SQLite. Why: two writers.` on one line."""
        if "\n" in text or len(text) > 2000:
            return text
        for match in reversed(list(_INLINE_FIELD.finditer(text))):
            field = vocabulary.field_named(match["name"], self._bucket)
            value = text[match.end() :].strip()
            fits = field not in ("status", "scope") or vocabulary.value_named(value)
            is_quoted = any(text.count(mark, 0, match.start()) % 2 for mark in '`"')
            if field and fits and field not in item and not is_quoted:
                item[field] = value
                text = text[: match.start()].rstrip()
        return text


def _parse_values(item: dict[str, Any]) -> None:
    """Turns the fields' words into fixed choices, lists and bare quotes."""
    for name in item.keys() & {"status", "scope"}:
        item[name] = vocabulary.value_named(item[name]) or item[name]
    if isinstance(item.get("supersedes"), str):
        item["supersedes"] = _ids(item["supersedes"])
    if "alternatives" in item:
        item["alternatives"] = _alternatives(item["alternatives"])
    if "about" in item:
        item["about"] = _files(item["about"])
    if "quote" in item:
        item["quote"] = _unquoted(item["quote"])


def _files(words: str) -> list[str]:
    listed = (part.strip("`*- ") for part in re.split(r"[,;\n]", re.sub(r" \([^()]*\)", "", words)))
    return [part for part in listed if not vocabulary.means_nothing(part)]


def _unquoted(quote: str) -> str:
    is_enclosed = len(quote) > 2 and quote[0] + quote[-1] in ('""', "``", "“”", "„“")
    if is_enclosed and quote[0] not in quote[1:-1]:
        return quote[1:-1]
    return quote


def _ids(words: str) -> list[str]:
    found = _ID.findall(words)
    if not found and not vocabulary.means_nothing(words):
        found = re.findall(r"[\w-]+", words)
    return [word.lower() for word in found]


def _alternatives(words: str) -> list[str]:
    if "\n" in words or "`" in words:
        separator = "\n"
    elif ";" in words or "(" in words:
        separator = ";"
    else:
        separator = ", "
    return [part.strip() for part in words.split(separator) if not vocabulary.means_nothing(part)]
