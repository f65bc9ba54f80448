"""Drives the real Codex CLI against MockResponses, in a throwaway home (POSIX only)."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import signal
import subprocess
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.kit.mock_responses import Json, MockResponses
from tests.support.user import PYTHON_PATH

CONFIG = """\
model = "{model}"
model_provider = "mock"
sandbox_mode = "workspace-write"
chatgpt_base_url = "{api.origin}/backend-api/"
check_for_update_on_startup = false
cli_auth_credentials_store = "file"
mcp_oauth_credentials_store = "file"
web_search = "disabled"
mcp_optional_startup_grace_ms = 10000  # or a slow MCP server misses the first request
analytics.enabled = false
feedback.enabled = false
otel = {{ exporter = "none", trace_exporter = "none", metrics_exporter = "none" }}
{config}
[features]
apps = false
remote_plugin = false
plugin_sharing = false
tool_suggest = false
daemon_auto_start = false
daemon_updates = false
enable_request_compression = false
unbounded_connection_retries = false

[model_providers.mock]
name = "{provider}"
base_url = "{api.url}"
env_key = "MOCK_API_KEY"
request_max_retries = 0
stream_max_retries = 0

[projects.{project}]
trust_level = "trusted"
"""


@dataclass
class Turn:
    """The outcome of one `codex exec --json`."""

    thread_id: str
    events: list[Json]
    stderr: str


class Codex:
    """A Codex user with an empty home and one git project, both under `root`.

    Keep `root` out of /tmp. `config` is extra TOML (keys not already in CONFIG). With
    `remote_compaction`, compaction is encrypted, as with OpenAI's own provider.
    """

    def __init__(
        self,
        binary: str | Path,
        root: str | Path,
        api: MockResponses,
        *,
        model: str = "gpt-5.5",
        config: str = "",
        remote_compaction: bool = False,
        extra_env: dict[str, str] | None = None,
        timeout: float = 60,
    ) -> None:
        self.binary, self.timeout = os.path.abspath(shutil.which(binary) or binary), timeout
        self.home, self.project = Path(root).resolve() / "home", Path(root).resolve() / "project"
        self.codex_home = self.home / ".codex"
        # config.toml has no switch for the plugin catalogue sync; it gives up without its lock file.
        (self.codex_home / ".tmp" / "plugins.sync.lock").mkdir(parents=True)
        self.project.mkdir()
        (tmp := self.home.parent / "tmp").mkdir()
        node = os.path.dirname(shutil.which("node") or "/usr/bin/node")  # for the npm launcher
        self.env = {
            "PATH": f"{PYTHON_PATH}:{node}:/usr/bin:/bin",
            "HOME": str(self.home),
            "CODEX_HOME": str(self.codex_home),
            "TMPDIR": str(tmp),
            "MOCK_API_KEY": "dummy",
            # Backstop: git may only read local files, and other HTTP is refused by the mock.
            "GIT_ALLOW_PROTOCOL": "file",
            "NO_PROXY": "127.0.0.1",
            "HTTP_PROXY": api.origin,
            "HTTPS_PROXY": api.origin,
            **(extra_env or {}),
        }
        (self.codex_home / "config.toml").write_text(
            CONFIG.format(
                model=model,
                api=api,
                config=config,
                project=json.dumps(str(self.project)),
                provider="OpenAI" if remote_compaction else "Mock",
            )
        )
        subprocess.run(["git", "init", "-q", "-b", "main"], cwd=self.project, env=self.env, check=True)

    @contextlib.contextmanager
    def _spawn(self, *args: str, stderr: int = subprocess.PIPE) -> Iterator[subprocess.Popen[str]]:
        """Run Codex in its own process group, which ends on timeout and on exit."""
        with subprocess.Popen(
            [self.binary, *args],
            cwd=self.project,
            env=self.env,
            encoding="utf-8",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            start_new_session=True,
        ) as process:

            def kill() -> None:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)

            timer = threading.Timer(self.timeout, kill)
            timer.start()
            try:
                yield process
            finally:
                timer.cancel()
                kill()

    def cli(self, *args: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        """Run `codex *args` in the project."""
        with self._spawn(*args) as process:
            out, err = process.communicate()
        if check and process.returncode:
            raise RuntimeError(f"codex {' '.join(args)} exited {process.returncode}\n{out}\n{err}")
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def rpc(self, *calls: tuple[str, Json]) -> list[Json]:
        """Make calls to a private `codex app-server`, waiting out any turn they start.

        Returns every message received; the answer to calls[n] has the id n + 1.
        """
        messages: list[Json] = []
        hello = {"clientInfo": {"name": "codex_driver", "version": "1"}}
        with self._spawn("app-server", stderr=subprocess.DEVNULL) as process:
            for number, (method, params) in enumerate([("initialize", hello), *calls]):
                request = {"id": number, "method": method, "params": params}
                print(json.dumps(request), file=process.stdin, flush=True)
                awaited: set[object] = {number}
                if method in ("turn/start", "thread/compact/start"):
                    awaited.add("turn/completed")
                while awaited:
                    line = process.stdout.readline()
                    if not line or "error" in (message := json.loads(line)):
                        raise RuntimeError(f"app-server {method}: {line or 'no answer'}")
                    messages.append(message)
                    awaited.discard(message.get("method", message.get("id")))
            process.communicate()  # end of input lets it flush the rollout and stop
        return messages

    def install_plugin(self, repo_path: str | Path) -> Path:
        """Add the repository as a marketplace, install its first plugin, return the copy's path."""
        repo = Path(repo_path).resolve()
        market = json.loads((repo / ".claude-plugin" / "marketplace.json").read_text())
        self.cli("plugin", "marketplace", "add", str(repo))
        added = self.cli("plugin", "add", "--json", f"{market['plugins'][0]['name']}@{market['name']}")
        return Path(json.loads(added.stdout)["installedPath"])

    def hooks(self) -> Json:
        """What /hooks shows: {"hooks": [{"key", "trustStatus", ...}], "warnings", "errors"}."""
        messages = self.rpc(("hooks/list", {"cwds": [str(self.project)]}))
        return next(m for m in messages if m.get("id") == 1)["result"]["data"][0]

    def trust_hooks(self) -> list[str]:
        """Write what approving every hook in /hooks writes; return the hooks' keys."""
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in self.hooks()["hooks"]}
        edit = {"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}
        self.rpc(("config/batchWrite", {"edits": [edit]}))
        return list(state)

    def run(self, prompt: str, resume: str | None = None) -> Turn:
        """One turn, in a new thread or in the thread `resume`."""
        done = self.cli("exec", "--json", *(["resume", resume] if resume else []), "--", prompt)
        events = [json.loads(line) for line in done.stdout.split("\n") if line]
        return Turn(next(e["thread_id"] for e in events if "thread_id" in e), events, done.stderr)

    def compact(self, thread_id: str, then: str | None = None) -> list[Json]:
        """A manual compaction, like /compact. For an automatic one, script a high `tokens=`.

        SessionStart(compact) waits for the next prompt in the same process: pass it as `then`.
        """
        thread = {"threadId": thread_id}
        turn = [("turn/start", {**thread, "input": [{"type": "text", "text": then}]})] if then else []
        return self.rpc(("thread/resume", thread), ("thread/compact/start", thread), *turn)

    def rollouts(self) -> list[Path]:
        """The session transcripts, oldest first."""
        return sorted((self.codex_home / "sessions").rglob("rollout-*.jsonl"))
