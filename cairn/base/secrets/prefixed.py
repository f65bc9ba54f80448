"""Finds the tokens of `formats`, at a cost that does not grow with the table.

Only long runs of token characters are looked at, and there each word's first two characters select the prefixes to try.
"""

from __future__ import annotations

from cairn.base.secrets import plausibility
from cairn.base.secrets.formats import BASE62, BASE64, FORMATS, URL_SAFE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.secrets.formats import Format

_LONG_RUN = b"x" * 20  # no token is shorter
_JUDGED = 200  # this much of a token decides whether it is one
_IN_A_RUN = (BASE64 + ".~%").encode()
_ELSEWHERE = bytes(range(256)).translate(None, _IN_A_RUN)
_RUNS = bytes.maketrans(_IN_A_RUN + _ELSEWHERE, b"x" * len(_IN_A_RUN) + b" " * len(_ELSEWHERE))
_WORDS = bytes.maketrans(b"-_+/=.~%", b" " * 8)
_plain_runs: set[str] = set()  # most long runs are paths and names, which recur

_BY_PREFIX: dict[str, list[Format]] = {}
_BY_HEAD: dict[str, tuple[str, ...]] = {}
for _format in FORMATS:
    for _prefix in _format.prefixes.split():
        _BY_PREFIX.setdefault(_prefix, []).append(_format)
        _BY_HEAD[_prefix[:2]] = (*_BY_HEAD.get(_prefix[:2], ()), _prefix)


def spans(text: str) -> list[tuple[int, int, str]]:
    narrow = text.encode("ascii", "replace")  # one byte a character, so that positions agree
    shape = narrow.translate(_RUNS) + b" "
    found: list[tuple[int, int, str]] = []
    start = shape.find(_LONG_RUN)
    while start >= 0:
        end = shape.find(b" ", start)
        # The n of an escaped line break, as in JSON or a printf, is no part of the word after it.
        if start and text.startswith(("\\n", "\\r", "\\t"), start - 1):
            start += 1
        run = text[start:end]
        if run not in _plain_runs:
            found += [(start + first, start + last, kind) for first, last, kind in _tokens_in(run)]
        start = shape.find(_LONG_RUN, end)
    return found


def _tokens_in(run: str) -> list[tuple[int, int, str]]:
    found = []
    position = end = 0
    for word in run.encode().translate(_WORDS).split(b" "):
        prefixes = _BY_HEAD.get(run[position : position + 2])
        if prefixes and position >= end and run.startswith(prefixes, position):
            span = _token_at(run, position)
            if span:
                found.append(span)
                end = span[1]
        position += len(word) + 1
    if not found and len(run) < 200 and len(_plain_runs) < 10_000:
        _plain_runs.add(run)
    return found


def _token_at(text: str, start: int) -> tuple[int, int, str] | None:
    for prefix in _BY_HEAD[text[start : start + 2]]:
        if not text.startswith(prefix, start):
            continue
        after = start + len(prefix)
        for known in _BY_PREFIX[prefix]:
            if _fits(known, text[after : after + _JUDGED]):
                # Providers lengthen their tokens and append checksums.
                return start, _end_of(text, after, known.alphabet + URL_SAFE), known.kind
    return None


def _fits(known: Format, ahead: str) -> bool:
    rest = ahead.lstrip(known.alphabet)
    body = ahead[: len(ahead) - len(rest)].rstrip(".")
    if len(body) < known.length:
        return False
    if known.exact and (len(body) > known.length or rest[:1].isalnum()):
        return False
    can_spell_names = BASE62 in known.alphabet and known.alphabet != BASE62
    return not can_spell_names or plausibility.is_scrambled(body)


def _end_of(text: str, position: int, alphabet: str) -> int:
    while position < len(text) and text[position] in alphabet:
        position += 1
    while text[position - 1] == ".":  # it ends the sentence
        position -= 1
    return position
