"""What the use cases need to know of a host. Each folder under `hosts/` has one subclass."""

from __future__ import annotations

from cairn.support.records import record
from cairn.zone import Usage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.history.reader import Reader
    from cairn.support.fastjson import Json


class Call:
    """One hook call, in plain values."""

    def __init__(self, event: str, session: str, folder: str, transcript: str) -> None:
        self.event = event
        self.session = session
        self.folder = folder
        self.transcript = transcript
        self.started_in = ""  # the session's first folder, where the host tells it
        self.agent = ""  # empty for the main agent
        self.cause = ""  # why the session starts or ends, or what set off the compaction
        self.summary = ""
        self.edited: list[str] = []  # the files that a tool call changed, or is about to
        self.command = ""  # the shell script that a tool call is about to run, or has run
        self.command_folder = ""  # where, if the host says
        self.output = ""  # that script's
        self.exit_code: int | None = None  # None where the host does not tell
        self.context_tokens: float | None = None
        self.setup: Json = {}  # what the call tells of the session's window, to be kept in its notes


class Reply:
    """`context` is for the model and `notice` for the user."""

    def __init__(self, context: str = "", notice: str = "") -> None:
        self.context = context
        self.notice = notice
        self.denial = ""  # why the tool call must not run
        self.rebuild_in = ""  # a project whose memory index is too far behind for a hook to catch up

    def tell(self, line: str) -> None:
        """Adds to the notice."""
        self.notice = "\n".join(filter(None, [self.notice, line]))


@record
class Introduction:
    """Whose a transcript is."""

    session: str
    folder: str  # where it began
    parent: str = ""  # if it is a subagent's, the session that started it


@record
class Origin:
    cause: str  # "fork" or "clear"
    session: str


@record
class WorkCues:
    """Shell patterns for parts of a hook's payload. Around any other tool call, Cairn has nothing to do."""

    own_tool: str = ""  # one of Cairn's, whose arguments the hook must add to
    editing: tuple[str, ...] = ("",)
    failing: tuple[str, ...] = ()  # none if the host gives no exit code
    every_prompt: bool = False  # between two turns, its session can move or be rewound with no hook


class Host:
    """The defaults describe an agent that has no plugin, only a shell."""

    name = "shell"
    title = "shell"
    ecosystem = ""  # whose models it runs
    takes_brief_request = False  # whether a brief can be asked for in the compaction summary
    has_readable_summary = False  # whether Cairn can see what a compaction has kept
    has_status_line = False  # whether it can show the zone itself
    announces_restart = False  # whether the start of a compacted context is reported, and only once
    announces_compaction_end = True  # if not, `summary_after` tells it
    resumes_with_injection = True  # whether a resumed context still has what its first start was given
    announces_origin = True  # whether a start says that it follows a fork or a clear; if not, `origin_of` tells it
    announces_clear = True  # whether a cleared session's end is reported before the next one's start
    compaction_marker = b""  # what every transcript with a compaction holds
    transcript_delay = 0  # seconds by which its transcript may lag behind the session
    work_cues = WorkCues()
    project_files: tuple[str, ...] = ()  # a project's files that can put variables into Cairn's environment

    def project_folder(self) -> str:
        """The folder that the calling session started in, if the host names it in the environment."""
        return ""

    def tool(self, name: str) -> str:
        """What this host's agent calls one of Cairn's tools."""
        return name

    def hint(self, command: str) -> str:
        """How this host's agent reaches one of Cairn's commands."""
        return f"`cairn {command}`"

    def usage(self, session: str, transcript: str) -> Usage:
        return Usage()

    def window(self, session: str, model: str, used: int) -> int | None:
        """For a host whose transcripts do not state it."""
        return None

    def origin_of(self, call: Call, candidates: list[str]) -> Origin | None:
        """`candidates` are the other recent sessions here."""
        return None

    def dropped_injection_at(self, transcript: str) -> float:
        """When a rewind has lately taken the injection out of the context, for a host where it does."""
        return 0

    def summary_after(self, transcript: str, offset: int) -> str | None:
        """Of the compaction that ended after that offset: empty if it failed, and None if none has ended."""
        return None

    def refresh(self, transcript: str) -> None:
        """For a host whose transcripts are files that Cairn makes, brings this one up to date."""

    def reader(self, state: Json) -> Reader:
        from cairn.history.reader import Reader

        return Reader(state)

    def transcripts(self) -> list[str]:
        """Of every project."""
        return []

    def live_transcripts(self) -> list[str]:
        """Without those that the host has put away."""
        return self.transcripts()

    def subagent_transcripts(self, path: str) -> list[str]:
        """Those that belong to this one, where `transcripts` does not list them."""
        return []

    def introduction(self, path: str) -> Introduction | None:
        """None if the file is not one of this host's transcripts."""
        return None

    def is_headless(self, transcript: str) -> bool:
        """Whether a program, rather than a person, runs the calling session."""
        return False

    def parent_of_fork(self, call: Call, candidates: list[Json]) -> str:
        """The session that this one was forked from, if it can be told. Candidates come most recent first."""
        return ""
