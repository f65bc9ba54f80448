"""A pattern for a credential, and the cheap tests that come before it."""

from __future__ import annotations

import re

from cairn.base.plumbing.records import record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

_COMPILED: dict[str, re.Pattern[str]] = {}


def compiled(pattern: str) -> re.Pattern[str]:
    if pattern not in _COMPILED:
        _COMPILED[pattern] = re.compile(pattern, re.ASCII)
    return _COMPILED[pattern]


@record
class Detector:
    """Runs only on text that holds one of its stems and one of its cues, so most hooks compile no pattern.

    Every text is searched for the stems, so rules share a few. Repetitions are bounded or anchored, to stay linear.
    """

    kind: str
    stems: tuple[str, ...]  # in lower case, as are the cues
    cues: tuple[str, ...]
    pattern: str  # its group `secret` is what goes
    accept: Callable[[re.Match[str]], bool] | None = None

    def is_cued(self, low: str) -> bool:
        return any(map(low.__contains__, self.cues))

    def spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        pattern = compiled(self.pattern)
        match = pattern.search(text)
        while match:
            start, end = match.span("secret")
            if self.accept is None or self.accept(match):
                yield start, end, self.kind
                match = pattern.search(text, end)
            else:
                # What was refused may hold the name of a real secret.
                match = pattern.search(text, max(start, match.start() + 1))
