"""`demo`: a made-up session goes through the real hooks, in a folder that is thrown away."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from argparse import Namespace
from pathlib import Path

from cairn import config
from cairn.errors import CairnError
from cairn.i18n import tr
from cairn.system import relaunch, streams

_SUMMARY = """\
<summary>
The job queue moves from Redis to Postgres.
<cairn-brief>
## Decisions
- Queue jobs in Postgres with SKIP LOCKED
  - Why: Redis lost 17 jobs in the failover drill
## Constraints
- [project] Never edit migrations/ by hand
- Don't commit yet
## Verbatim
- The claim query:
  ```sql
  SELECT id FROM jobs
    FOR UPDATE SKIP LOCKED;
  ```
## Next steps
- Port worker.py
## Discarded
- Cron polling
  - Why: up to 60 s late
</cairn-brief>
</summary>"""


class _Stage:
    def __init__(self, root: Path) -> None:
        self.project = root / "shop"
        self.project.mkdir()
        kept = {
            name: value for name, value in os.environ.items() if name in ("PATH", "SYSTEMROOT", "HOME", "USERPROFILE")
        }
        self._environment = {**kept, "CAIRN_HOME": str(root / "state"), "CAIRN_LANG": config.Settings()["lang"]}

    def send(self, *arguments: str, session: str = "today", **payload: object) -> str:
        transcript = str(self.project.parent / f"{session}.jsonl")
        done = subprocess.run(
            relaunch.command(*arguments, home=self._environment["CAIRN_HOME"]),
            input=json.dumps(
                {"session_id": session, "cwd": str(self.project), "transcript_path": transcript, **payload}
            ),
            env=self._environment,
            cwd=self.project,
            capture_output=True,
            encoding="utf-8",
        )
        return done.stdout.strip()

    def status(self, percent: int) -> str:
        usage = {"used_percentage": percent, "total_input_tokens": percent * 2000, "context_window_size": 200_000}
        return self.send("statusline", model={"display_name": "Opus 4.8"}, context_window=usage)


def run(options: Namespace) -> None:
    with tempfile.TemporaryDirectory(prefix="cairn-demo-") as root:
        stage = _Stage(Path(root))
        stage.send("hook", "session-start", source="startup")
        _scene(tr("1. A sample session fills its context. The status line shows:"), *map(stage.status, (12, 48, 81)))
        _scene(tr("2. The host compacts. Cairn adds to its summary prompt:"), stage.send("hook", "pre-compact"))
        kept = stage.send("hook", "post-compact", trigger="manual", compact_summary=_SUMMARY)
        _scene(tr("3. The (scripted) model writes the brief, and you see:"), kept)
        reply = json.loads(stage.send("hook", "session-start", session="tomorrow", source="startup") or "{}")
        if "hookSpecificOutput" not in reply:
            raise CairnError(tr("The demo's hooks gave nothing back. Run `cairn doctor`."))
        _scene(tr("4. The next session starts with:"), reply["hookSpecificOutput"]["additionalContext"])
        _stop_a_call(stage)


def _stop_a_call(stage: _Stage) -> None:
    added = stage.send("rule", "add", "Never push without asking", "--command", "git push")
    command = "make test && git push origin main"
    reply = json.loads(stage.send("hook", "pre-tool", tool_name="Bash", tool_input={"command": command}))
    reason = reply["hookSpecificOutput"]["permissionDecisionReason"]
    _scene(tr("5. You set a rule, and the agent forgets it:"), added, f"$ {command}", reason)


def _scene(title: str, *outputs: str) -> None:
    streams.show("\n".join([title, "", *("    " + row for output in outputs for row in output.split("\n")), ""]))
