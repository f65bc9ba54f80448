"""Plays one seeded sequence of what sessions do, and after each step calls everything that reads.

It prints each step and call before making it, so a failed test's last line names the one that failed.
"""

import json
import random
import uuid

from cairn import hosts
from cairn.mcp import catalogue
from tests.support.ledgers import locked
from tests.support.transcripts import Rollout, Transcript
from tests.support.user import BRIEF, summary_with

STEPS = (
    *("prompt", "tool", "compaction", "compaction_with_brief", "handoff", "save"),
    *("clear", "fork", "rewind", "end", "rule", "confide_and_forget"),
)
LENGTH = 16
PROMPTS = ("Move the queue to Postgres.", "Never touch vendor/ for the queue.", "yes", "No, die Größe der queue.")
BRIEFS = (BRIEF, "## Decisions\n- Keep the queue in SQS\n## Next steps\n- Drain it")
CONFIDED = "zebraquux"
PROSE = "Only prose about the queue."  # the tool and a summary may give this; the command refuses it

# The ways to call each command that reads. ID stands for each id that a search finds, BRIEF for the oldest brief's.
READING_COMMANDS = {
    "resume": [[], ["BRIEF"]],
    "task": [["list", "--all", "--json"]],
    "log": [[], ["--all", "--json"]],
    "search": [["queue"], ["queue", "--kind", "user", "--since", "2026-01-01"]],
    "preview": [[], ["--after", "clear"], ["--after", "compact"]],
    "why": [["queue.py"]],
    "get": [["ID"]],
    "said": [[], ["--all-projects", "--json"]],
    "render": [[]],
    "check": [["--strict"]],
    "audit": [[], ["--json"]],
    "export": [[], ["--markdown"]],
    "view": [["--out", "../view.html"]],
    "config": [[]],
    "status": [[]],
    "list": [[]],
    "doctor": [["--json"]],
    "statusline": [[]],
}
EXCLUDED_COMMANDS = {
    "a step, or the way to the tools": {"hook", "handoff", "init", "save", "mcp"},
    "changes what is stored": {"edit", "pin", "archive", "unarchive", "rule", "promote", "rebuild", "import", "forget"},
    "needs a folder, and has sequences of its own": {"sync"},
    "changes the installation": {"install", "uninstall"},
    "starts or ends a watcher of what `status` prints": {"window", "tab", "stop"},
    "reads nothing of the user's": {"demo", "help"},
}
READING_TOOLS = [name for name, tool in catalogue.TOOLS.items() if tool["annotations"]["readOnlyHint"]]
READING_TOOLS.append("resume")  # it also adopts the task
# A tool that is not named here is called without arguments.
TOOL_ARGUMENTS = {
    "resume": [{}, {"id": "BRIEF"}],
    "search": [{"query": "queue"}],
    "get": [{"id": "ID"}],
    "decision_log": [{}, {"view": "all", "withEvidence": True}],
}


class Session:
    """A host's current session. Each name in STEPS is a method."""

    def __init__(self, user, chance):
        self.user = user
        self.chance = chance
        self.guarded = []
        self.begin("startup")

    def new_id(self):
        return str(uuid.UUID(int=self.chance.getrandbits(128)))

    def hook(self, event, **payload):
        self.user.hook(event, self.id, transcript_path=str(self.log.path), **payload)

    def call(self, tool, arguments):
        print("  tool", tool, arguments)
        result = self.answer_to(tool, arguments)
        assert isinstance(result, dict) and not self.user.errors(), f"{result} {self.user.errors()}"
        return result

    def finish_turn(self):
        if self.chance.random() < 0.8:  # an interrupted turn has no Stop
            self.hook("stop")

    def handoff(self):
        brief = self.chance.choice((*BRIEFS, PROSE))
        if brief != PROSE and self.chance.random() < 0.5:
            self.user.handoff(brief, self.id)
        else:
            self.call("handoff", {"brief": brief})

    def save(self):
        note = {"kind": "fact", "title": f"The queue has {self.chance.randrange(3)} lanes", "body": "So it is."}
        self.call("save", {**note, "topic": "lanes"})

    def compaction(self):
        self.compact("Work so far.")

    def compaction_with_brief(self):
        self.compact(summary_with(self.chance.choice((*BRIEFS, PROSE))))

    def rule(self):
        """It binds the task, so also what the session is cleared or forked into."""
        self.guarded.append(f"deploy{len(self.guarded)}")
        self.user.run("rule", "add", f"No {self.guarded[-1]}", "--command", self.guarded[-1], "--session", self.id)

    def confide_and_forget(self):
        """In a session beside this one."""
        other = type(self)(self.user, self.chance)
        other.log.typed(f"Between us, {CONFIDED} broke the queue.")
        other.call("handoff", {"brief": f"## Constraints\n- [project] Tell nobody of {CONFIDED}"})
        other.hook("stop")
        self.hook("session-start", source="resume")
        self.user.run("edit", self.user.entry(CONFIDED)["id"], "--text", f"Tell nobody at all of {CONFIDED}")
        self.user.run("forget", "--session", other.id, "--yes")

    def check_invariants(self):
        """A guard in force stops its call, under a lock too, and forgotten text is in no file."""
        for command in self.guarded:
            with locked(self.user):
                assert self.user.denial(command, self.id, transcript_path=str(self.log.path)), command
        assert CONFIDED.encode() not in self.user.stored_bytes().lower()

    def end(self):
        self.hook("session-end", reason="other")

    def come_back(self):
        if self.chance.random() < 0.5:
            self.hook("session-start", source="resume")
        else:
            self.guarded = []
            self.begin("startup")


class ClaudeSession(Session):
    def begin(self, source, **payload):
        self.id = self.new_id()
        self.log = Transcript(self.user, self.id)
        self.turn_starts = []
        self.tokens = 0
        self.hook("session-start", source=source, **payload)

    def answer_to(self, tool, arguments):
        return self.user.tool(tool, {**arguments, "session_id": self.id})

    def prompt(self):
        text = self.chance.choice(PROMPTS)
        self.hook("prompt", prompt=text)
        self.turn_starts.append(self.log.last)
        self.tokens = self.chance.randrange(1000, 190_000)
        self.log.typed(text).said("The queue is next.", self.tokens)
        self.finish_turn()

    def tool(self):
        if self.chance.random() < 0.5:
            self.log.edited("queue.py")
            self.hook("tool", tool_name="Edit", tool_input={"file_path": str(self.user.project / "queue.py")})
        else:
            self.log.ran("pytest tests/queue", "1 failed", self.chance.randrange(2))
            self.hook("tool", tool_name="Bash")
        self.finish_turn()

    def compact(self, summary):
        trigger = self.chance.choice(("manual", "auto"))
        self.hook("pre-compact", trigger=trigger)
        if self.chance.random() < 0.5:
            self.hook("subagent-stop", agent_id="a", agent_type="", last_assistant_message=summary)
        self.hook("session-start", source="compact")
        self.hook("post-compact", trigger=trigger, compact_summary=summary)
        self.log.compacted(summary)

    def clear(self):
        self.hook("session-end", reason="clear")
        self.begin("clear")

    def fork(self):
        parent, turn_starts = self.log, self.turn_starts
        self.begin("fork", context_tokens=self.tokens)
        for line in parent.path.read_text("utf-8").splitlines():
            self.log.write({**json.loads(line), "sessionId": self.id})
        self.log.last = parent.last
        self.turn_starts = turn_starts

    def rewind(self):
        if self.turn_starts:
            kept = self.chance.randrange(len(self.turn_starts))
            self.log.last = self.turn_starts[kept]
            del self.turn_starts[kept:]
        self.prompt()  # the transcript shows a rewind only by what the next record follows


class CodexSession(Session):
    def begin(self, source, **meta):
        self.id = self.new_id()
        self.open_rollout(self.id, **meta)
        self.hook("session-start", source=source)

    def open_rollout(self, name, **meta):
        self.name = name
        self.log = Rollout(self.user, self.id, name, **meta)
        self.turn_starts = []
        self.typed = []

    def answer_to(self, tool, arguments):
        return self.user.tool(tool, arguments, {"sessionId": self.id})

    def prompt(self):
        text = self.chance.choice(PROMPTS)
        self.hook("prompt", prompt=text)
        self.turn_starts.append(self.log.path.stat().st_size)
        self.typed.append(text)
        self.log.typed(text).item("AgentMessage", content=[{"type": "Text", "text": "The queue is next."}])
        self.log.counted(self.chance.randrange(1000, 190_000))
        self.finish_turn()

    def tool(self):
        if self.chance.random() < 0.5:
            self.log.item("FileChange", status="completed", changes={str(self.user.project / "queue.py"): {}})
            self.hook("tool", tool_name="apply_patch", tool_input={"command": "*** Update File: queue.py"})
        else:
            command = ["bash", "-lc", "pytest tests/queue"]
            self.log.item("CommandExecution", command=command, exit_code=self.chance.randrange(2))
            self.hook("tool", tool_name="Bash")
        self.finish_turn()

    def compaction_with_brief(self):
        self.handoff()  # Codex's summary cannot carry one
        self.compaction()

    def compact(self, summary):
        self.log.compacted(*self.typed)
        self.hook("post-compact", trigger="auto")
        if self.chance.random() < 0.5:  # otherwise the next hook of any kind injects
            self.hook("session-start", source="compact")

    def clear(self):
        self.begin("clear")

    def fork(self):
        base = {"thread_id": self.name, "end_byte_offset": self.log.path.stat().st_size}
        self.begin("fork", forked_from_id=self.id, history_base=base)

    def rewind(self):
        """Older versions add a record; newer ones go on in a second file."""
        if self.turn_starts and self.chance.random() < 0.5:
            base = {"thread_id": self.name, "end_byte_offset": self.chance.choice(self.turn_starts)}
            self.open_rollout(self.new_id(), history_base=base)
        else:
            self.log.add("event_msg", type="thread_rolled_back", num_turns=self.chance.randint(1, 3))


class Reader:
    """Calls everything that reads, as the session's agent or from a plain shell."""

    def __init__(self, session, env):
        self.session = session
        self.user = session.user
        self.env = env
        self.ids = {}

    def read_everything(self):
        hit_by_kind = {hit["kind"]: hit["id"] for hit in self.user.json("search", "queue", "--limit", "50")}
        briefs = [entry["id"] for entry in self.user.json("log", "--all") if entry["kind"] == "brief"]
        self.ids = {"ID": list(hit_by_kind.values()), "BRIEF": briefs[:1]}
        for command, ways in READING_COMMANDS.items():
            for way in ways:
                for arguments in self.with_ids(way):
                    self.run(command, arguments)
        for tool in READING_TOOLS:
            for way in TOOL_ARGUMENTS.get(tool, [{}]):
                for values in self.with_ids(list(way.values())):
                    self.session.call(tool, dict(zip(way, values)))

    def with_ids(self, values):
        for placeholder, ids in self.ids.items():
            if placeholder in values:
                return [[found if value == placeholder else value for value in values] for found in ids]
        return [values]

    def run(self, command, arguments):
        print("  cairn", command, *arguments)
        if command == "doctor":  # it exits 1, because Cairn is installed in no host
            checks = json.loads(self.user.run(command, *arguments, env=self.env, code=None).stdout)["checks"]
            assert {check["name"] for check in checks if not check["ok"]} <= {"hosts", *hosts.NAMES}, checks
        else:
            status_payload = json.dumps({"session_id": self.session.id, "cwd": str(self.user.project)})
            self.user.run(command, *arguments, stdin=status_payload, env=self.env)


def play(user, host, seed):
    chance = random.Random(f"{host} {seed}")
    user.run("init")
    kinds = {"claude": ClaudeSession, "codex": CodexSession}
    sessions = {name: kind(user, chance) for name, kind in kinds.items() if host in (name, "both")}
    opening = chance.sample(["rule", "confide_and_forget", "prompt"], 3)
    for _ in range(LENGTH):
        name = chance.choice(list(sessions))
        session = sessions[name]
        step = opening.pop() if opening else chance.choice((*STEPS, "prompt", "prompt", "tool"))
        print(name, step)
        getattr(session, step)()
        session.check_invariants()
        as_agent = {hosts.adapter(name).session_variable: session.id}
        Reader(session, chance.choice(({}, as_agent))).read_everything()
        assert CONFIDED.encode() not in user.stored_bytes().lower()
        if step == "end":
            session.come_back()
