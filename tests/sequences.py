"""Plays one seeded sequence of what sessions do, and after each step calls everything that reads.

`python -m tests.sequences HOME HOST SEED` runs Cairn's commands inside its own process, which is many times cheaper
than starting each. It prints each step and call before making it, so the last line names the one that failed.
"""

import faulthandler
import io
import json
import os
import random
import subprocess
import sys
import uuid

from cairn import cli, hosts
from cairn.mcp import catalogue
from tests.mcp_client import PATIENCE, Client
from tests.transcripts import Rollout, Transcript
from tests.user import BRIEF, User, summary_with

STEPS = (
    *("prompt", "tool", "compaction", "compaction_with_brief", "handoff", "save"),
    *("clear", "fork", "rewind", "end"),
)
LENGTH = 16
PROMPTS = ("Move the queue to Postgres.", "Never touch vendor/ for the queue.", "yes", "No, die Größe der queue.")
BRIEFS = (BRIEF, "## Decisions\n- Keep the queue in SQS\n## Next steps\n- Drain it")
PROSE = "Only prose about the queue."  # the tool and a summary may give this; the command refuses it

# The ways to call each command that reads. ID stands for each id that a search finds, BRIEF for the oldest brief's.
READING_COMMANDS = {
    "resume": [[], ["BRIEF"]],
    "log": [[], ["--all", "--json"]],
    "search": [["queue"], ["queue", "--kind", "user", "--since", "2026-01-01"]],
    "preview": [[], ["--after", "clear"], ["--after", "compact"]],
    "why": [["queue.py"]],
    "get": [["ID"]],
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
    "changes the installation": {"install", "uninstall"},
    "starts or ends a watcher of what `status` prints": {"window", "tab", "stop"},
    "reads nothing of the user's": {"demo"},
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


class InProcessUser(User):
    def run(self, *args, stdin="", cwd=None, env=None, code=0):
        print("  cairn", *args, flush=True)
        os.chdir(cwd or self.project)
        os.environ.clear()
        os.environ.update({**self.env, **(env or {})})
        output = io.TextIOWrapper(io.BytesIO(), "utf-8")
        sys.stdin = io.TextIOWrapper(io.BytesIO(stdin.encode()), "utf-8")
        sys.stdout = output
        faulthandler.dump_traceback_later(PATIENCE, exit=True)
        try:
            status = cli.main(list(args))
        finally:
            faulthandler.cancel_dump_traceback_later()
            sys.stdout = sys.__stdout__
        assert not self.errors(), self.errors()
        assert code is None or status == code, f"exit code {status}"
        output.seek(0)
        return subprocess.CompletedProcess(args, status, output.read())


class Session:
    """A host's current session. Each name in STEPS is a method."""

    def __init__(self, user, client, chance):
        self.user = user
        self.client = client
        self.chance = chance
        self.begin("startup")

    def new_id(self):
        return str(uuid.UUID(int=self.chance.getrandbits(128)))

    def hook(self, event, **payload):
        self.user.hook(event, self.id, transcript_path=str(self.log.path), **payload)

    def finish_turn(self):
        if self.chance.random() < 0.8:  # an interrupted turn has no Stop
            self.hook("stop")

    def handoff(self):
        brief = self.chance.choice((*BRIEFS, PROSE))
        if brief != PROSE and self.chance.random() < 0.5:
            self.user.handoff(brief, self.id)
        else:
            self.client.content(self.call("handoff", {"brief": brief}))

    def save(self):
        note = {"kind": "fact", "title": f"The queue has {self.chance.randrange(3)} lanes", "body": "So it is."}
        self.client.content(self.call("save", {**note, "topic": "lanes"}))

    def compaction(self):
        self.compact("Work so far.")

    def compaction_with_brief(self):
        self.compact(summary_with(self.chance.choice((*BRIEFS, PROSE))))

    def end(self):
        self.hook("session-end", reason="other")

    def come_back(self):
        if self.chance.random() < 0.5:
            self.hook("session-start", source="resume")
        else:
            self.begin("startup")


class ClaudeSession(Session):
    def begin(self, source, **payload):
        self.id = self.new_id()
        self.log = Transcript(self.user, self.id)
        self.turn_starts = []
        self.tokens = 0
        self.hook("session-start", source=source, **payload)

    def call(self, tool, arguments):
        return self.client.call(tool, {**arguments, "session_id": self.id})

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

    def call(self, tool, arguments):
        return self.client.call(tool, arguments, {"sessionId": self.id})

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
                    self.call(tool, dict(zip(way, values)))

    def with_ids(self, values):
        for placeholder, ids in self.ids.items():
            if placeholder in values:
                return [[found if value == placeholder else value for value in values] for found in ids]
        return [values]

    def run(self, command, arguments):
        if command == "doctor":  # it exits 1, because Cairn is installed in no host
            checks = json.loads(self.user.run(command, *arguments, env=self.env, code=None).stdout)["checks"]
            assert {check["name"] for check in checks if not check["ok"]} <= {"hosts", *hosts.NAMES}, checks
        else:
            status_payload = json.dumps({"session_id": self.session.id, "cwd": str(self.user.project)})
            self.user.run(command, *arguments, stdin=status_payload, env=self.env)

    def call(self, tool, arguments):
        print("  tool", tool, arguments, flush=True)
        self.session.client.content(self.session.call(tool, arguments))
        assert not self.user.errors(), self.user.errors()


def play(home, host, seed):
    chance = random.Random(f"{host} {seed}")
    user = InProcessUser(home)
    user.run("init")
    kinds = {"claude": ClaudeSession, "codex": CodexSession}
    with Client(user) as client:
        sessions = {name: kind(user, client, chance) for name, kind in kinds.items() if host in (name, "both")}
        for _ in range(LENGTH):
            name = chance.choice(list(sessions))
            session = sessions[name]
            step = chance.choice((*STEPS, "prompt", "prompt", "tool"))
            print(name, step, flush=True)
            getattr(session, step)()
            as_agent = {hosts.adapter(name).session_variable: session.id}
            Reader(session, chance.choice(({}, as_agent))).read_everything()
            if step == "end":
                session.come_back()
        client.close()
    assert not user.errors(), user.errors()


if __name__ == "__main__":
    play(*sys.argv[1:])
