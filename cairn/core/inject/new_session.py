"""What a new session is given: the standing rules, its own task if it has one, and a list of the others."""

from __future__ import annotations

import time
from itertools import islice

from cairn.base import errors, parts
from cairn.base.i18n import tr
from cairn.base.plumbing import clock
from cairn.base.plumbing.text import clip, size
from cairn.core.inject import budget, bullets, from_history
from cairn.core.inject.budget import Item, Section
from cairn.core.inject.selection import Selection
from cairn.core.session import history_sync
from cairn.core.session.workspace import Workspace
from cairn.core.tasks.catalogue import Catalogue, State, Task
from cairn.stores.ledger.entry import Entry
from cairn.stores.ledger.tasks import Why

TASK_BYTES = 3000  # for a task that the session has not asked for, with the opening and the line on what is left out
_FRAME_BYTES = 330  # for the tags and that line
_SESSIONS_BYTES = 1400  # of those, for what its last session said and did
_FRESH = 7 * clock.DAY
_MOST_LISTED = 3
_MOST_LOOKED_AT = 12  # tasks
_SHORTEST_TITLE = 30


class NewSession:
    def __init__(self, workspace: Workspace, transcript: str) -> None:
        self._workspace = workspace
        self._is_headless = workspace.host.is_headless(transcript)
        self._catalogue = Catalogue(workspace, with_caller=bool(workspace.ledger.brief_of_session(workspace.session)))
        self._task: Task | None = None
        self._brief: Entry | None = None
        if not workspace.project.is_home:
            errors.attempt("history", lambda: history_sync.others(workspace, history_sync.AT_START))
        self._brief = workspace.ledger.brief_of_task(workspace.session)
        errors.attempt("history", self._find_task)
        self.pick = Selection(workspace, brief=self._brief)
        self.opening = parts.BACKGROUND()
        if self._task or self._brief or workspace.memory:
            self.opening += "\n" + parts.PRECEDENCE()

    def sections(self) -> list[Section]:
        """Also completes the `opening`."""
        rules = self.pick.task_and_wider_rules()
        own = self._own_task() if self._task else self._last_brief() if self._brief else []
        if self._workspace.project.is_home:
            return rules + own
        return [*rules, *own, *self.pick.memory([]), self._other_tasks()]

    def _find_task(self) -> None:
        workspace = self._workspace
        self._task = self._catalogue.of_session(workspace.session)
        if self._task:
            self._brief = self._task.brief
        elif not workspace.project.is_home and (last := workspace.last_brief()) and self._is_current_here(last):
            self._brief = last

    def _is_current_here(self, brief: Entry) -> bool:
        """A brief that nobody asked for is another task's, and is left to the list if a history describes that task."""
        if time.time() - brief.stated > _FRESH or (self._workspace.readable_history and not brief.was_asked_for):
            return False
        task = self._catalogue.of_session(self._workspace.ledger.author_of(brief))
        return bool(task and task.state != State.DONE) and from_history.is_last_thing_done(self._workspace, brief)

    def _own_task(self) -> list[Section]:
        task, brief, workspace = self._task, self._brief, self._workspace
        assert task
        member = workspace.tasks.member(workspace.session)
        was_cleared = member.why != Why.BRANCH
        transcripts = [each.transcript for each in task.sittings if each.transcript]
        watched = [each for each in transcripts if self._is_headless or was_cleared or not each.headless]
        past = from_history.of_task(workspace, brief, watched, member.continues if was_cleared else "")
        opening = parts.CLEARED_TASK if was_cleared else parts.BRANCH_TASK
        self.opening += "\n" + opening(id=task.id, title=task.title, facts=task.facts(in_short=True))
        author = workspace.ledger.author_of(brief) if brief else workspace.session
        # A plain summary is long, so it goes only to the session that directly follows it.
        with_prose = bool(brief and (brief.form == "brief" or task.last.session == brief.session))
        recorded = self._recorded(author, is_overtaken=past.overtakes_brief, with_prose=with_prose)
        if not was_cleared:
            room = TASK_BYTES - _FRAME_BYTES - size(self.opening)
            room -= budget.limit(past.sections, _SESSIONS_BYTES if any(each.items for each in recorded) else room)
            budget.limit(recorded, room)
        return recorded + past.sections

    def _last_brief(self) -> list[Section]:
        """For a session that has no task. A handoff was made to be read, so it is not held to a task's bytes."""
        assert self._brief
        sections = [self.pick.rules_of_another_task(self._brief.session), *self._recorded(self._brief.session)]
        if not self._brief.is_handoff:
            budget.limit(sections, TASK_BYTES - _FRAME_BYTES - size(self.opening))
        return sections

    def _recorded(self, author: str, *, is_overtaken: bool = False, with_prose: bool = True) -> list[Section]:
        sections = [self.pick.decisions(author, self._task.last.session if self._task else "")]
        if brief := self._brief:
            origin = bullets.origin(self._workspace, brief)
            self.opening += "\n" + tr("Brief {id} ({origin}):", id=brief.id, origin=origin)
            sections += self.pick.items(author, is_overtaken=is_overtaken)
            sections += [self.pick.prose(brief)] if with_prose else []
        return sections

    def _other_tasks(self) -> Section:
        listed: list[Task] = []
        errors.attempt("history", lambda: listed.extend(self._unfinished()))
        section = Section(parts.OTHER_TASKS, [], hint=self._workspace.host.hint("resume ID"))
        frames = [(f"- {task.id} ", f" ({task.facts(in_short=True)})") for task in listed]
        room = parts.OTHER_TASKS.share - size(section.heading) - sum(size(a + b) + 1 for a, b in frames) - 2
        for number, (task, (before, after)) in enumerate(zip(listed, frames)):
            title = _within(task.title, max(room // (len(listed) - number), min(room, _SHORTEST_TITLE)))
            room -= size(title)
            section.items += [Item("", before + title + after)] if title else []
        return section

    def _unfinished(self) -> list[Task]:
        own = self._workspace.tasks.member(self._brief.session if self._brief else self._workspace.session).task
        recent = islice(self._catalogue.tasks(time.time() - _FRESH, 100), _MOST_LOOKED_AT)
        watched = (task for task in recent if self._is_headless or not task.is_headless or task.state == State.CUT_OFF)
        return list(islice((task for task in watched if task.key != own and task.state != State.DONE), _MOST_LISTED))


def _within(title: str, room: int) -> str:
    """Cut to so many bytes, or nothing."""
    return next((cut for length in range(min(room, len(title)), 0, -1) if size(cut := clip(title, length)) <= room), "")
