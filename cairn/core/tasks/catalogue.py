"""A project's tasks, worked out from who continues whom, the history, the briefs and git. Nothing here is stored."""

from __future__ import annotations

import time

from cairn.base import errors
from cairn.base.i18n import age_of, tr
from cairn.base.plumbing import clock
from cairn.base.plumbing.records import record
from cairn.base.plumbing.text import clip
from cairn.core.session.state import Session
from cairn.core.session.workspace import Workspace
from cairn.core.tasks import carried
from cairn.core.tasks.carried import Carried
from cairn.core.tasks.on_branch import BranchTasks
from cairn.stores.ledger import holders
from cairn.stores.ledger.entry import Entry
from cairn.stores.ledger.tasks import short_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cairn.base.plumbing.jsondata import Json
    from cairn.stores.history.transcript import Transcript


class State:
    WORKING = "working"  # one of its sessions is in the middle of a turn
    CUT_OFF = "cut off"  # a limit or an API error ended its last turn
    OPEN = "open"
    DONE = "done"


@record
class Sitting:
    """One session of a task. It has a request, a current brief, an account from another machine, or a guard."""

    session: str
    host: str
    worktree: str
    branch: str
    active: float
    transcript: Transcript | None
    brief: Entry | None
    carried: Carried | None = None  # where this machine has no transcript of it
    left: Transcript | None = None  # for a stand-in, that of the session which has gone on to another task

    @property
    def is_working(self) -> bool:
        return bool(self.transcript and self.transcript.is_in_turn) and Session(self.session).is_open_at(self.active)


class Task:
    """`sittings` are in the order in which they joined, and `last` is the one that was active last."""

    def __init__(self, workspace: Workspace, branches: BranchTasks, key: str, sittings: list[Sitting]) -> None:
        self._workspace = workspace
        self._branches = branches
        self._title = self._state = ""
        self.key = key
        self.id = short_id(key)
        self.sittings = sittings
        self.last = max(reversed(sittings), key=lambda sitting: sitting.active)

    @property
    def branch(self) -> str:
        claim = self._workspace.tasks.claim_of(self.key)
        return claim.branch if claim else self.last.branch

    @property
    def title(self) -> str:
        from cairn.core.tasks import titles

        self._title = self._title or titles.of(self._workspace, self.sittings)
        return self._title

    @property
    def state(self) -> str:
        self._state = self._state or self._find_state()
        return self._state

    @property
    def state_in_words(self) -> str:
        words = {State.WORKING: tr("working"), State.CUT_OFF: tr("cut off"), State.DONE: tr("done")}
        return words.get(self.state, tr("open"))

    @property
    def brief(self) -> Entry | None:
        """The newest, unless two clears lie between it and the last session."""
        near = {member.session for member in self._workspace.tasks.members(self.last.session, clears=1)}
        briefs = [each.brief for each in reversed(self.sittings) if each.brief and each.session in near]
        return max(briefs, key=lambda brief: brief.seq, default=None)

    @property
    def is_headless(self) -> bool:
        """Whether only programs have run it, and left no brief."""
        return all(each.transcript and each.transcript.headless and not each.brief for each in self.sittings)

    def look_again(self) -> None:
        """After its state has been changed."""
        self._state = ""

    def facts(self, *, in_short: bool = False) -> str:
        """`cut off, 2 hours ago, Codex, branch invoices`"""
        facts = ["" if in_short and self.state == State.OPEN else self.state_in_words, age_of(self.last.active)]
        if not in_short:
            facts.append(self._workspace.host_named(self.last.host).title)
        if self.branch and not (in_short and self.branch == self._workspace.project.branch):
            facts.append(tr("branch {name}", name=clip(self.branch, 30 if in_short else 100)))
        return ", ".join(filter(None, facts))

    def line(self) -> str:
        return f"{self.id} {self.title} ({self.facts()})"

    def as_json(self) -> Json:
        brief = self.brief
        return {
            "id": self.id,
            "title": self.title,
            "state": self.state,
            "branch": self.branch,
            "worktree": self.last.worktree,
            "host": self.last.host,
            "time": clock.iso(self.last.active),
            "sessions": list(
                dict.fromkeys(self._workspace.tasks.stay_for(each.session).session for each in self.sittings)
            ),
            "brief": brief.id if brief else None,
        }

    def _has_request_since(self, moment: float) -> bool:
        transcript = self.last.transcript if self.last.active > moment else None
        request = self._workspace.stored_history.last(transcript, ("user",)) if transcript else None
        return request is not None and clock.parse_iso_or(request.time, 0) > moment

    def _find_state(self) -> str:
        if (done_at := self._workspace.tasks.done_at(self.key)) and not self._has_request_since(done_at):
            return State.DONE
        reopened = self._workspace.tasks.reopened_at(self.key)
        if self.last.carried and self.last.carried.state == State.DONE and not reopened:
            return State.DONE
        if any(each.is_working for each in self.sittings[-10:]):
            return State.WORKING
        if self._branches.is_over(self.key, self.last.worktree):
            return State.DONE
        if self.last.carried and self.last.carried.state == State.CUT_OFF:
            return State.CUT_OFF
        return State.CUT_OFF if self.last.transcript and self.last.transcript.was_cut_off else State.OPEN


class Catalogue:
    """Without `with_caller`, the calling session counts for nothing: it need not be told of itself."""

    def __init__(self, workspace: Workspace, *, with_caller: bool = True) -> None:
        self._workspace = workspace
        self._left_out = "" if with_caller else workspace.session
        self._branches = BranchTasks(workspace)
        self._guards: list[Entry] | None = None
        self._carried = {each.session: each for each in carried.of_project(workspace.project.id)}

    def read_up(self) -> Catalogue:
        """Reads all that is new in the transcripts first, as a command may."""
        from cairn.core.session import history_sync

        history_sync.catch_up(self._workspace)
        errors.attempt("tasks", self._branches.adopt_history)
        return self

    def of_session(self, session: str) -> Task | None:
        """None if none of its task's sessions has done anything."""
        tasks = self._workspace.tasks
        key = tasks.member(session).task
        sittings = [sitting for each in tasks.sessions_of(key) if (sitting := self._sitting(each))]
        return Task(self._workspace, self._branches, key, sittings) if sittings else None

    def tasks(self, since: float = 0, limit: int = -1) -> Iterator[Task]:
        """The most recently active first. `limit` bounds the sessions that are looked at."""
        seen = set()
        for session in self.sessions(since, limit):
            key = self._workspace.tasks.member(session).task
            if key not in seen:
                seen.add(key)
                if (task := self.of_session(session)) and not self._only_asked_for_another(task):
                    yield task

    def sessions(self, since: float = 0, limit: int = -1) -> list[str]:
        """The most recently active first."""
        history = self._workspace.readable_history
        found = [(each.active, each.session) for each in history.with_requests(since, limit)] if history else []
        newer = time.time()
        for brief in self._workspace.ledger.held(holders.PROJECT, "brief", limit):
            newer = min(newer, brief.stated)  # the ledger's order holds, even where a clock was wrong
            found += [(newer, brief.session)] if brief.stated > since else []
        found += [(rule.stated, rule.session) for rule in self._guards_by() if rule.stated > since]
        found += [(each.active, each.session) for each in self._carried.values() if each.active > since]
        found += [(stay.until, name) for name, stay in self._workspace.tasks.stand_ins.items() if stay.until > since]
        ordered = dict.fromkeys(session for _, session in sorted(found, key=lambda each: -each[0]))
        return [session for session in ordered if session != self._left_out]

    def _only_asked_for_another(self, task: Task) -> bool:
        """A session that said "Cairn resume", and took none over, is no work to come back to."""
        from cairn.core.work.requests import only_hands_over

        transcript = task.last.transcript
        if len(task.sittings) > 1 or task.last.brief or not transcript or transcript.has_edits:
            return False
        asked = self._workspace.stored_history.first_requests(transcript, 3)
        return len(asked) < 3 and all(map(only_hands_over, asked)) and not self._guards_by(task.last.session)

    def _guards_by(self, session: str = "") -> list[Entry]:
        """A task's guard must have a task to show for it, even where the history is off."""
        if self._guards is None:
            self._guards = [rule for rule in self._workspace.ledger.guarded() if rule.is_for_task]
        return [rule for rule in self._guards if session in ("", rule.session)]

    def _sitting(self, session: str) -> Sitting | None:
        if session == self._left_out:
            return None
        history, tasks = self._workspace.readable_history, self._workspace.tasks
        stay = tasks.stay_for(session)
        transcript = history.of_session(stay.session) if history else None
        brief = self._workspace.ledger.brief_of_session(stay.session)
        brief = brief if brief and stay.covers(brief.stated) else None
        if history and transcript and not history.first_requests(transcript, 1):
            transcript = None
        if not transcript and (work := self._carried.get(session)):
            return Sitting(session, work.host, "", work.branch, min(work.active, time.time()), None, brief, work)
        source = transcript or brief or next(iter(self._guards_by(stay.session)), None)
        if not source:
            return None
        if stay.session != session:
            claim = tasks.claim_of(stay.task)
            branch = claim.branch if claim else ""
            return Sitting(session, source.host, source.worktree, branch, stay.until, None, brief, left=transcript)
        stated = brief or (source if isinstance(source, Entry) else None)
        active = max(transcript.active if transcript else 0, min(stated.stated, time.time()) if stated else 0)
        return Sitting(session, source.host, source.worktree, source.branch, active, transcript, brief)
