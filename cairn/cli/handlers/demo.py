"""`demo`: a made-up session goes through the real hooks, in a folder that is thrown away."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import tempfile
import time
from argparse import Namespace
from pathlib import Path

from cairn.base import config
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import clock, jsondata
from cairn.base.process import relaunch, streams

_REQUEST = "Move the job queue from Redis to Postgres, and keep QUEUE_TIMEOUT=45."
_REPLY = "The claim query is in. Next I will port worker.py."
_SUMMARY = """\
<summary>
<cairn-brief>
Task: Move the job queue to Postgres
## Decisions
- Queue jobs in Postgres with SKIP LOCKED
  - Why: Redis lost 17 jobs in the failover drill
## Next steps
- Port worker.py
## Discarded
- Cron polling
  - Why: up to 60 s late
</cairn-brief>
</summary>"""


class _Stage:
    """A home and a project of their own, in which this plays Claude Code's part."""

    def __init__(self, root: Path) -> None:
        self._project, self._transcript = root / "shop", root / "today.jsonl"
        self._project.mkdir()
        self._environment = {
            **{name: value for name, value in os.environ.items() if name in ("PATH", "SYSTEMROOT")},
            **dict.fromkeys(("HOME", "USERPROFILE"), str(root)),
            "CAIRN_HOME": str(root / "state"),
            "CAIRN_LANG": config.Settings()["lang"],
        }

    def run(self, *arguments: str, **payload: object) -> str:
        whose = {"session_id": "today", "cwd": str(self._project), "transcript_path": str(self._transcript)}
        done = subprocess.run(
            relaunch.command(*arguments, home=self._environment["CAIRN_HOME"]),
            input=json.dumps({**whose, **payload}),
            env=self._environment,
            cwd=self._project,
            capture_output=True,
            encoding="utf-8",
        )
        return done.stdout.strip()

    def typed(self, command: str) -> str:
        return f"$ cairn {command}\n" + self.run(*shlex.split(command))

    def write(self, speaker: str, text: str, **fields: object) -> None:
        message = {"role": speaker, "content": [{"type": "text", "text": text}]}
        record = {"type": speaker, "sessionId": "today", "timestamp": clock.iso(time.time()), "message": message}
        with self._transcript.open("a", encoding="utf-8") as file:
            file.write(json.dumps({**record, **fields}, separators=(",", ":")) + "\n")

    def status(self, percent: int) -> str:
        usage = {"used_percentage": percent, "total_input_tokens": percent * 2000, "context_window_size": 200_000}
        return self.run("statusline", model={"display_name": "Opus 4.8"}, context_window=usage)

    def held(self, command: str) -> str:
        reply = self.run("hook", "pre-tool", tool_name="Bash", tool_input={"command": command})
        reason = jsondata.text_at(
            jsondata.load_object(reply.encode()), "hookSpecificOutput", "permissionDecisionReason"
        )
        if not reason:
            raise CairnError(tr("The demo's hooks gave nothing back. Run `cairn doctor`."))
        return f"$ {command}\n{reason}"


def run(options: Namespace) -> None:
    with tempfile.TemporaryDirectory(prefix="cairn-demo-") as root:
        stage = _Stage(Path(root))
        stage.run("hook", "session-start", source="startup")
        stage.write("user", _REQUEST)
        added = stage.typed('rule add "Update CHANGELOG.md with each commit" --command "git commit" --mode remind')
        _scene(tr("1. You set a rule, once, and begin a task in Claude Code:"), added, f"> {_REQUEST}")
        stage.run("hook", "pre-compact")
        kept = stage.run("hook", "post-compact", trigger="auto", compact_summary=_SUMMARY)
        _scene(tr("2. The context fills, and is compacted. You see:"), *map(stage.status, (12, 48, 81)), kept)
        _scene(tr("3. The agent is about to commit, and gets the rule just then:"), stage.held('git commit -m "Claim"'))
        stage.write("assistant", _REPLY)
        stage.write("assistant", "You've hit your limit", isApiErrorMessage=True, error="rate_limit")
        stage.run("hook", "stop-failure", error="rate_limit")
        _scene(tr("4. A usage limit cuts the session off. The task stays open:"), stage.typed("task list"))
        _scene(tr("5. `cairn resume --in codex` would open Codex, whose agent gets this:"), stage.run("resume"))


def _scene(title: str, *outputs: str) -> None:
    streams.show("\n".join([title, "", *("    " + row for output in outputs for row in output.split("\n")), ""]))
