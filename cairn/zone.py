"""How full a context is."""

from __future__ import annotations

from cairn.i18n import tr

YELLOW_FROM, RED_FROM = 0.4, 0.7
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
