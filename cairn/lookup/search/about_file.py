"""Why a file is as it is: the sessions that changed it, and the decisions and notes that name it."""

from __future__ import annotations

import os
import re

from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.base.plumbing.text import clip, well_formed
from cairn.core.session import history_sync
from cairn.core.session.workspace import Workspace
from cairn.core.work import changes
from cairn.core.work.changes import Change
from cairn.lookup.search import sources
from cairn.lookup.search.hits import dating, snippet
from cairn.lookup.search.question import Question

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json
    from cairn.lookup.search.ranking import Candidate
    from cairn.stores.history.store import History

_MAX_NAMING = 50
_LASTING_KINDS = ("decision", "constraint", "discarded")


class File:
    """A file as the user names it: from the working folder, from the project's root, or by its path's end."""

    def __init__(self, workspace: Workspace, given: str, folder: str = "") -> None:
        self._workspace = workspace
        root = workspace.project.worktree
        given = re.sub(r"(?::\d+)+$", "", well_formed(given))  # as a compiler names a place
        self._ending = os.path.normpath(given.replace("\\", "/")).replace(os.sep, "/")
        full = os.path.realpath(os.path.join(folder or root, self._ending))
        self.path = os.path.relpath(full, root).replace(os.sep, "/") if files.is_within(full, root) else self._ending
        if os.path.isabs(self._ending) or self._ending.startswith("../"):
            self._ending = self.path
        self._name = os.path.basename(self._ending)
        self._question = Question(self._name)

    def changes(self) -> list[Change]:
        history_sync.catch_up(self._workspace)
        history = self._workspace.readable_history
        return changes.of_file(history, self.path, self._ending) if history and self._name else []

    def hit_of(self, history: History, change: Change) -> Json:
        """A search hit with more keys."""
        first = change.edits[0]
        commit = changes.commit_of(history, change)
        request = changes.request_of(history, change)
        return {
            "id": first.id,
            "kind": first.kind,
            "title": clip(request or change.path, 200),
            "snippet": snippet(changes.explanation_of(history, change), self._question.words),
            "stale": False,
            "source": "history",
            "session": change.transcript.session,
            "record": first.record,
            "remark": ", ".join([change.path, *([tr("commit {commit}", commit=commit)] if commit else [])]),
            **dating(change.moment),
            "path": change.path,
            "commit": commit,
        }

    def naming(self, changed: list[Change]) -> list[Json]:
        """The hits for the current notes, decisions, constraints and dead ends that name it, the newest first."""
        if not self._question.words:
            return []
        pools = [gather(self._workspace, self._question, _MAX_NAMING) for gather in (sources.memory, sources.ledger)]
        paths = {change.path for change in changed} or {self.path}
        candidates = [candidate for pool in pools if pool for candidate in pool.candidates]
        found = [candidate for candidate in candidates if self._is_named_in(_text_of(candidate), paths)]
        found.sort(key=lambda candidate: candidate.moment, reverse=True)
        return [dict(candidate.hit(self._workspace, self._question.words)) for candidate in found]

    def _is_named_in(self, text: str, paths: set[str]) -> bool:
        """`lib/a.py` does not name `src/a.py`, but `a.py` does."""
        mentions = re.findall(rf"(?<![\w./-])(?:[\w.-]*/){{0,30}}{re.escape(self._name)}(?![\w-]|\.\w)", text)
        endings = tuple(f"/{mention.removeprefix('./').lstrip('/')}" for mention in mentions)
        return any(f"{self._workspace.project.worktree}/{path}".endswith(endings) for path in paths)


def _text_of(candidate: Candidate) -> str:
    if isinstance(candidate, sources.MemoryCandidate):
        note = candidate.note
        return "\n".join([note.title, note.body, note.why, note.anchor])
    if isinstance(candidate, sources.LedgerCandidate) and not candidate.is_outdated:
        from cairn.stores.ledger.documents import details_of

        entry = candidate.entry
        return f"{entry.text}\n{details_of(entry.data)}" if entry.kind in _LASTING_KINDS else ""
    return ""


def why(workspace: Workspace, given: str, folder: str, limit: int) -> Json:
    if os.path.isdir(os.path.join(folder, given)):
        raise CairnError(tr("{path!r} is a folder. Name a file.", path=given or "."))
    file = File(workspace, given, folder)
    found = file.changes()
    sessions = [file.hit_of(workspace.stored_history, change) for change in found[:limit]]
    return {"path": file.path, "sessions": sessions, "total": len(found), "entries": file.naming(found)}
