"""A user with an empty home, who reaches Cairn as hosts and shells do: through its command line."""

import json
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

from cairn.stores.history.store import History
from tests.support import in_process

ROOT = Path(__file__).resolve().parents[2]
LAUNCHER = ROOT / "plugin" / "cairn"
PYTHON_PATH = os.path.dirname(sys.executable)
# These remember their interpreter, remove its bytecode, or leave a process behind.
_NEED_A_PROCESS = ("install", "uninstall", "window", "tab")
CODE = "def retry(job):\n\tif job.tries > 5:  \n\n\n\t\treturn '## Decisions'\n- not a bullet"
BRIEF = f"""\
## Decisions
- Queue jobs in Postgres
  - Why: Redis lost jobs on failover
## Constraints
- [project] Never edit migrations/ by hand
- Don't commit yet
## Verbatim
- Retry rule:
```python
{CODE}
```
## Next steps
- Port the worker
"""
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"  # made up, and split so that no scanner takes it for a leak


def summary_with(brief):
    return f"<analysis>thinking</analysis>\n<summary>\nWork so far.\n<cairn-brief>\n{brief}\n</cairn-brief>\n</summary>"


def injected(text):
    """Cairn's injections inside a model request."""
    return re.findall(r"<cairn-context>.*?</cairn-context>", text, re.DOTALL)


class User:
    """Commands run in the test's process, unless `launcher` is set, the call names one, or another thread makes it."""

    launcher = None
    bytecode = None  # a warm cache, which spares each new home compiling Cairn and half of Python

    def __init__(self, home, project=None, env=None):
        self.home = Path(home)
        self.home.mkdir(parents=True, exist_ok=True)
        self.state = self.home / ".cairn"
        path = os.pathsep.join([PYTHON_PATH, "/usr/bin", "/bin"])
        self.env = env or {"HOME": str(self.home), "PATH": path, "LANG": "C.UTF-8"}
        self.project = Path(project) if project else self.repository("app")

    def repository(self, name):
        folder = self.home / name
        folder.mkdir(parents=True)
        self.git("init", "-q", "-b", "main", cwd=folder)
        self.git("-c", "maintenance.auto=false", "commit", "-q", "--allow-empty", "-m", "Start", cwd=folder)
        return folder

    def git(self, *args, cwd=None):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *map(str, args)]
        done = subprocess.run(command, cwd=cwd or self.project, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def run(self, *args, stdin="", cwd=None, env=None, code=0, launcher=None):
        args, launcher = list(map(str, args)), launcher or self.launcher
        stdin = stdin if isinstance(stdin, bytes) else stdin.encode()
        place = {"cwd": cwd or self.project, "env": {**self.env, **(env or {})}}
        is_alone = threading.current_thread() is threading.main_thread()
        if launcher or not is_alone or any(name in _NEED_A_PROCESS for name in args[:1]):
            self.warm_up()
            command = [str(launcher or LAUNCHER), *args]
            done = subprocess.run(command, input=stdin, capture_output=True, timeout=200, **place)
        else:
            done = in_process.run(args, stdin, **place)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert code is None or done.returncode == code, done.stdout + done.stderr + self.errors()
        return done

    def warm_up(self):
        """Once, before the launcher's first start. Python replaces a cached file, so the links are never written to."""
        cache, self.bytecode = self.bytecode, None
        if cache and not (self.state / "bytecode").exists():
            self.state.mkdir(0o700, exist_ok=True)
            shutil.copytree(cache, self.state / "bytecode", copy_function=os.symlink, dirs_exist_ok=True)

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)

    def before_python(self, script):
        """From now on the launcher runs this shell script first, which has the hook's name in $hook."""
        self.launcher = LAUNCHER
        self.run("--version")
        known, wrapper = self.state / "python", self.home / "python"
        python = shlex.quote(known.read_text().strip())
        wrapper.write_text(f'#!/bin/sh\nhook=$7\n{script}\nexec {python} "$@"\n')
        wrapper.chmod(0o755)
        known.write_text(f"{wrapper}\n")

    def transcript_path(self, session):
        return self.home / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(self.project)) / f"{session}.jsonl"

    def hook(self, event, session="s1", cwd=None, env=None, **payload):
        common = {"session_id": session, "cwd": str(cwd or self.project)}
        payload = {**common, "transcript_path": str(self.transcript_path(session)), **payload}
        return self.run("hook", event, stdin=json.dumps(payload), cwd=self.home, env=env).stdout

    def context(self, event, session="s1", **payload):
        """What a hook gives the model."""
        reply = json.loads(self.hook(event, session, **payload) or "{}")
        return reply.get("hookSpecificOutput", {}).get("additionalContext", "")

    def denial(self, command, session="s1", tool="Bash", **payload):
        """Why the call is stopped, or nothing. `command` is a script, or another tool's input."""
        given = {"command": command} if isinstance(command, str) else command
        reply = json.loads(self.hook("pre-tool", session, tool_name=tool, tool_input=given, **payload) or "{}")
        return reply.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")

    def start(self, session, source="startup", **payload):
        return self.context("session-start", session, source=source, **payload)

    def compact(self, session, summary, preview=True, **payload):
        """Claude Code's order of events. Returns the injection."""
        self.hook("pre-compact", session, trigger="manual", **payload)
        if preview:
            self.hook("subagent-stop", session, agent_id="a", agent_type="", last_assistant_message=summary, **payload)
        text = self.start(session, "compact", **payload)
        self.hook("post-compact", session, trigger="manual", compact_summary=summary, **payload)
        return text

    def clear(self, old, new):
        self.hook("session-end", old, reason="clear")
        return self.start(new, "clear")

    def handoff(self, brief, session="s1", **options):
        return self.json("handoff", "--session", session, stdin=brief, **options)["storedDecisionId"]

    def save(self, title, *flags, body="The body.", kind="fact", **options):
        return self.json("save", "--kind", kind, "--title", title, "--body", body, *flags, **options)

    def found(self, *query, **options):
        return [hit["title"] for hit in self.json("search", *query, **options)]

    def texts(self, kind, *flags, **options):
        return [entry["text"] for entry in self.json("log", *flags, **options) if entry["kind"] == kind]

    def entry(self, text):
        return next(e for e in self.json("log", "--all") if e["kind"] != "brief" and text in e["text"])

    def sql(self, statement, database=None):
        with closing(sqlite3.connect(database or self.state / "cairn.sqlite")) as connection, connection:
            return connection.execute(statement).fetchall()

    def events(self, *kinds):
        """What the history holds, in the order of each transcript."""
        history = History(str(next((self.state / "history").glob("*.sqlite"))), 1)
        with closing(history.database):
            transcripts = sorted(history.transcripts(), key=lambda transcript: transcript.id)
            return [event for transcript in transcripts for event in history.all_events(transcript, kinds)]

    def errors(self):
        log = self.state / "errors.log"
        return log.read_text("utf-8") if log.is_file() else ""

    def stored_bytes(self):
        files = [*self.state.rglob("*"), *(self.project / ".cairn").rglob("*")]
        program = {"bytecode", "plugin", "runtime"}
        return b"".join(path.read_bytes() for path in files if path.is_file() and not program & set(path.parts))

    def rpc(self, *messages, client="test", **options):
        """Sends messages to a new MCP server, and returns its answers after the one to `initialize`."""
        hello = {"id": "hello", "method": "initialize", "params": {"clientInfo": {"name": client}}}
        lines = [m if isinstance(m, str) else json.dumps({"jsonrpc": "2.0", **m}) for m in (hello, *messages)]
        return [json.loads(line) for line in self.run("mcp", stdin="\n".join(lines), **options).stdout.splitlines()[1:]]

    def tool(self, name, arguments=None, meta=None, **options):
        """A tool's result, or its complaint as a string."""
        params = {"name": name, "arguments": arguments or {}, "_meta": meta}
        (answer,) = self.rpc({"id": 1, "method": "tools/call", "params": params}, **options)
        result = answer["result"]
        return result["content"][0]["text"] if result.get("isError") else result["structuredContent"]
