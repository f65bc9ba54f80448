"""One search over a project's stores."""

from __future__ import annotations

import re

from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.core.session.workspace import Workspace
from cairn.lookup.search import conversation, ranking, sources
from cairn.lookup.search.question import Question

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

MAX_LIMIT = 1000
_SOURCES = [
    ("memory", sources.memory),
    ("memory", sources.hosts_memory),
    ("ledger", sources.ledger),
    ("history", conversation.history),
]
_PATH = re.compile(r"\S*(?:/[^\s/]+|\.\w+)|Makefile|Dockerfile")


def search(
    workspace: Workspace,
    query: str,
    limit: int = 10,
    source: str = "",
    kind: str = "",
    since: str = "",
    session: str = "",
) -> list[Json]:
    """The best hits, each with the keys of `hits.Hit`."""
    check_limit(limit)
    question = Question(query, kind, since, session)
    hits = []
    if source in ("", "history") and _PATH.fullmatch(question.text.strip()):
        hits = _about_file(workspace, question, limit, with_entries=not (source or question.has_filter))
    if len(hits) < limit and question.words:
        known = {hit["id"] for hit in hits}
        hits += [hit for hit in _by_words(workspace, question, limit, source) if hit["id"] not in known]
    return hits[:limit]


def check_limit(limit: int) -> None:
    if not 1 <= limit <= MAX_LIMIT:
        raise CairnError(tr("{name} must be from {low} to {high}.", name="limit", low=1, high=MAX_LIMIT))


def _by_words(workspace: Workspace, question: Question, limit: int, source: str) -> list[Json]:
    pools = [gather(workspace, question, limit) for name, gather in _SOURCES if source in ("", name)]
    best = ranking.best([pool for pool in pools if pool], question.words)
    return [dict(candidate.hit(workspace, question.words)) for candidate in best[:limit]]


def _about_file(workspace: Workspace, question: Question, limit: int, *, with_entries: bool) -> list[Json]:
    """Nothing if no session changed such a file. Entries that name it may take half of the places."""
    from cairn.lookup.search.about_file import File

    file = File(workspace, question.text.strip())
    changes = [each for each in file.changes() if question.admits("edit", each.moment, each.transcript.session)]
    entries = file.naming(changes)[: limit // 2] if changes and with_entries else []
    return [file.hit_of(workspace.stored_history, change) for change in changes[: limit - len(entries)]] + entries
