"""A branch that is not a default one has a task, which every session that starts on it joins."""

from __future__ import annotations

import os
import time

from cairn.base import errors, paths, project
from cairn.base.project import branches
from cairn.base.project.endings import Branches
from cairn.core.session import history_sync
from cairn.core.session.state import Session
from cairn.core.session.workspace import Workspace
from cairn.core.tasks import carried
from cairn.stores.ledger import holders
from cairn.stores.ledger.rules import guards
from cairn.stores.ledger.tasks import Claim, Why

_JUST_NOW = 3600  # seconds from a session's last activity to a branch that still counts as made from its work
_MAX_ADOPTED = 5000


class BranchTasks:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._project = workspace.project
        self._tasks = workspace.tasks
        self._clones: dict[str, Branches] = {}

    @property
    def is_on_topic(self) -> bool:
        """Whether the checkout is on a branch for one piece of work."""
        return bool(self._project.git_dir) and self._branches(self._project).is_topic(self._project.branch)

    def standing_claim(self) -> Claim | None:
        """That of the unfinished task which has the checkout's branch."""
        claim = self._tasks.claim_on(self._project.branch_names()) if self.is_on_topic else None
        if not claim or self.is_called_done(self._tasks.last_to_join(claim.task)):
            return None
        return None if self._has_ended(claim, self._project) else claim

    def is_called_done(self, session: str) -> bool:
        """Whether the user has said that its task is done, unless it has gone on, and has a new guard."""
        if not self._tasks.done_at(self._tasks.member(session).task):
            return False
        in_force = guards.in_force(paths.ledger(), self._project.id, session, is_home=True, with_uncertain=False)
        return not any(rule.is_for_task for rule in in_force)

    def join(self) -> None:
        """For a session that starts, and continues no other."""
        if not self.is_on_topic:
            return
        if not self._tasks.claim_on(self._project.branch_names()):
            errors.attempt("tasks", self._read_up)
        if claim := self.standing_claim():
            self._tasks.join(self._workspace.session, self._tasks.last_to_join(claim.task), Why.BRANCH)
        elif earlier := self._session_on_another_machine() or self._session_it_was_made_from():
            self._tasks.join(self._workspace.session, earlier, Why.BRANCH)

    def claim(self) -> None:
        """Gives the checkout's branch to the caller's task, unless an unfinished task has it."""
        if not self.is_on_topic:
            return
        session, branch = self._workspace.session, self._project.branch
        own, last = self._tasks.member(session).task, self._tasks.claim_on(self._project.branch_names())
        is_own = last is not None and last.task == own
        if (is_own and last and last.branch != branch) or not (is_own or self.standing_claim()):  # renamed, or free
            self._tasks.claim(session, branch, time.time())

    def place(self, author: str) -> None:
        """For the author of a handoff, whom no hook may have seen. What a plain shell hands off is never done."""
        if author.startswith(holders.SHELL) and self._tasks.done_at(self._tasks.member(author).task):
            self._tasks.mark(author, is_done=False)
        if not self.is_on_topic or self._tasks.knows(author):
            return
        if claim := self.standing_claim():
            self._tasks.join(author, self._tasks.last_to_join(claim.task), Why.BRANCH)
        else:
            self._tasks.claim(author, self._project.branch, time.time())

    def is_over(self, task: str, worktree: str) -> bool:
        """Whether each of the task's branches was merged or deleted, in the clone in which it was last worked on."""
        claims = self._tasks.claims_of(task)
        if not claims:
            return False
        there = self._project
        if worktree not in ("", there.worktree) and os.path.isdir(worktree):
            other = project.of_session(worktree)
            there = other if other.id == there.id else there
        return bool(there.git_dir) and all(self._has_ended(claim, there) for claim in reversed(claims))

    def adopt_history(self) -> None:
        """Puts the sessions that no hook has placed, such as imported ones, into the tasks of their branches."""
        history = self._workspace.readable_history
        if not (history and self._project.git_dir):
            return
        is_topic = self._branches(self._project).is_topic
        with self._tasks:
            for transcript in reversed(history.with_requests(0, _MAX_ADOPTED)):
                session, branch = transcript.session, transcript.branch
                if not is_topic(branch) or self._tasks.knows(session) or session == self._workspace.session:
                    continue
                if not (claim := self._tasks.claim_on({branch: float("inf")})):
                    self._tasks.claim(session, branch, began=0)
                elif not (claim.began and Session(session).is_known):  # else its folder changed branch under it
                    self._tasks.join(session, self._tasks.last_to_join(claim.task), Why.BRANCH)

    def _read_up(self) -> None:
        history_sync.others(self._workspace, history_sync.AT_START)
        self.adopt_history()

    def _has_ended(self, claim: Claim, there: project.Project) -> bool:
        """A branch that was made anew under its name has ended too. After a reopening only a new merge counts."""
        reopened, facts = self._tasks.reopened_at(claim.task), self._branches(there)
        name = there.branch if there.is_this_branch(claim.branch, claim.time) else claim.branch
        if there.deleted_branches({name}):
            name = facts.renamed(name)
        if there.deleted_branches({name}) or facts.created(name) > claim.time:
            return reopened < claim.time
        return facts.last_commit(name) > reopened and facts.was_merged(name, claim.began)

    def _session_on_another_machine(self) -> str:
        """The last that worked on this branch there, if the branch is new to this one and its task is not done."""
        if self._tasks.claim_on(self._project.branch_names()):
            return ""
        last = next(
            (each for each in carried.of_project(self._project.id) if each.branch == self._project.branch), None
        )
        is_open = last and last.state != "done" and not self._tasks.done_at(self._tasks.member(last.session).task)
        return last.session if last and is_open else ""

    def _session_it_was_made_from(self) -> str:
        """The last session in this checkout, if the branch has taken its unfinished work along."""
        history = self._workspace.readable_history
        facts, branch = self._branches(self._project), self._project.branch
        created = facts.created(branch)
        if not (history and created) or self._tasks.claim_on({branch: float("inf")}, since=created):
            return ""
        here = [each for each in history.with_requests(0, 20) if each.worktree == self._project.worktree]
        last = next((each for each in here if not each.headless and each.session != self._workspace.session), None)
        if not last or self._tasks.done_at(self._tasks.member(last.session).task):
            return ""
        if last.branch == branch and last.active > created:  # it made the branch itself, and no turn's end followed
            return last.session
        if last.branch not in ("", branches.came_from(self._project.git_dir, branch)):
            return ""
        from cairn.core.work import place, state

        work = state.of_session(history, last, with_commands=True)
        edited = {last.relative(path) for path in work.edited}
        if facts.last_commit(branch):
            is_taken = bool(edited & place.changed_since(self._project.worktree, facts.first_commit_id(branch)))
        elif created - last.active < _JUST_NOW and facts.last_commit(last.branch) < last.active:
            is_taken = work.is_uncommitted or bool(self._workspace.ledger.brief_of_session(last.session))
        else:
            is_taken = bool(edited.intersection(place.uncommitted(self._project.worktree) or ()))
        return last.session if is_taken else ""

    def _branches(self, there: project.Project) -> Branches:
        if there.key not in self._clones:
            self._clones[there.key] = Branches(there.key)
        return self._clones[there.key]
