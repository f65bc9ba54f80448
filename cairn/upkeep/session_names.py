"""Which of this project's sessions a name means: it is an id, or a unique prefix of one."""

from __future__ import annotations

import os
from collections.abc import Iterable

from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.core.session import history_sync, recent
from cairn.core.session.host import Host
from cairn.core.session.workspace import Workspace
from cairn.stores.history.source import Source
from cairn.upkeep import transcript_import


def whole_id(name: str, known: set[str]) -> str:
    if name in known:
        return name
    fitting = sorted(session for session in known if session.startswith(name))
    if not name or not fitting:
        raise CairnError(tr("This project has no session {id!r}.", id=name))
    if len(fitting) > 1:
        raise CairnError(tr("{id} fits several ids: {ids}.", id=name, ids=", ".join(fitting[:10])))
    return fitting[0]


def source_named(workspace: Workspace, hosts: Iterable[Host], name: str) -> Source:
    """The session's transcript. Its file may be gone."""
    sources = _sources(workspace, hosts)
    session = whole_id(name, {source.session for source in sources} | workspace.ledger.sessions())
    its_own = [source for source in sources if source.session == session]
    if not its_own:
        raise CairnError(no_transcript())
    return next((source for source in its_own if os.path.isfile(source.path)), its_own[0])


def no_transcript() -> str:
    return tr("No such session is known here. Give the text as the source, or run `cairn import` first.")


def _sources(workspace: Workspace, hosts: Iterable[Host]) -> list[Source]:
    """Those that hooks have reported, then those in the history, then those that only the hosts know."""
    found = [
        history_sync.source(workspace, seen.transcript, seen.id, seen.host, seen.worktree)
        for seen in recent.of_project(workspace.project)
    ]
    for stored in workspace.stored_history.with_files():
        source = history_sync.source(workspace, stored.path, stored.session, stored.host, stored.worktree)
        source.parent = stored.parent
        found.append(source)
    found += transcript_import.survey_hosts(workspace, hosts).sources
    return [source for source in found if source.parent != source.session]  # a subagent may carry its session's id
