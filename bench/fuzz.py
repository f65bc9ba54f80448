"""Feeds every parser mutated input, looking for crashes, and repeated input, looking for time that outgrows it.

Usage: python3 -m bench.fuzz [ROUNDS]
"""

import contextlib
import io
import json
import os
import random
import sqlite3
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from cairn import hosts
from cairn.base import paths, secrets, wrapper
from cairn.base.brief import KINDS, explicit, summary
from cairn.base.brief.holds import Frozen
from cairn.base.errors import CairnError, log_path
from cairn.base.plumbing import files
from cairn.base.shell import failures, signature
from cairn.core.capture import opaque_tokens
from cairn.core.inject import words
from cairn.core.work import steps
from cairn.hosts.codex import rollout
from cairn.lookup.search.question import Question
from cairn.mcp import catalogue, server
from cairn.stores.database import IN_MEMORY, Database
from cairn.stores.fulltext import terms
from cairn.stores.history import ingest, store
from cairn.stores.history.event import SEARCHED, Command, Message
from cairn.stores.history.source import Source
from cairn.stores.ledger import exchange
from cairn.stores.memory import events, index
from tests.support import opencode_store
from tests.support.copilot_events import Events
from tests.support.secret_samples import SECRETS
from tests.support.transcripts import Rollout, Transcript
from tests.support.user import BRIEF, User, summary_with

FRAGMENTS = [
    *"\n \t`[]{}()\"'\\*#-:=&|<>@/_a1é用\0\r",
    *(
        "```\n",
        "```x\n",
        "- ",
        "  - Why: a\n",
        "## Decisions\n",
        "[a1b2c3d4] ",
        "**",
        " Why: ",
        "\n\n",
        "a1",
        "Aa",
        "&& ",
    ),
    *(
        "<cairn-brief>",
        "<cairn-brief>\n",
        "<analysis>",
        "</analysis>",
        "<cairn-context>\n",
        "[[CAIRN-HOLD-1]]",
        "<<E\n",
    ),
    *(
        "password=",
        "token: ",
        "eyJ",
        "://a:",
        "sk-",
        "-----BEGIN PRIVATE KEY-----",
        "mysql ",
        "never. ",
        "- a\n",
        "{}\n",
    ),
    "<cairn-brief>\n```x\n## Decisions\n- a\n",
]
ODD_VALUES = [None, True, -1, 1e308, 2**70, "", "\ud800", "\0", [], {}, [[]], [None], {"type": {}}, "x" * 300]
TOO_STEEP = 3  # how much faster than the input the time may grow


def read_transcript(host):
    def read(text):
        Path("fuzz.jsonl").write_bytes(text.encode("utf-8", "surrogatepass"))
        history, adapter = store.History(IN_MEMORY, 0), hosts.named(host)
        ingest.read(history, Source("fuzz.jsonl", "s", host, adapter.reader), None)
        history.thread(history.of_session("s"), SEARCHED)
        adapter.introduction("fuzz.jsonl"), adapter.usage("s", "fuzz.jsonl"), rollout.header("fuzz.jsonl")
        reader = adapter.reader({})
        for record in (row for row in map(parsed, text.split("\n")) if isinstance(row, dict)):
            reader.seen(record)

    return read


def copilots_events(user):
    log = Events(user).add("user.message", content="Hi").add("assistant.message", content="Yes", toolRequests=[{}])
    log.used("bash", {"command": "make"}, "error: x\n<shellId: 0 completed with exit code 2>").counted(5000)
    log.used("bash", {"command": "serve"}, "<shellId: 1>").used("stop_bash", {"shellId": "1"}).used(
        "edit", {"path": "a"}
    )
    log.used("task", {"name": "a"}, "Report").add("session.info", infoType="rewind", message="Rewound")
    return log.add("session.compaction_complete", success=True, summaryContent="Short.").path.read_text()


def opencodes_rows(user):
    """A reader for lines that are each a message's data and its one part's, and a valid input."""
    database, adapter = opencode_store.Store(user), hosts.named("opencode")

    def read(text):
        with contextlib.closing(sqlite3.connect(database.path)) as connection, connection:
            connection.executescript("PRAGMA synchronous = OFF; DELETE FROM message; DELETE FROM part")
            for number, row in enumerate(text.encode("utf-8", "replace").decode().split("\n")[:100]):
                connection.execute("INSERT INTO message VALUES (?, 'ses_1', 1, ?)", (number, row))
                connection.execute("INSERT INTO part VALUES (?, ?, 1, ?)", (number, number, row))
        files.remove(*paths.CONTENTS.existing())
        (path,) = adapter.transcripts()
        read_transcript("opencode")(Path(path).read_text())
        adapter.usage("ses_1", path)
        assert not os.path.exists(log_path()), Path(log_path()).read_text()

    text, tool = opencode_store.text, opencode_store.tool
    parts = [
        text("Hi", role="user", metadata={"cairnCommand": "/a"}),
        tool("bash", {"command": "make", "workdir": "a"}, exit=2),
        tool("edit", {"filePath": "a"}),
        tool("todowrite", {"todos": [{"content": "A", "status": "pending"}]}),
        tool("question", {"questions": [{"question": "Q"}]}, answers=[["A"]]),
        {"type": "step-finish", "tokens": {"input": 5000, "cache": {"read": 1}}},
        {"type": "compaction", "auto": True},
        text("Short.", summary=True),
    ]
    finished = {**opencode_store.FINISHED, "time": {"created": 1000, "completed": 2000}}
    return read, "\n".join(json.dumps({**finished, **part}) for part in parts)


def read_events(text):
    parsed = events.Parsed(text.encode("utf-8", "surrogatepass"))
    index.Index(Database(IN_MEMORY, index.MIGRATIONS, 0)).replay(parsed.events, {})


def serve(text):
    streams = {
        name: io.TextIOWrapper(io.BytesIO(text.encode("utf-8", "surrogatepass") * (name == "stdin")))
        for name in ("stdin", "stdout")
    }
    with mock.patch.multiple(sys, **streams):
        server.Server().serve()
    assert not os.path.exists(log_path()), Path(log_path()).read_text()


def targets(user):
    """Each parser, with a valid input to mutate."""
    claude = Transcript(user).typed("Hi").said("Yes").edited("a").ran("make", "error: x", 2).compacted()
    codex = (
        Rollout(user, history_base={"thread_id": "t", "end_byte_offset": 9}).typed("Hi").counted(5000).compacted("Hi")
    )
    claude.queue("enqueue", "Also").queue("remove").in_background("serve", "b1").notified("b1", "failed", result="R")
    claude.used("TodoWrite", {"todos": [{"content": "A", "status": "pending"}]}, comment="Fine")
    claude.used("ExitPlanMode", {"plan": "# P"}, toolUseResult={"plan": "# P", "filePath": "/p"})
    claude.used("TaskUpdate", {"taskId": "1", "status": "completed"}).add("user", "P", planContent="P", slug="s")
    claude.used("AskUserQuestion", {}, toolUseResult={"answers": {"Q": "A"}}).used("Task", {}, "Report")
    codex.ran("make", "error: x", 2).call("p", "update_plan", {"plan": [{"step": "A"}]}).output("p", "Plan updated")
    codex.call("s", "exec", 'tools.exec_command({cmd: "a"})').output("s", "Script", '{"session_id": 1}')
    codex.event("exec_command_end", call_id="e", process_id="1", command=["a"], cwd="file:///a", exit_code=1)
    codex.event("thread_goal_updated", goal={"objective": "G"}).call("w", "wait_agent", {}).output("w", '{"status":{}}')
    codex.add("retained_context", type="verified_answer", questions=[{"question": "Q", "answer": "A"}])
    codex.item("CommandExecution", command=["sh", "-lc", "make"], cwd="file:///a", exit_code=1, aggregated_output="x")
    codex.item("FileChange", changes={"a": {"move_path": "b"}})
    user.handoff(BRIEF)
    (user.project / "a").write_text("a\n")
    user.save("Title", "--topic", "t", "--anchor", "a:1")
    given = {
        "handoff": {"brief": "Decision: a", "decisions": [{"decision": "b"}]},
        "search": {"query": "a", "limit": 1},
    }
    given.update(
        get={"id": "h1"}, decision_log={"since": "2020-01-01"}, context_status={"usedTokens": 1, "surfaceCap": 2}
    )
    calls = [
        {
            "id": 1,
            "method": "tools/call",
            "params": {"name": name, "arguments": given[name], "_meta": {"sessionId": "s"}},
        }
        for name in catalogue.TOOLS
        if name in given
    ]
    document = json.dumps({**{bucket: ["a"] for bucket in KINDS}, "decisions": [{"text": "a", "supersedes": ["b"]}]})
    return {
        "summary": (summary.extract, summary_with(BRIEF)),
        "JSON in a summary": (lambda text: summary.extract(summary_with(text)), document),
        "Markdown brief": (explicit.read, BRIEF),
        "JSON brief": (explicit.read, document),
        "YAML brief": (lambda text: explicit.read(text, "b.yaml"), "".join(f"{bucket}:\n- a\n" for bucket in KINDS)),
        "events": (read_events, (user.project / ".cairn" / "events.jsonl").read_text()),
        "transcript": (read_transcript("claude"), claude.path.read_text()),
        "rollout": (read_transcript("codex"), codex.path.read_text()),
        "Copilot's events": (read_transcript("copilot"), copilots_events(user)),
        "OpenCode's rows": opencodes_rows(user),
        "export": (lambda text: exchange.read(text.split("\n"), "x"), user.run("export").stdout),
        "JSON-RPC": (
            serve,
            "\n".join(map(json.dumps, [{"id": 0, "method": "initialize", "params": {"clientInfo": {}}}, *calls])),
        ),
        "failure": (
            lambda text: [signature.of(line) for line in failures.telling("make", 1, text).split("\n")],
            "[lint] a/b.go:1:2: undefined: x\nerror: Cannot find '/a/b.ts'\n at a.ts:1:2 lint/x ━━\n × No.\nFAIL",
        ),
        "query": (lambda text: (Question(text), terms.of_texts([text])), "refreshToken src/a.py:12 C++ 用户 café"),
        "secrets": (secrets.redact, "\n".join(text.format(value) for text, value in SECRETS)),
        "freezing": (lambda text: Frozen(text, ["a1"]).restore(text), BRIEF),
        "history": (
            lambda t: (steps.of_command(Command(t), "/p"), words.bullet(Message(t), 700), wrapper.defuse(t)),
            "cd /p && a | b",
        ),
        "tokens": (
            lambda text: [opaque_tokens.near(token, text) for token in opaque_tokens.opaque_in(text)[:3]],
            "9f2c41d07be35a68 x",
        ),
    }


def parsed(line):
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(line)


def with_odd_value(value, rng):
    if not value or not isinstance(value, (dict, list)) or rng.random() < 0.15:
        return rng.choice(ODD_VALUES)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = with_odd_value(value[key], rng)
    return value


def mutated(text, rng):
    rows = text.split("\n")
    for _ in range(rng.randint(1, 5)):
        number = rng.randrange(len(rows))
        if isinstance(value := parsed(rows[number]), dict) and rng.random() < 0.8:
            rows[number] = json.dumps(with_odd_value(value, rng))
        else:
            at = rng.randint(0, len(rows[number]))
            rows[number] = rows[number][:at] + rng.choice(FRAGMENTS) + rows[number][at + rng.randint(0, 6) :]
    return "\n".join(rows)


def survive(parse, text):
    """A refusal is an answer too."""
    with contextlib.suppress(CairnError):
        parse(text)


def steepest(parse, valid):
    """The worst growth of time over growth of input, from 20 kB of one repeated fragment to 160 kB."""

    def cost(text):
        started = time.process_time()
        survive(parse, text)
        return time.process_time() - started

    def growth(fragment, lead):
        small, large = (lead + fragment * (size // len(fragment)) for size in (20_000, 160_000))
        return min(cost(large) / max(cost(small), 0.002) / 8 for _ in range(2))

    leads = ("", valid[: len(valid) // 2], "## Decisions\n- a")
    return max((growth(fragment, lead), fragment) for fragment in FRAGMENTS for lead in leads)


@contextlib.contextmanager
def throwaway_user():
    with tempfile.TemporaryDirectory() as root, mock.patch.dict(os.environ, {"HOME": root}, clear=True):
        user, folder = User(root), os.getcwd()
        os.chdir(user.project)
        try:
            yield user
        finally:
            os.chdir(folder)


def shake(parse, valid, rounds):
    rng = random.Random(1)
    for _ in range(rounds):
        survive(parse, mutated(valid, rng))
    return rounds


def main(rounds):
    worst = 0
    print("| Parser | Mutated inputs without a crash | Worst growth of time over growth of input |\n|---|---|---|")
    with throwaway_user() as user:
        for name, (parse, valid) in targets(user).items():
            survived, (growth, fragment) = shake(parse, valid, rounds), steepest(parse, valid)
            print(
                f"| {name} | {survived} | {growth:.1f}{f' on {fragment!r}' if growth > TOO_STEEP else ''} |", flush=True
            )
            worst = max(worst, growth)
    return worst > TOO_STEEP


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 3000))
