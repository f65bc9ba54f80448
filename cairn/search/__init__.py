"""One search over a project's stores."""

from __future__ import annotations

from cairn.errors import CairnError
from cairn.fulltext import terms
from cairn.i18n import tr
from cairn.search import conversation, ranking, sources
from cairn.session.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

MAX_LIMIT = 1000
_SOURCES = {"memory": sources.memory, "ledger": sources.ledger, "history": conversation.history}


def search(workspace: Workspace, query: str, limit: int = 10, source: str = "") -> list[Json]:
    """The best hits, each with the keys of `ranking.Hit`."""
    if not 1 <= limit <= MAX_LIMIT:
        raise CairnError(tr("{name} must be from {low} to {high}.", name="limit", low=1, high=MAX_LIMIT))
    words = terms.of_query(query)
    if not words:
        return []
    pools = []
    for name, gather in _SOURCES.items():
        if source in ("", name):
            pool = gather(workspace, words, limit)
            if pool:
                pools.append(pool)
    return [dict(candidate.hit(workspace, words)) for candidate in ranking.best(pools, words)[:limit]]
