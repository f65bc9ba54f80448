"""One thing that happened in a session, and the reader that a host provides to find such things."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.database import Row
    from cairn.support.fastjson import Json

    Found = tuple[str, str, str, "int | None"]  # an event's kind, text, detail and code

_VISIBLE = 1500
STRIDE = 64  # a position is the record's offset times this, plus the event's place in the record


class Event:
    """What `text`, `detail` and `code` hold depends on the kind:

    user        their words; the id of the record that they follow
    assistant   its prose
    edit        the path
    command     the command; the telling part of a failure; the exit code
    compaction  the trigger; digests of the messages that the host retains
    summary     the host's summary
    usage       the model; the window, if it is stated; the tokens in the context
    rewind      as for user, or else a code: how many turns were undone
    """

    COLUMNS = "seq, transcript, position, kind, text, detail, code, record, time"

    def __init__(self, row: Row) -> None:
        self.seq: int = row[0]
        self.transcript: int = row[1]
        self.position: int = row[2]
        self.kind: str = row[3]
        self.text: str = row[4]
        self.detail: str = row[5]
        self.code: int | None = row[6]
        self.record: str = row[7]
        self.time: str = row[8]

    @property
    def id(self) -> str:
        return f"h{self.seq}"


class Reader:
    """Reads one transcript's records in order. `state` is kept between readings, and may have:

    root: the folder that the session began in;  branch;  headless;
    base: the name of the transcript that this one continues, and the offset at which it leaves that one
    """

    def __init__(self, state: Json) -> None:
        self.state = state

    def skips(self, line: bytes) -> bool:
        """Whether a line is certainly not worth parsing."""
        return False

    def lacks_events(self, line: bytes) -> bool:
        """Like `skips`, where only `events` is wanted."""
        return self.skips(line)

    def events(self, record: Json) -> list[Found]:
        return []

    def counted(self, tokens: int, model: str, window: str = "") -> list[Found]:
        """A usage event, if the count has moved enough to show on a chart."""
        if not tokens or abs(tokens - self.state.get("tokens", -_VISIBLE)) < _VISIBLE:
            return []
        self.state["tokens"] = tokens
        return [("usage", model or "unknown", window, tokens)]

    def identify(self, record: Json) -> str:
        return ""

    def seen(self, record: Json) -> list[tuple[str, bool]]:
        """The texts that the model met here, Cairn's own aside, each with whether it only said or ran that itself."""
        return []
