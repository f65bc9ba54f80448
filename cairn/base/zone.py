"""How full a context is, and how much of a usage limit is spent."""

from __future__ import annotations

import time

from cairn.base.i18n import tr

YELLOW_FROM, RED_FROM = 0.4, 0.7
NEARLY_SPENT = 0.9  # of a quota
_LIGHTS = {"green": "🟢", "yellow": "🟡", "red": "🔴", "unknown": "⚪"}


class Usage:
    """Tokens in use of a window. None means unknown, which is never shown as green."""

    def __init__(self, used: int | None = None, window: int | None = None, model: str = "") -> None:
        self.used = used
        self.window = window
        self.model = model

    def capped(self, *caps: int | None) -> Usage:
        return Usage(self.used, min([cap for cap in (self.window, *caps) if cap], default=None), self.model)

    @property
    def fraction(self) -> float | None:
        return self.used / self.window if self.used is not None and self.window else None

    def tokens_at(self, fraction: float) -> int | None:
        """The least number of tokens that fills so much of the window."""
        if not self.window:
            return None
        tokens = int(self.window * fraction)
        if tokens / self.window < fraction:
            tokens += 1
        return tokens


class Quota:
    """The share of a usage limit that is `spent`, and when it `resets`."""

    def __init__(self, spent: float, resets: float) -> None:
        self.spent = spent
        self.resets = resets or (time.time() // 3600 + 5) * 3600
        self.percent = int(spent * 100 + 1e-6)

    @property
    def is_nearly_spent(self) -> bool:
        return self.spent >= NEARLY_SPENT and time.time() < self.resets

    def words(self, stand_in: str) -> str:
        """For a status line, where it is nearly spent."""
        if self.spent >= 1:
            return tr("limit reached: {command}", command=f"cairn resume --in {stand_in}")
        return tr("{percent}% of the limit", percent=self.percent)


def fullest(limits: list[tuple[float | None, float | None]]) -> Quota | None:
    """Of several limits, each a percentage and a time of reset. One that has been reset since does not count."""
    known = [Quota(min(percent, 100) / 100, resets or 0) for percent, resets in limits if percent is not None]
    return max((each for each in known if time.time() < each.resets), key=lambda each: each.spent, default=None)


def thresholds(noise: float = 0.0) -> tuple[float, float]:
    """Where yellow and red begin. A context full of noise wears out sooner: at worst, twice as soon."""
    return round(YELLOW_FROM * (1 - noise / 2), 6), round(RED_FROM * (1 - noise / 2), 6)


def zone_of(fraction: float | None, noise: float = 0.0) -> str:
    if fraction is None:
        return "unknown"
    yellow, red = thresholds(noise)
    if fraction >= red:
        return "red"
    if fraction >= yellow:
        return "yellow"
    return "green"


def line(fraction: float | None, model: str, *, advise: bool = True) -> str:
    """`🟢 21% ctx · Opus 4.8`"""
    zone = zone_of(fraction)
    if fraction is None:
        fill = tr("ctx unknown")
    else:
        percent = int(fraction * 100 + 0.5)
        if zone_of(percent / 100) != zone:  # 39.6 must not read as a green 40
            percent -= 1
        fill = f"{percent}% ctx"
    advice = tr('say "Cairn handoff" or /compact') if advise and zone == "red" else ""
    return " · ".join(filter(None, [f"{_LIGHTS[zone]} {fill}", " ".join(model.split()), advice]))
