"""Checks a brief's exact values against what the session really saw."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from cairn import secrets, wrapper
from cairn.brief import Brief
from cairn.continuity import tokens
from cairn.continuity.workspace import Workspace
from cairn.history import lines
from cairn.i18n import tr
from cairn.support import fastjson, files
from cairn.support.text import squeeze

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

REACH = 32 << 20  # bytes of transcript, many times what a context holds
MAX_CHECKED = 200
_LINE_NUMBERS = re.compile(r"^ *\d+[\t→]", re.MULTILINE)
_BRIEF = re.compile(r"<cairn-brief>.*?(?:</cairn-brief>|\Z)", re.DOTALL)


def check(workspace: Workspace, brief: Brief, transcript: str) -> list[Json]:
    """Marks the items, and returns the corrections (`written`, `original`). With no transcript it does nothing."""
    quoted = [(item, item["text"]) for item in brief.buckets["verbatim"]]
    quoted += [(item, item["quote"]) for item in brief.buckets["evidence"] if item.get("quote")]
    texts = [(item, " ".join(fastjson.strings_in(item))) for item in brief.items()]
    unseen = set(tokens.opaque_in(" ".join(text for _, text in texts))[:MAX_CHECKED])
    if not (quoted or unseen) or not os.path.isfile(transcript):
        return []
    wanted = {part for _, quote in quoted[:MAX_CHECKED] for reading in _readings(quote) for part in reading}
    found: set[str] = set()
    candidates: dict[str, set[str] | None] = {token: set() for token in unseen}
    for witnessed, own_prose in _seen(workspace, brief, transcript):
        found.update([part for part in wanted - found if part in witnessed or part in own_prose])
        unseen = {token for token in unseen if token not in witnessed}
        for token in unseen:
            near, known = tokens.near(token, witnessed), candidates[token]
            fit = (
                []
                if near is None
                else [t for t, at in near.items() if t in secrets.redact(witnessed[max(0, at - 300) : at + 300])]
            )
            candidates[token] = None if near is None or known is None or len(fit) < len(near) else known.union(fit)
    originals = {token: original for token in unseen if (original := _the_only(candidates[token] or set()))}
    for item, text in texts:
        if slips := [f"{token} → {original}" for token, original in originals.items() if token in text]:
            item["originals"] = slips
    for item, quote in quoted:
        faithful = any(found.issuperset(reading) for reading in _readings(quote)) and "originals" not in item
        item["check"] = "verified" if faithful else "unverified"
    return [{"written": token, "original": original} for token, original in sorted(originals.items())]


def told(corrections: list[Json]) -> str:
    rows = [f"- {each['written']} → {each['original']}" for each in corrections[:20]]
    return "\n".join([tr("Cairn: the brief miscopies these values. The session saw the one after the arrow."), *rows])


def _readings(quote: str) -> list[list[str]]:
    """The ways to take a quote, each as the parts that must be found: whole, or without its label."""
    readings = [[quote]]
    if "\n" not in quote:
        readings += [quote.split("`")[1::2]] if quote.count("`") >= 2 else []
        label, colon, value = quote.partition(": ")
        readings += [[value]] if colon and len(label) < 40 and len(value) >= 8 and " " not in value else []
    split = [[part for text in reading for part in re.split(r"\[redacted: [\w-]+\]", text)] for reading in readings]
    return [parts for reading in split if (parts := [squeeze(part) for part in reading if part.strip()])]


def _the_only(candidates: set[str]) -> str:
    """A short hash and its long form are one original."""
    longest = max(candidates, key=len, default="")
    return longest if all(longest.startswith(other) for other in candidates) else ""


def _seen(workspace: Workspace, brief: Brief, transcript: str) -> Iterator[tuple[str, str]]:
    """In batches: what came to the model or from its tools, and what it only said itself."""
    reader, own_text, size = workspace.host.reader({}), squeeze(brief.text)[:300], files.size_of(transcript)
    batch: tuple[list[str], list[str]] = ([], [])
    length = 0
    with open(transcript, "rb") as file:
        for *_, line in lines.between(file, max(0, size - REACH), size, long_line=8 << 20):
            for raw, is_own in [] if reader.skips(line) else reader.seen(fastjson.load_object(line)):
                text = squeeze(_LINE_NUMBERS.sub("", _BRIEF.sub("", wrapper.strip(raw))))
                if text and own_text not in text and '"open_questions"' not in text:
                    batch[is_own].append(text)
                    length += len(text)
            if length > 1 << 20:
                yield "\n".join(batch[0]), "\n".join(batch[1])
                batch, length = ([], []), 0
    yield "\n".join(batch[0]), "\n".join(batch[1])
