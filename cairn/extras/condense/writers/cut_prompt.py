"""Notices a server that silently drops what does not fit its window, as Ollama does."""

from __future__ import annotations

import re

from cairn.base.plumbing.text import size

_SMALLEST_WINDOW = 256  # a lower count is a placeholder, or leaves out what the server had cached
_COMMON_WINDOWS = tuple(2**power for power in range(11, 18))
_CJK = r"\u3040-\u9fff"
_ASCII_PUNCTUATION = r"!-&(-/:-@\[-`{-~"  # but for the apostrophe
# Each match takes a token or more. Bytes are no guide: one token may hold a long run of spaces or dashes.
_WORD = re.compile(rf"[{_CJK}]{{1,3}}|[^\s{_ASCII_PUNCTUATION}{_CJK}]{{1,20}}")
_MARGIN = 0.8


def was_cut(text: str, tokens_read: int) -> bool:
    """Either the server read fewer tokens than the text has words, or it stopped exactly at a common window."""
    if tokens_read < _SMALLEST_WINDOW:
        return False
    if tokens_read in _COMMON_WINDOWS and size(text) > 3 * tokens_read:
        return True
    return tokens_read < _MARGIN * len(_WORD.findall(text))
