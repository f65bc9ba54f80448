"""Checks a brief's exact values against what the session really saw."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from cairn import secrets, wrapper
from cairn.brief import Brief
from cairn.capture import opaque_tokens
from cairn.history import lines
from cairn.i18n import tr
from cairn.session.workspace import Workspace
from cairn.support import fastjson, files
from cairn.support.text import squeeze, stands_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

Batch = list[tuple[str, bool]]

REACH = 32 << 20  # bytes of transcript, many times what a context holds
MAX_CHECKED = 200
_LINE_NUMBERS = re.compile(r"^ *\d+[\t→]", re.MULTILINE)
_BRIEF = re.compile(r"<cairn-brief>.*?(?:</cairn-brief>|\Z)", re.DOTALL)


def check(workspace: Workspace, brief: Brief, transcript: str) -> list[Json]:
    """Marks the items, and returns the corrections (`written`, `original`). With no transcript it does nothing."""
    quoted = [(item, item["text"]) for item in brief.buckets["verbatim"]]
    quoted += [(item, item["quote"]) for item in brief.buckets["evidence"] if item.get("quote")]
    texts = [(item, " ".join(fastjson.strings_in(item))) for item in brief.items()]
    opaque = opaque_tokens.opaque_in(" ".join(text for _, text in texts))
    opaque += opaque_tokens.opaque_in(" ".join(quote for _, quote in quoted), numbers=True)
    if not (quoted or opaque) or not os.path.isfile(transcript):
        return []
    wanted = {part for _, quote in quoted[:MAX_CHECKED] for reading in _readings(quote) for part in reading}
    found: set[str] = set()
    suspects = {token: _Suspect(token) for token in opaque[:MAX_CHECKED]}
    for batch in _seen(workspace, brief, transcript):
        everything = "\n".join(text for text, _ in batch)
        found.update([part for part in wanted - found if stands_in(part, everything)])
        suspects = {token: suspect for token, suspect in suspects.items() if not suspect.is_cleared_by(batch)}
    originals = {token: original for token, suspect in suspects.items() if (original := suspect.original())}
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
        prose = " ".join(quote.split("`")[::2])
        is_label = len(prose.split()) <= 3 and not any(map(str.isdigit, prose))
        readings += [quote.split("`")[1::2]] if quote.count("`") >= 2 and is_label else []
        label, colon, value = quote.partition(": ")
        readings += [[value]] if colon and len(label) < 40 and len(value) >= 8 and " " not in value else []
    split = [[part for text in reading for part in re.split(r"\[redacted: [\w-]+\]", text)] for reading in readings]
    return [parts for reading in split if (parts := [squeeze(part) for part in reading if part.strip()])]


class _Suspect:
    """A token of the brief that has not been met so far, and the tokens that it could be a slip for."""

    def __init__(self, token: str) -> None:
        self._token, self._is_models_own = token, False
        self._candidates: set[str] | None = set()  # None once there is no telling

    def is_cleared_by(self, batch: Batch) -> bool:
        """If the model wrote it first, its echo in "bad object …" proves nothing."""
        for text, is_own in batch:
            if not self._is_models_own and self._token in text and stands_in(self._token, text):
                if not is_own:
                    return True
                self._is_models_own = True
        witnessed = "\n".join(text for text, is_own in batch if not is_own)
        near = opaque_tokens.near(self._token, witnessed)
        if near is None or any(
            t not in secrets.redact(witnessed[max(0, at - 300) : at + 300]) for t, at in near.items()
        ):
            self._candidates = None
        elif self._candidates is not None:
            self._candidates.update(near.keys() - {self._token})
        return False

    def original(self) -> str:
        """A short hash and its long form are one original."""
        longest = max(self._candidates or (), key=len, default="")
        return longest if all(longest.startswith(other) for other in self._candidates or ()) else ""


def _seen(workspace: Workspace, brief: Brief, transcript: str) -> Iterator[Batch]:
    """Each text in order, and whether the model wrote it itself."""
    reader, own_text, size = workspace.host.reader({}), squeeze(brief.text)[:300], files.size_of(transcript)
    batch: Batch = []
    length = 0
    with open(transcript, "rb") as file:
        for *_, line in lines.between(file, max(0, size - REACH), size, long_line=8 << 20):
            for raw, is_own in [] if reader.skips(line) else reader.seen(fastjson.load_object(line)):
                text = squeeze(_LINE_NUMBERS.sub("", _BRIEF.sub("", wrapper.strip(raw))))
                if text and own_text not in text and not ("open_questions" in text and "next_steps" in text):
                    batch.append((text, is_own))
                    length += len(text)
            if length > 1 << 20:
                yield batch
                batch, length = [], 0
    yield batch
