"""Derives the state of the work from a session's events. Injections, `resume`, the audit and the viewer show it."""

from __future__ import annotations

from cairn.base.plumbing.records import record
from cairn.stores.history.event import (
    Command,
    Compaction,
    Delegation,
    Edit,
    Event,
    Goal,
    JobEnd,
    Message,
    Plan,
    Prose,
    Skill,
    ToDo,
    ToDoList,
    Via,
)
from cairn.stores.history.store import History
from cairn.stores.history.transcript import Transcript

_KINDS = tuple(kind.kind for kind in (Message, Edit, Plan, ToDo, ToDoList, Goal, Compaction))
_ACTIVITY = tuple(kind.kind for kind in (Command, Delegation, JobEnd, Skill))
_REACH = 5000  # events that are looked at, beside as many messages
_CLOSED = ("completed", "deleted", "cancelled")
_GOAL_CLEARED = ("/goal clear", "/goal stop", "/goal off", "/goal cancel")


@record
class LastRequest:
    """What began the session's last turn."""

    opening: Message | Plan
    follow_ups: list[Message]


@record
class Work:
    transcript: Transcript
    events: list[Event]  # without those that were rewound
    messages: list[Message]
    request: LastRequest | None  # None also where a goal that was set later has taken its place
    turn: str  # where the last turn stood: a value of `Turn`, or nothing if that is not known
    goal: Goal | None
    plan: Plan | None
    tasks: list[ToDo]
    jobs: list[Command | Delegation]  # started in the background, with no end on record
    skills: list[str]
    retained: set[str]  # after a compaction, the digests of the messages that the host has kept

    @property
    def open_tasks(self) -> list[ToDo]:
        return [task for task in self.tasks if task.status not in _CLOSED]

    @property
    def is_uncommitted(self) -> bool:
        """Whether the agent has edited or planned something since it last made a commit."""
        for event in reversed(self.events):
            if isinstance(event, (Edit, Plan)) or (isinstance(event, Command) and event.commit):
                return not isinstance(event, Command)
        return False

    @property
    def pull_request(self) -> str:
        opened = (event.pull_request for event in reversed(self.events) if isinstance(event, Command))
        return next(filter(None, opened), "")

    def requests_since(self, kinds: tuple[type[Event], ...]) -> int:
        """How many turns the user has begun since the last event of these kinds."""
        count = 0
        for event in reversed(self.events):
            if isinstance(event, kinds):
                break
            count += isinstance(event, Message) and event.via in (Via.TYPED, Via.SLASH)
        return count

    @property
    def edited(self) -> list[str]:
        """The newest first."""
        return list(dict.fromkeys(event.text for event in reversed(self.events) if isinstance(event, Edit)))


def of_session(history: History, transcript: Transcript, *, with_commands: bool) -> Work:
    """Without commands it is quicker, and has no jobs or skills."""
    events = history.thread(transcript, _KINDS + _ACTIVITY if with_commands else _KINDS, _REACH)
    return of_events(transcript, events, transcript.turn)


def of_events(transcript: Transcript, events: list[Event], turn: str = "") -> Work:
    goal = _goal(events)
    compaction = events[-1] if events else None
    return Work(
        transcript=transcript,
        events=events,
        messages=[event for event in events if isinstance(event, Message)],
        request=_request(events, goal),
        turn=turn,
        goal=goal,
        plan=next((event for event in reversed(events) if isinstance(event, Plan)), None),
        tasks=_tasks(events),
        jobs=_jobs(events),
        skills=list(dict.fromkeys(event.text for event in reversed(events) if isinstance(event, Skill))),
        retained=set(compaction.retained.split()) if isinstance(compaction, Compaction) else set(),
    )


def last_reply(history: History, work: Work) -> Event | None:
    """If the agent has said anything since the user last did."""
    last = history.last(work.transcript, (Prose.kind, Message.kind))
    while isinstance(last, Message) and last.via == Via.COMPACT:
        last = history.turn_before(last)
    return last if isinstance(last, Prose) else None


def _request(events: list[Event], goal: Goal | None) -> LastRequest | None:
    follow_ups: list[Message] = []
    for event in reversed(events):
        if event is goal and not follow_ups:
            return None
        if isinstance(event, Plan) and event.opens_turn:
            return LastRequest(event, follow_ups[::-1])
        if isinstance(event, Message) and event.via in (Via.TYPED, Via.SLASH):
            return LastRequest(event, follow_ups[::-1])
        if isinstance(event, Message) and event.via not in (Via.COMPACT, Via.SHELL):
            follow_ups.append(event)
    return LastRequest(follow_ups.pop(), follow_ups[::-1]) if follow_ups else None


def _goal(events: list[Event]) -> Goal | None:
    for event in reversed(events):
        if isinstance(event, Message) and event.text in _GOAL_CLEARED:
            return None
        if isinstance(event, Goal):
            return None if event.status.startswith("complete") else event
    return None


def _tasks(events: list[Event]) -> list[ToDo]:
    """Hosts have one tool that replaces a whole list, and another that keeps numbered tasks."""
    listed: list[ToDo] = []
    numbered: dict[str, ToDo] = {}
    for event in events:
        if isinstance(event, ToDoList):
            listed = event.tasks
        elif isinstance(event, ToDo):
            known = numbered.get(event.number, ToDo())
            numbered[event.number] = ToDo(
                event.text or known.text, number=event.number, status=event.status or known.status
            )
    return [task for task in (*listed, *numbered.values()) if task.text and task.status != "deleted"]


def _jobs(events: list[Event]) -> list[Command | Delegation]:
    running: dict[str, Command | Delegation] = {}
    for event in events:
        if isinstance(event, JobEnd):
            running.pop(event.job, None)
        elif isinstance(event, Delegation):
            running[event.job] = event
        elif isinstance(event, Command):
            # The agent would not start it again if it took the first one to be running still.
            running = {job: started for job, started in running.items() if started.text != event.text}
            if event.is_running:
                running[event.job] = event
    return list(running.values())
