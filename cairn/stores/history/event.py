"""The things that happen in a session, one class for each kind."""

from __future__ import annotations

from cairn.base.plumbing.records import record
from cairn.base.plumbing.text import digest, squeeze

STRIDE = 64  # a position is the record's offset times this, plus the event's place in the record


@record
class Event:
    """A reader fills in `text`, `agent` and the fields of the kind. The history adds the rest."""

    kind = ""

    text: str = ""
    agent: str = ""  # the subagent that did it, if one did
    seq: int = 0
    transcript: int = 0
    position: int = 0
    record: str = ""  # the host's id for the record that it was found in
    time: str = ""
    fingerprint: str = ""  # of that record; a fork's copy of it has the same
    original: int = 0  # if it is a fork's copy, the `seq` of the event that it repeats

    @property
    def first_seq(self) -> int:
        """The same for an event and all copies of it."""
        return self.original or self.seq

    @property
    def id(self) -> str:
        return f"h{self.seq}"

    def details(self) -> dict[str, object]:
        """What `cairn get` shows beside the text."""
        return {"subagent": self.agent} if self.agent else {}


class Via:
    """How a message reached the agent."""

    TYPED = ""
    QUEUED = "queued"  # in the middle of a turn
    APPROVAL = "approval"  # with the approval of a tool call or a plan
    REFUSAL = "refusal"
    ANSWER = "answer"  # to the agent's question, which the text begins with in brackets
    SLASH = "slash"
    COMPACT = "compact"  # the argument of /compact
    SHELL = "shell"  # a command that the user ran with `!`


@record
class Message(Event):
    """The user's words. In a subagent's transcript, they are its parent's orders."""

    kind = "user"

    via: str = Via.TYPED
    follows: str = ""  # the id of the record before it
    by_person: bool = False  # the host's record shows that a person sent it, so it can serve as consent


class Prose(Event):
    """What the agent said."""

    kind = "assistant"


class Edit(Event):
    """The text is the changed file's path."""

    kind = "edit"


@record
class Command(Event):
    """A shell command that the agent ran. The exit code is None while it runs, and where the host does not tell."""

    kind = "command"

    exit_code: int | None = None
    failure: str = ""  # the lines of its output that name the cause
    folder: str = ""  # where it ran, if that is not where the session began
    shell: str = ""  # its dialect, if that is no POSIX shell's
    job: str = ""  # the host's id for it, if it went to the background
    commit: str = ""  # the short hash and the subject of a commit that it made
    pull_request: str = ""  # the address of one that it opened
    stopped: bool = False  # it was ended before it had a result

    @property
    def is_running(self) -> bool:
        return bool(self.job) and self.exit_code is None and not self.stopped

    @property
    def failure_in_one_line(self) -> str:
        return self.failure.replace("\n", " | ")

    def details(self) -> dict[str, object]:
        outcome = {"exit_code": self.exit_code, "failure": self.failure_in_one_line, "running": self.is_running}
        return {**outcome, "stopped": self.stopped, "job": self.job, "folder": self.folder, **super().details()}


@record
class Delegation(Event):
    """A subagent starts in the background. The text says what for."""

    kind = "delegation"

    job: str = ""


@record
class JobEnd(Event):
    """A command or a subagent in the background has ended. The history copies the outcome to the command."""

    kind = "job_end"

    job: str = ""
    exit_code: int | None = None
    failure: str = ""


class Report(Event):
    """A subagent's final answer."""

    kind = "report"


@record
class Plan(Event):
    kind = "plan"

    approved: bool = False  # Codex does not record an approval
    file: str = ""
    opens_turn: bool = False  # the host began a fresh context with it, in place of a message

    @property
    def title(self) -> str:
        lines = [line for line in self.text[:2000].split("\n") if line.strip()]
        heading = next((line for line in lines if line.startswith("#")), "".join(lines[:1]))
        return heading.lstrip("# ").strip()[:150]

    def details(self) -> dict[str, object]:
        return {"approved": self.approved, "file": self.file, **super().details()}


@record
class ToDo(Event):
    """One task was created or changed. A change may lack the text, which the earlier event with that number has."""

    kind = "task"

    number: str = ""
    status: str = ""  # pending, in_progress, completed or deleted

    def details(self) -> dict[str, object]:
        return {"number": self.number, "status": self.status, **super().details()}


class ToDoList(Event):
    """The whole list, which replaces the last one. Each line is `[status] task`."""

    kind = "tasks"

    @classmethod
    def of(cls, tasks: list[ToDo]) -> ToDoList:
        return cls("\n".join(f"[{task.status}] {' '.join(task.text.split())}" for task in tasks))

    @property
    def tasks(self) -> list[ToDo]:
        lines = [line[1:].partition("] ") for line in self.text.split("\n") if line]
        return [ToDo(text, status=status) for status, _, text in lines]


@record
class Goal(Event):
    """What the user told the host to keep working towards."""

    kind = "goal"

    status: str = ""  # active, paused, complete, or another word of the host's

    def details(self) -> dict[str, object]:
        return {"status": self.status, **super().details()}


class Skill(Event):
    """The text is the name of a skill that was loaded."""

    kind = "skill"


@record
class Compaction(Event):
    """The text is what set it off, if the host says."""

    kind = "compaction"

    retained: str = ""  # the `retained_name` of each message that the host keeps, with spaces between
    tokens: int = 0  # in the context just before, if the host says


def retained_name(message: str) -> str:
    return digest(squeeze(message)[:200])


class Summary(Event):
    kind = "summary"


@record
class TokenCount(Event):
    """The text is the model."""

    kind = "usage"

    tokens: int = 0
    window: str = ""


@record
class Rewind(Event):
    """Undoes the last `turns`, or everything that came after the record that it `follows`."""

    kind = "rewind"

    follows: str = ""
    turns: int | None = None


KINDS = {kind.kind: kind for kind in Event.__subclasses__()}
TURNS = (Message.kind, Prose.kind)
SEARCHED = tuple(kind.kind for kind in (Message, Prose, Edit, Command, Report, Plan, ToDo, ToDoList, Goal))
