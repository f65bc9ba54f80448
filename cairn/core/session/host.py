"""What the use cases need to know of a host. Each folder under `hosts/` has one subclass."""

from __future__ import annotations

from cairn.base.plumbing.records import record
from cairn.base.zone import Quota, Usage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json
    from cairn.base.project import Project
    from cairn.stores.history.reader import Reader

WITH_MEMORY = ("claude",)  # the hosts whose own memory is read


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
        self.written: list[str] = []  # the texts of such a call, such as the old and the new
        self.tool = ""  # the tool's name, unless it is one of Cairn's
        self.command = ""  # the shell script that a tool call is about to run, or has run
        self.shell = ""  # its dialect
        self.command_folder = ""  # where, if the host says
        self.output = ""  # that script's
        self.exit_code: int | None = None  # None where the host does not tell
        self.prompt = ""
        self.process = 0  # the host's, where it is known
        self.setup: Json = {}  # what the call tells of the session's window, to be kept in its record


class Reply:
    """`context` is for the model and `notice` for the user."""

    def __init__(self, context: str = "", notice: str = "") -> None:
        self.context = context
        self.notice = notice
        self.denial = ""  # why the tool call must not run
        self.question = ""  # why the host must ask the user before it runs the call
        self.rebuild_in = ""  # a project whose memory index is too far behind for a hook to catch up

    def add(self, text: str) -> None:
        """Adds to the context."""
        self.context = "\n".join(filter(None, [self.context, text]))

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
class Parent:
    cause: str  # "fork" or "clear"
    session: str


@record
class Titles:
    by_user: str = ""
    by_host: str = ""


@record
class WorkCues:
    """Shell patterns for parts of a hook's payload. Around any other tool call, Cairn has nothing to do."""

    own_tool: str = ""  # one of Cairn's, whose arguments the hook must add to
    editing: tuple[str, ...] = ("",)
    by_file_path: tuple[str, ...] = ()  # those of them whose one file is the payload's `file_path`
    failing: tuple[str, ...] = ()  # none if the host gives no exit code
    every_prompt: bool = False  # between two turns, its session can move or be rewound with no hook


class Compacts:
    """How much of a host's compaction Cairn takes part in."""

    STEERED = "steered"  # the summary can be asked to hold a brief. Its end and the restart are each reported once.
    REPORTED = "reported"  # its end is reported, but the restart twice or not at all, and the summary cannot be read
    SILENTLY = "silently"  # only its beginning is reported, and the turn goes on; `summary_after` tells its end


class Host:
    """The defaults describe an agent that has no plugin, only a shell."""

    name = "shell"
    title = "shell"
    ecosystem = ""  # whose models it runs
    stand_in = "claude"  # the host that is suggested when this one's limit is reached
    skill = "/{name}"  # how the user starts one of Cairn's skills
    compacts = Compacts.REPORTED
    reports_quota = False  # whether `quota` can know
    has_status_line = False  # whether it can show the zone itself
    shows_notices = True  # whether the user sees what a hook says to them
    resumes_with_injection = True  # whether a resumed context still has what its first start was given
    announces_origin = True  # whether a start says that it follows a fork or a clear; if not, `origin_of` tells it
    announces_clear = True  # whether a cleared session's end is reported before the next one's start
    announces_typed_input = True  # whether a hook sees what the agent types into a program that is running
    asks_user = False  # whether a hook can have it ask the user about a call
    compaction_marker = b""  # what every transcript with a compaction holds
    shows_result_twice = False  # whether its model gets a tool's result both as text and as structured content
    page_bytes = 36_000  # of a tool's result that it passes on whole. Codex cuts one at about 48,000.
    transcript_delay = 0  # seconds by which its transcript may lag behind the session
    work_cues = WorkCues()
    project_files: tuple[str, ...] = ()  # a project's files that can put variables into Cairn's environment

    @property
    def has_readable_summary(self) -> bool:
        return self.compacts != Compacts.REPORTED

    def folder_of_turn(self, call: Call) -> str:
        """Where the session runs, for a host whose tool hooks name only the command's folder."""
        return ""

    def begins_empty(self, transcript: str) -> bool:
        """Whether a session that goes on in this further transcript has kept nothing of its earlier one."""
        return False

    def keeps_no_record(self, transcript: str) -> bool:
        """Whether the user has asked the host to leave nothing of the calling session on disk."""
        return False

    def project_folder(self) -> str:
        """The folder that the calling session started in, if the host names it in the environment."""
        return ""

    def tool(self, name: str) -> str:
        """What this host's agent calls one of Cairn's tools."""
        return name

    def memory_folder(self, project: Project) -> str:
        """Where the host keeps its own notes on a project, if it is one of `WITH_MEMORY` and does."""
        return ""

    def hint(self, command: str) -> str:
        """How this host's agent reaches one of Cairn's commands."""
        return f"`cairn {command}`"

    def usage(self, session: str, transcript: str) -> Usage:
        return Usage()

    def quota(self, transcript: str) -> Quota | None:
        return None

    def titles(self, session: str, transcript: str) -> Titles:
        return Titles()

    def is_in_turn(self, transcript: str) -> bool:
        """True only if its agent is surely at work, so that it cannot just have been cleared."""
        return False

    def clears_by_restarting(self) -> bool:
        """Whether the calling program reports `/clear` as a plain end and a plain start."""
        return False

    def window(self, session: str, model: str, used: int) -> int | None:
        """For a host whose transcripts do not state it."""
        return None

    def origin_of(self, call: Call, candidates: list[str]) -> Parent | None:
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
        from cairn.stores.history.reader import Reader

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

    def parent_of_fork(self, call: Call, candidates: list[Json]) -> str | None:
        """The session that this one was forked from, if it can be told. None until its transcript is written."""
        return ""
