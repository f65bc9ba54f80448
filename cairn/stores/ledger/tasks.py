"""A task is the sessions that work on one thing. This is the one place that says which session continues which.

It is a journal beside the ledger, so joining a task, or asking for its sessions, never waits for the ledger's lock.
Each line has a `session` and a `time`, and says one of four things:

    continues, why, brief   the session joins that one's task; with `apart`, what it did before is not that task's
    branch, began           its task has that branch from now on
    done                    its task is done, or open again
    maybe                   it may continue any of these sessions, so their tasks' guards bind it too

A session that goes `apart` leaves a stand-in in its former task. That has a name like a session's, by which the task
can still be listed, joined and ended.
"""

from __future__ import annotations

import time
import zlib

from cairn.base import paths
from cairn.base.plumbing import journal
from cairn.base.plumbing.records import record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from cairn.base.plumbing.jsondata import Json

FOR_EVER = float("inf")
INVITATION = "Cairn resume "  # and a task's short id: the first prompt of `cairn resume --in`


class Why:
    """Why a session joined a task."""

    CLEAR = "clear"
    FORK = "fork"
    RESUME = "resume"  # "Cairn resume", not the host's own, which keeps the session
    BRANCH = "branch"  # it started on the task's branch


@record
class Member:
    """A session's stay in a task. A session that has joined none is alone in a task that has its id."""

    session: str
    task: str
    continues: str = ""  # the session that it went on from
    why: str = ""
    brief: str = ""  # the brief that it resumed, which its own next one replaces
    clears: int = 0  # how many times `/clear` lies between it and the task's first session. None counts on a branch.
    since: float = -FOR_EVER  # what the session states between these two moments is the task's
    until: float = FOR_EVER

    def covers(self, moment: float) -> bool:
        return self.since <= moment < self.until


@record
class Claim:
    """A task has a branch."""

    task: str
    branch: str
    time: float
    began: float  # when the task came to the branch, or 0 if it was found in the history


def short_id(task: str) -> str:
    """What people call a task. The `t` sets it apart from an entry's id."""
    return f"t{zlib.crc32(task.encode(errors='replace')) >> 8:06x}"


def is_short_id(name: str) -> bool:
    return len(name) == 7 and name[0] == "t" and not name[1:].strip("0123456789abcdef")


class Tasks:
    """One project's. `with tasks:` puts all changes into one write."""

    def __init__(self, project: str) -> None:
        self._path = paths.TASKS(project=project)
        self._stays: dict[str, list[Member]] = {}  # by task, in the order of joining
        self._latest: dict[str, Member] = {}  # by session
        self._left: dict[str, list[Member]] = {}  # by session, its stays that have ended
        self.stand_ins: dict[str, Member] = {}  # by name, the stay that each stands for
        self._claims: dict[str, Claim] = {}  # the last on each branch
        self._claims_of: dict[str, list[Claim]] = {}  # by task
        self._done: dict[str, float] = {}
        self._reopened: dict[str, float] = {}
        self._maybe: dict[str, list[str]] = {}
        self._cleared: dict[str, float] = {}
        self._unwritten: list[Json] | None = None
        for line in journal.read(self._path):
            try:
                self._apply(line)
            except (KeyError, TypeError, ValueError):
                continue  # a newer Cairn's, or damaged

    def __enter__(self) -> None:
        self._unwritten = []

    def __exit__(self, *failure: object) -> None:
        lines, self._unwritten = self._unwritten, None
        journal.append(self._path, lines or [])

    def member(self, session: str) -> Member:
        return self._latest.get(session) or Member(session, session)

    def stay_for(self, name: str) -> Member:
        """A session's present one, or that which a stand-in stands for."""
        return self.stand_ins.get(name) or self.member(name)

    def name_at(self, session: str, moment: float) -> str:
        """The session's, or that of its stand-in if it has left the task that it was in then."""
        stays = self.stand_ins.items()
        return next((name for name, stay in stays if stay.session == session and stay.covers(moment)), session)

    def task_at(self, session: str, moment: float) -> str:
        return self.member(self.name_at(session, moment)).task

    def members(self, session: str, clears: float = FOR_EVER) -> list[Member]:
        """Its task's sessions: itself, then the latest to join, but none that is over `clears` clears away."""
        own = self.member(session)
        others = [stay for stay in reversed(self._stays.get(own.task, ())) if stay.session != session]
        return [Member(session, own.task), *(stay for stay in others if abs(own.clears - stay.clears) <= clears)]

    def binding(self, session: str, *, with_uncertain: bool = True) -> list[Member]:
        """The stays whose rules can bind it. What a task stated before it was done binds nobody."""
        stays = self.members(session)
        if left := self._left.get(session):
            stays[:1] = [self.member(session), *left]
        if with_uncertain:
            for other in dict.fromkeys(each for stay in stays for each in self._maybe.get(stay.session, ())):
                stays += self.members(other)
        return [
            Member(**{**vars(stay), "since": max(stay.since, self.done_at(stay.task) or -FOR_EVER)}) for stay in stays
        ]

    def sessions_of(self, task: str) -> list[str]:
        """Those that are in it now, in the order of joining."""
        stays = self._stays.get(task) or [self.member(task)]
        return [stay.session for stay in stays if stay.task == task and stay.until == FOR_EVER]

    def last_to_join(self, task: str) -> str:
        return "".join(self.sessions_of(task)[-1:])

    def knows(self, session: str) -> bool:
        return session in self._latest

    def was_cleared(self, session: str, since: float) -> bool:
        """Whether another session is known to have gone on from it by `/clear` since then."""
        return self._cleared.get(session, 0) >= since

    def short_id_of(self, session: str) -> str:
        return short_id(self.member(session).task)

    def session_of_short_id(self, name: str) -> str:
        """Only of a task that this journal tells of."""
        return next((self.last_to_join(task) for task in self._stays if short_id(task) == name), "")

    def inherited_from(self, session: str, stated_by: Iterable[str]) -> str:
        """The short id of the task through which what others stated binds it. Nothing if it stated that itself."""
        authors = set(stated_by)
        stay = next((stay for stay in self.binding(session) if stay.session in authors), None)
        return short_id(stay.task) if stay and stay.session != session else ""

    def claim_on(self, names: dict[str, float], since: float = 0) -> Claim | None:
        """The last on a branch, given each of its names with the moment until which it had that name."""
        found = [self._claims[name] for name in names.keys() & self._claims]
        fitting = [
            claim for claim in found if since <= claim.time <= names[claim.branch] and self.last_to_join(claim.task)
        ]
        return max(fitting, key=lambda claim: claim.time, default=None)

    def claim_of(self, task: str) -> Claim | None:
        """Its last."""
        return self._claims_of[task][-1] if task in self._claims_of else None

    def claims_of(self, task: str) -> list[Claim]:
        """On every branch that it has had."""
        return list({claim.branch: claim for claim in self._claims_of.get(task, ())}.values())

    def forget(self, session: str) -> None:
        """Erases its lines, which name its branch, unless other sessions depend on them."""
        if self.sessions_of(self.member(session).task) == [session]:
            journal.rewrite(self._path, [line for line in journal.read(self._path) if line.get("session") != session])

    def done_at(self, task: str) -> float:
        """When the user said that it is done, or 0."""
        return self._done.get(task, 0)

    def reopened_at(self, task: str) -> float:
        return self._reopened.get(task, 0)

    def join(
        self, session: str, continues: str, why: str, brief: str = "", moment: float = 0, *, apart: bool = False
    ) -> None:
        """The session leaves the task that it was in. Repeating the call writes nothing."""
        own = self.member(session)
        if session != continues and (own.continues, own.why, own.brief) != (continues, why, brief):
            self._write(
                session, moment, continues=continues, why=why, brief=brief, **({"apart": True} if apart else {})
            )

    def claim(self, session: str, branch: str, began: float) -> None:
        self._write(session, 0, branch=branch, began=began)

    def mark(self, session: str, *, is_done: bool) -> None:
        """Its task."""
        self._write(session, 0, done=is_done)

    def keep_guards_of(self, session: str, others: list[str]) -> None:
        """Until it joins a task."""
        if self._maybe.get(session) != others:
            self._write(session, 0, maybe=others)

    def suppose(self, session: str, continues: str, why: str) -> None:
        """Like `join`, but only in memory."""
        self._join(session, continues, why, "", time.time())

    def _write(self, session: str, moment: float, **facts: object) -> None:
        line = {"session": session, **facts, "time": moment or time.time()}
        if self._unwritten is None:
            journal.append(self._path, [line])
        else:
            self._unwritten.append(line)
        self._apply(line)

    def _apply(self, line: Json) -> None:
        session, moment = line["session"], float(line["time"])
        if "continues" in line:
            return self._join(session, line["continues"], line["why"], line["brief"], moment, "apart" in line)
        task = self._stay_of(session).task
        if "branch" in line:
            claim = self._claims[line["branch"]] = Claim(task, line["branch"], moment, float(line["began"]))
            self._claims_of.setdefault(task, []).append(claim)
        elif "maybe" in line:
            self._maybe[session] = [str(other) for other in line["maybe"]]
        elif line["done"]:
            self._done[task] = moment
        else:
            self._done.pop(task, None)
            self._reopened[task] = moment

    def _join(self, session: str, continues: str, why: str, brief: str, moment: float, apart: bool = False) -> None:
        earlier = self._stay_of(continues)
        is_break = why == Why.CLEAR and earlier.task not in self._claims_of
        stay = Member(session, earlier.task, continues, why, brief, earlier.clears + is_break)
        if why == Why.CLEAR:
            self._cleared[continues] = moment
        self._maybe.pop(session, None)
        left = self._stay_of(session) if apart else self._latest.get(session)
        if left and (left.task == stay.task or (self._stays[left.task] == [left] and not apart)):
            stay.since = left.since
            self._stays[left.task].remove(left)
        elif left:
            left.until = stay.since = moment
            self._left.setdefault(session, []).append(left)
            if apart:
                name = f"left:{len(self._left[session])}:{session}"
                self.stand_ins[name] = left
                self._begin(Member(name, left.task, clears=left.clears))
        self._begin(stay)

    def _stay_of(self, session: str) -> Member:
        if session not in self._latest:
            self._begin(Member(session, session))
        return self._latest[session]

    def _begin(self, stay: Member) -> None:
        self._stays.setdefault(stay.task, []).append(stay)
        self._latest[stay.session] = stay
