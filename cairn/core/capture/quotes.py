"""Checks a brief's exact values against what the session really saw."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from cairn.base import secrets, wrapper
from cairn.base.brief import Brief
from cairn.base.i18n import tr
from cairn.base.plumbing import files, jsondata
from cairn.base.plumbing.records import record
from cairn.base.plumbing.text import squeeze, stands_in
from cairn.core.capture import opaque_tokens
from cairn.core.session.workspace import Workspace
from cairn.stores.history import lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.brief import Item
    from cairn.base.plumbing.jsondata import Json

REACH = 32 << 20  # bytes of transcript, many times what a context holds
MAX_CHECKED = 200
_LINE_NUMBERS = re.compile(r"^ *\d+[\t→]", re.MULTILINE)
_BRIEF = re.compile(r"<cairn-brief>.*?(?:</cairn-brief>|\Z)", re.DOTALL)
_REDACTED = r"\[redacted: [\w-]+\]"
_BATCH_LENGTH = 1 << 20


@record
class _Quote:
    item: Item
    text: str


@record
class _Passage:
    """A text in the transcript."""

    text: str
    is_models_own: bool


def check(workspace: Workspace, brief: Brief, transcript: str) -> list[Json]:
    """Marks the items, and returns the corrections (`written`, `original`). With no transcript it does nothing."""
    quotes = _quotes_in(brief)
    tokens = _tokens_in(brief, quotes)
    if not (quotes or tokens) or not os.path.isfile(transcript):
        return []
    search = _Search(quotes[:MAX_CHECKED], tokens[:MAX_CHECKED])
    for batch in _batches(workspace, brief, transcript):
        search.read(batch)
    originals = search.originals()
    for item in brief.items():
        _mark_miscopies(item, originals)
    for quote in quotes:
        is_faithful = search.has_found(quote) and "originals" not in quote.item
        quote.item["check"] = "verified" if is_faithful else "unverified"
    return [{"written": token, "original": original} for token, original in sorted(originals.items())]


def told(corrections: list[Json]) -> str:
    rows = [f"- {each['written']} → {each['original']}" for each in corrections[:20]]
    return "\n".join([tr("Cairn: the brief miscopies these values. The session saw the one after the arrow."), *rows])


def _quotes_in(brief: Brief) -> list[_Quote]:
    values = [_Quote(item, item["text"]) for item in brief.items_in("verbatim")]
    evidence = [_Quote(item, item["quote"]) for item in brief.items_in("evidence") if item.get("quote")]
    return values + evidence


def _tokens_in(brief: Brief, quotes: list[_Quote]) -> list[str]:
    """Long numbers count only inside quotes: elsewhere the model may have worked them out."""
    anywhere = opaque_tokens.opaque_in(" ".join(map(_words_of, brief.items())))
    quoted = opaque_tokens.opaque_in(" ".join(quote.text for quote in quotes), numbers=True)
    return anywhere + quoted


def _words_of(item: Item) -> str:
    return " ".join(jsondata.strings_in(item))


def _mark_miscopies(item: Item, originals: dict[str, str]) -> None:
    words = _words_of(item)
    miscopies = [f"{token} → {original}" for token, original in originals.items() if token in words]
    if miscopies:
        item["originals"] = miscopies


def _readings(quote: str) -> list[list[str]]:
    """The ways to take a quote, each as the parts that must be found: whole, or without its label."""
    readings = map(_searchable_parts, [[quote], *_without_label(quote)])
    return [parts for parts in readings if parts]


def _without_label(quote: str) -> list[list[str]]:
    """The code spans of "port `8080`", and the value of "commit: 1a2b3c4d"."""
    if "\n" in quote:
        return []
    readings = []
    pieces = quote.split("`")
    prose = " ".join(pieces[::2])
    is_label = len(prose.split()) <= 3 and not any(map(str.isdigit, prose))
    if quote.count("`") >= 2 and is_label:
        readings.append(pieces[1::2])
    label, colon, value = quote.partition(": ")
    if colon and len(label) < 40 and len(value) >= 8 and " " not in value:
        readings.append([value])
    return readings


def _searchable_parts(texts: list[str]) -> list[str]:
    """The transcript has the secret where the brief has a redaction, so only what surrounds one is looked for."""
    return [squeeze(part) for text in texts for part in re.split(_REDACTED, text) if part.strip()]


class _Search:
    """Looks for a brief's quotes and tokens in one pass over the transcript."""

    def __init__(self, quotes: list[_Quote], tokens: list[str]) -> None:
        self._wanted = {part for quote in quotes for reading in _readings(quote.text) for part in reading}
        self._found: set[str] = set()
        self._suspects = {token: _Suspect(token) for token in tokens}

    def read(self, batch: list[_Passage]) -> None:
        everything = "\n".join(passage.text for passage in batch)
        for part in self._wanted - self._found:
            if stands_in(part, everything):
                self._found.add(part)
        witnessed = "\n".join(passage.text for passage in batch if not passage.is_models_own)
        for token, suspect in list(self._suspects.items()):
            if suspect.is_cleared_by(batch):
                del self._suspects[token]
            else:
                suspect.collect_candidates(witnessed)

    def has_found(self, quote: _Quote) -> bool:
        return any(self._found.issuperset(reading) for reading in _readings(quote.text))

    def originals(self) -> dict[str, str]:
        """What the session saw, by the token that miscopies it."""
        return {token: original for token, suspect in self._suspects.items() if (original := suspect.original())}


class _Suspect:
    """A token of the brief that has not been met so far, and the tokens that it could be a miscopy of."""

    def __init__(self, token: str) -> None:
        self._token = token
        self._is_models_own = False
        self._candidates: set[str] = set()
        self._is_undecidable = False

    def is_cleared_by(self, batch: list[_Passage]) -> bool:
        """If the model wrote the token first, its echo in an error such as "bad object …" proves nothing."""
        if self._is_models_own:
            return False
        for passage in batch:
            if self._token in passage.text and stands_in(self._token, passage.text):
                self._is_models_own = passage.is_models_own
                return not passage.is_models_own
        return False

    def collect_candidates(self, witnessed: str) -> None:
        near = opaque_tokens.near(self._token, witnessed)
        if near is None or any(_is_secret(token, witnessed, place) for token, place in near.items()):
            self._is_undecidable = True
        else:
            self._candidates.update(near.keys() - {self._token})

    def original(self) -> str:
        """Empty unless there is exactly one. A short hash and its long form count as one."""
        longest = max(self._candidates, key=len, default="")
        if self._is_undecidable or not all(longest.startswith(other) for other in self._candidates):
            return ""
        return longest


def _is_secret(token: str, text: str, place: int) -> bool:
    return token not in secrets.redact(text[max(0, place - 300) : place + 300])


def _batches(workspace: Workspace, brief: Brief, transcript: str) -> Iterator[list[_Passage]]:
    """The transcript's texts in order, without the briefs among them."""
    reader = workspace.host.reader({})
    beginning = squeeze(brief.text)[:300]
    size = files.size_of(transcript)
    batch: list[_Passage] = []
    length = 0
    with open(transcript, "rb") as file:
        for *_, line in lines.between(file, max(0, size - REACH), size, long_line=8 << 20):
            if reader.skips(line):
                continue
            for raw, is_models_own in reader.seen(jsondata.load_object(line)):
                text = squeeze(_LINE_NUMBERS.sub("", _BRIEF.sub("", wrapper.strip(raw))))
                if text and not _is_brief(text, beginning):
                    batch.append(_Passage(text, is_models_own))
                    length += len(text)
            if length > _BATCH_LENGTH:
                yield batch
                batch = []
                length = 0
    yield batch


def _is_brief(text: str, beginning: str) -> bool:
    """Whether the text holds the brief that has this beginning, or any brief in JSON form."""
    return beginning in text or ("open_questions" in text and "next_steps" in text)
