"""A project with its settings and stores, each opened on first use."""

from __future__ import annotations

import os

from cairn.base import config, paths
from cairn.base.plumbing import files
from cairn.base.project import Project, registered
from cairn.core.session.state import Session
from cairn.stores.ledger.tasks import Tasks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from cairn.base.zone import Usage
    from cairn.core.session.host import Host
    from cairn.stores.history.store import History
    from cairn.stores.ledger.entry import Entry, Origin
    from cairn.stores.ledger.rules.rule import Rule
    from cairn.stores.ledger.store import Ledger
    from cairn.stores.memory.store import Store

COMMAND_PATIENCE = 15.0


class Workspace:
    """`session` and `host` say who is calling. `patience` is how many seconds a locked store is waited for."""

    def __init__(
        self,
        project: Project,
        host: Host,
        session: str,
        host_named: Callable[[str], Host],
        patience: float = COMMAND_PATIENCE,
    ) -> None:
        self.project = project
        self.host = host
        self.session = session
        self.host_named = host_named
        self.settings = config.Settings(project.settings)
        self.patience = patience
        self._caller: Session | None = None
        self._tasks: Tasks | None = None
        self._ledger: Ledger | None = None
        self._history_path = paths.HISTORY(project=project.id)
        self._history: History | None = None
        self.is_history_a_copy = False
        self._memory: Store | None = None

    @property
    def caller(self) -> Session:
        """The calling session's record."""
        if self._caller is None or self._caller.id != self.session:
            self._caller = Session(self.session)
        return self._caller

    @property
    def tasks(self) -> Tasks:
        self._tasks = self._tasks or Tasks(self.project.id)
        return self._tasks

    def guards(self, *, with_uncertain: bool = True) -> list[Rule]:
        """The guarded rules that bind the calling session. The ledger is not opened."""
        from cairn.stores.ledger.rules import guards

        return guards.in_force(
            paths.ledger(), self.project.id, self.session, is_home=self.project.is_home, with_uncertain=with_uncertain
        )

    def rules(self) -> list[Rule]:
        """All that bind the caller, its task's first."""
        return self.ledger.rules_binding(self.origin().session, is_home=self.project.is_home)

    @property
    def ledger(self) -> Ledger:
        if self._ledger is None:
            from cairn.stores.ledger.store import Ledger

            self._ledger = Ledger(paths.ledger(), self.project.id, self.patience, self.tasks)
        return self._ledger

    @property
    def history(self) -> History | None:
        """None where it is switched off."""
        return self.stored_history if self.settings["history"] else None

    @property
    def readable_history(self) -> History | None:
        """None also where nothing was recorded yet, which spares importing the store."""
        return self.history if self.has_history else None

    @property
    def has_history(self) -> bool:
        return self.is_history_a_copy or os.path.exists(self._history_path)

    @property
    def stored_history(self) -> History:
        if self._history is None:
            from cairn.stores.history.store import History

            self._history = History(self._history_path, self.patience)
        return self._history

    def work_on_a_copy_of_history(self) -> None:
        """From now on, what is read from transcripts is only kept in memory."""
        from cairn.stores.database import IN_MEMORY
        from cairn.stores.history.store import History

        copy = History(IN_MEMORY, 0)
        if self.has_history:
            self.stored_history.database.copy_into(copy.database)
            self.stored_history.database.close()
        self._history = copy
        self.is_history_a_copy = True

    @property
    def transcript(self) -> str:
        """The path of the calling session's transcript. Empty unless `session` is a whole id in this project."""
        if not self.session:
            return ""
        caller = self.caller
        path = caller.transcript
        if path and (caller.project == self.project.id or self.project.includes(caller.folder, path)):
            return path
        if known := self.stored_history.of_session(self.session):
            return known.path
        return next(filter(self._is_own_transcript, self.host.transcripts()), "")

    def _is_own_transcript(self, path: str) -> bool:
        if self.session not in files.distinct_name(path):  # spares opening every file
            return False
        whose = self.host.introduction(path)
        return whose is not None and whose.session == self.session and self.project.includes(whose.folder, path)

    @property
    def memory(self) -> Store | None:
        """None while the project has no `.cairn` folder."""
        if self._memory is None and self._may_have_memory():
            from cairn.stores.memory import folder
            from cairn.stores.memory.store import Store

            path = folder.find(self.project)
            self._memory = Store(path, self.project.worktree) if path else None
        return self._memory

    def _may_have_memory(self) -> bool:
        if os.environ.get("CAIRN_DIR"):
            return True
        roots = (self.project.worktree, self.project.private_root, *self.project.stray_roots())
        return any(os.path.lexists(os.path.join(root, ".cairn")) for root in roots)

    def memory_damage(self) -> list[str]:
        """What the user should know of memory as it was last read."""
        return self._memory.complaints() if self._memory else []

    @property
    def memory_wants_rebuild(self) -> bool:
        return bool(self._memory and self._memory.wants_rebuild)

    @property
    def view_path(self) -> str:
        """The page that `cairn view` writes."""
        return paths.VIEW(project=self.project.id)

    def index_path(self, store: str) -> str:
        return paths.SEARCH_INDEX(project=self.project.id, name=store)

    def last_brief(self) -> Entry | None:
        """The latest brief of this worktree and branch, else of this branch, else of the project."""
        return self.ledger.last_brief(self.project.worktree, self.project.branch, self.project.branch_names())

    def origin(self) -> Origin:
        from cairn.base.plumbing.text import digest
        from cairn.stores.ledger import holders
        from cairn.stores.ledger.entry import Origin

        branch = self.project.branch
        # Handoffs from a plain shell count as one session for each checkout and branch.
        author = self.session or holders.SHELL + digest(f"{self.project.folder}:{branch}")
        return Origin(self.project.worktree, branch, author, self.host.name)

    def usage(self, transcript: str = "") -> Usage:
        """How full the calling session's context is."""
        return self.host.usage(self.session, transcript or self.transcript).capped(self.settings["window"])

    def of_every_project(self) -> list[Workspace]:
        """This one, then the others in which Cairn is on. Close those after use."""
        others = [
            Workspace(each, self.host, "", self.host_named) for each in registered() if each.id != self.project.id
        ]
        return [self, *(other for other in others if other.settings["enabled"])]

    def close(self) -> None:
        for store in (self._ledger, self._history):
            if store:
                store.database.close()
