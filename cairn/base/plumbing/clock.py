"""Times as Cairn shows and reads them. Stored times are seconds since the epoch."""

from __future__ import annotations

import time

DAY = 86_400


def iso(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(moment)) + f".{int(moment % 1 * 1000):03d}Z"


def parse_iso(text: str) -> float:
    """A date, or a date and time; UTC unless it says otherwise. Raises ValueError."""
    from datetime import datetime, timezone

    moment = datetime.fromisoformat(text.strip().replace("Z", "+00:00"))
    return (moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)).timestamp()


def parse_iso_or(text: str, default: float) -> float:
    try:
        return parse_iso(text)
    except (ValueError, OverflowError):
        return default
