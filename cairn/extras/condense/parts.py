"""Shares a model's window between the answer and the source, which is divided if it is too large."""

from __future__ import annotations

from cairn.base.models import Profile
from cairn.base.plumbing.text import size

UNKNOWN_WINDOW = 32_000
ANSWER_TOKENS = 8000
REASONING_TOKENS = 24_000  # every provider counts reasoning against the cap on the answer
_INSTRUCTION_TOKENS = 500
_BYTES_PER_TOKEN = 2.5  # on the safe side, for code and for scripts without spaces


def answer_tokens(profile: Profile, expected: int | None) -> int:
    """Twice what is expected, since a truncated brief is worth nothing."""
    wanted = 2 * expected if expected else ANSWER_TOKENS
    return max(1, min(wanted, profile.output or wanted, (profile.window or UNKNOWN_WINDOW) // 4))


def first_cap(profile: Profile, answer: int, text: str) -> int:
    """An unknown model gets no room for reasoning yet, because its server may refuse so high a cap."""
    if not profile.window:
        return answer
    return max(answer, min(answer + REASONING_TOKENS, _highest_cap(profile, text)))


def raised_cap(profile: Profile, cap: int, text: str) -> int:
    """For the try after an answer that was cut off at `cap`."""
    wanted = max(2 * cap, cap + REASONING_TOKENS)
    return max(cap, min(wanted, _highest_cap(profile, text)))


def _highest_cap(profile: Profile, text: str) -> int:
    prompt = _INSTRUCTION_TOKENS + int(size(text) / _BYTES_PER_TOKEN)
    room = (profile.window or UNKNOWN_WINDOW) - prompt
    return min(room, profile.output or room)


def capacity(profile: Profile, answer: int) -> int:
    """In bytes. A tenth of the window is left for what a host adds."""
    tokens = (profile.window or UNKNOWN_WINDOW) * 0.9 - answer - _INSTRUCTION_TOKENS
    return max(500, int(tokens * _BYTES_PER_TOKEN))


def split(text: str, limit: int) -> list[str]:
    """At a line's end where possible, and never inside a marker. The parts add up to the text."""
    found, start = [], 0
    while start < len(text):
        part = text[start : start + limit].encode()[:limit].decode(errors="ignore")
        if start + len(part) < len(text):
            end = part.rfind("\n", len(part) // 2) + 1 or part.rfind(" ", len(part) // 2) + 1 or len(part)
            opening = text.rfind("[[CAIRN-HOLD-", start + max(0, end - 25), start + end + 12)
            inside = start < opening < start + end < text.find("]]", opening) + 2
            part = part[: opening - start if inside else end]
        found.append(part)
        start += len(part)
    return found
