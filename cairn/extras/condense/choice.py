"""Which of the user's models writes the brief. Fidelity comes before cost."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.extras.condense import parts
from cairn.extras.condense.writer import Writer

Chosen = TypeVar("Chosen", bound=Writer)
_UNKNOWN = float("inf")


def choose(named: Mapping[str, Chosen], ecosystem: str, source_bytes: int, *, red: bool) -> Chosen:
    """The strongest; outside the red zone, first one that takes the source in one piece. Cost only breaks ties."""
    writers = list(named.values())
    if len(writers) > 1 and ecosystem:
        writers = [writer for writer in writers if writer.profile.ecosystem == ecosystem]
    # Ranks compare only within an ecosystem, and Cairn does not decide whose servers get the text.
    if len({writer.profile.ecosystem for writer in writers}) != 1:
        raise CairnError(
            tr("Name the endpoint to use, with --endpoint or endpointKey: {names}.", names=", ".join(named))
        )

    def order(writer: Chosen) -> tuple[bool, float, float]:
        rank, cost = writer.profile.rank, writer.profile.cost
        needs_parts = source_bytes > parts.capacity(writer.profile, parts.answer_tokens(writer.profile, None))
        return needs_parts and not red, _UNKNOWN if rank is None else rank, _UNKNOWN if cost is None else cost

    return min(writers, key=order)
