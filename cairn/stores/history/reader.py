"""What a host provides to turn its transcript's records into events."""

from __future__ import annotations

from cairn.base.plumbing.text import digest
from cairn.stores.history.event import Event, Goal, TokenCount

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cairn.base.plumbing.jsondata import Json

# Raise it when the readers learn to find more. Transcripts that an earlier version read are then read again.
VERSION = 5
VISIBLE_TOKENS = 1500  # the least change that shows on a chart
_MAX_WAITING = 100
_MAX_RECENT = 40


class Turn:
    """Where the session's last turn stood."""

    WORKING = "working"
    ANSWERED = "answered"
    INTERRUPTED = "interrupted"
    CUT_OFF = "cut off"  # by a limit or an API error
    PLANNED = "planned"  # it ended at a plan, which the user may have taken to a fresh context


class Reader:
    """Reads one transcript's records in order. `state` is kept between readings. Others rely on these keys of it:

    root:      the folder that the session began in
    folder:    the one that it was last in
    branch, headless
    turn:      a value of `Turn`
    silent_jobs: true where the host records a job's end only if the agent asks
    as_session: true if a subagent's own file is to be read as fully as a session's
    in_order:  true if a fingerprint needs the records before it, so that the newest cannot be read first
    base:      the name of the transcript that this one continues, and the offset at which it leaves that one
    """

    LASTING: tuple[str, ...] = ("root", "branch", "headless", "base")  # true wherever in the file a reading begins
    REWRITES = False  # whether the host may write a record a second time into the same file

    def __init__(self, state: Json) -> None:
        self.state = state
        self.acting_calls = 0  # tool calls that may have run a command or changed a file

    def skips(self, line: bytes) -> bool:
        """Whether a line is certainly not worth parsing."""
        return False

    def lacks_events(self, line: bytes) -> bool:
        """Like `skips`, where only `events` is wanted."""
        return self.skips(line)

    def events(self, record: Json) -> list[Event]:
        return []

    def identify(self, record: Json) -> str:
        return ""

    def fingerprint(self, record: Json) -> str:
        """A name without spaces that a fork's copy of the record shares, or nothing. Asked after `events`."""
        return self.identify(record)

    def is_inherited(self, record: Json) -> bool:
        """Whether it shows that a fork has copied all records up to here from its parent. Asked after `events`."""
        return False

    def seen(self, record: Json) -> list[tuple[str, bool]]:
        """The texts that the model met here, Cairn's own aside, each with whether it only said or ran that itself."""
        return []

    def output_of(self, job: str, first: Json, later: Iterator[Json], transcript: str) -> str:
        """All that a command printed. It was found in the record `first`, and `later` go on to its job's end."""
        return ""

    def lasting_state(self) -> Json:
        return {key: self.state[key] for key in self.LASTING if key in self.state}

    def begin_turn(self) -> None:
        self.state["turn"] = Turn.WORKING
        self.state["turn_is_over"] = False

    def note_turn(self, turn: str, *, is_over: bool = False) -> None:
        """Once the host has ended a turn, what the agent does unasked does not make its request pending again."""
        if not self.state.get("turn_is_over"):
            self.state["turn"] = turn
            self.state["turn_is_over"] = is_over

    def count_has_moved(self, tokens: int) -> bool:
        return bool(tokens) and abs(tokens - self.state.get("tokens", -VISIBLE_TOKENS)) >= VISIBLE_TOKENS

    def counted(self, tokens: int, model: str, window: str = "") -> list[Event]:
        if not self.count_has_moved(tokens):
            return []
        self.state["tokens"] = tokens
        return [TokenCount(model or "unknown", tokens=tokens, window=window)]

    def goal_if_changed(self, goal: Goal) -> list[Event]:
        """Hosts repeat the goal after every turn."""
        name = digest(f"{goal.status} {goal.text[:2000]}")
        if name == self.state.get("goal"):
            return []
        self.state["goal"] = name
        return [goal]

    def hold(self, table: str, key: str, value: object) -> None:
        """Keeps something until a later record needs it. What is never needed goes when the table is full."""
        waiting = self.state.setdefault(table, {})
        waiting[key] = value
        if len(waiting) > _MAX_WAITING:
            del waiting[next(iter(waiting))]

    def awaits(self, line: bytes, label: bytes) -> bool:
        """Whether an id that follows the label in an unparsed line is that of one of the `calls` being held."""
        calls = self.state.get("calls")
        start = line.find(label) if calls else -1
        while calls and start >= 0:
            start += len(label)
            end = line.find(b'"', start)
            if line[start:end].decode(errors="replace") in calls:
                return True
            start = line.find(label, end)
        return False

    def is_news(self, text: str) -> bool:
        """False if it was asked about lately. Hosts report some things in several records."""
        name = digest(f"{len(text)} {text[:60]} {text[-60:]}")
        recent = self.state.setdefault("recent", [])
        if name in recent:
            return False
        recent.append(name)
        del recent[:-_MAX_RECENT]
        return True
