"""A block of 1.4's between two marker lines, in a file that is otherwise the user's."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.extras.moving_in import remnant
from cairn.extras.moving_in.remnant import Remnant

_LINE_START = r"(?:^|(?<=\ufeff))[ \t]*"
_LINE_END = r"[ \t]*(?:\r?\n|\Z)"
_FLAGS = re.DOTALL | re.MULTILINE


@dataclass(frozen=True)
class MarkedBlock:
    begin: str
    end: str
    holding: str  # a pattern for the content, as other tools of this name use the same markers
    what_stays: Callable[[str, str], str]  # is given the text before the block, and the lines inside it

    def remnants(self, path: str, what: str) -> Iterator[Remnant]:
        yield from remnant.in_text(path, what, self.cut)
        if re.search(self._opening(), self.cut(files.read_exact(path)), _FLAGS):
            yield Remnant(path, tr("a marked block that was edited"), None)

    def cut(self, text: str) -> str:
        closing = f"{_LINE_START}{self.end}{_LINE_END}"
        block = rf"(?P<gap>^\r?\n)?{self._opening()}(?P<inside>{self._up_to_a_marker()}){closing}"
        return re.sub(block, self._in_place_of, text, flags=_FLAGS)

    def _opening(self) -> str:
        return f"{_LINE_START}{self.begin}{_LINE_END}(?={self._up_to_a_marker()}(?:{self.holding}))"

    def _up_to_a_marker(self) -> str:
        return f"(?:(?!{self.begin}|{self.end}).)*"

    def _in_place_of(self, block: re.Match[str]) -> str:
        kept = self.what_stays(block.string[: block.start()], block["inside"])
        if re.search(self.holding, kept):  # 1.4's part cannot be told from the user's
            return block[0]
        if not kept:
            return ""
        return (block["gap"] or "") + kept
