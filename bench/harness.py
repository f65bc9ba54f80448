"""Times commands against a bare interpreter, in turns, so that both meet the same machine."""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

from cairn.base import project

ROOT = Path(__file__).resolve().parent.parent
LAUNCHER = str(ROOT / "plugin" / "cairn")
BARE = [sys.executable, "-I", "-S", "-c", "pass"]
# A child's peak memory starts from its parent's, so the parent must be a small one.
_PEAK = "import os,sys; p=os.posix_spawn(sys.argv[1],sys.argv[1:],os.environ); print(os.wait4(p,0)[2].ru_maxrss,file=sys.stderr)"  # noqa: E501


class Home:
    """A throwaway home with one git project."""

    def __init__(self, root, launcher=LAUNCHER):
        self.launcher = launcher
        self.root = Path(root).resolve()
        self.project, self.state = self.root / "project", self.root / ".cairn"
        self.project.mkdir(parents=True)
        self.env = {"HOME": str(self.root), "PATH": f"{os.path.dirname(sys.executable)}:/usr/bin:/bin"}
        subprocess.run(["git", "init", "-q", "-b", "main"], cwd=self.project, env=self.env, check=True)

    def run(self, *arguments, stdin=""):
        return self.execute([self.launcher, *map(str, arguments)], stdin).stdout.decode()

    def execute(self, command, stdin=""):
        done = subprocess.run(command, input=stdin.encode(), cwd=self.project, env=self.env, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done

    def project_id(self):
        self.run("hook", "session-start", stdin=self.payload("first", source="startup"))
        with mock.patch.dict(os.environ, self.env, clear=True):
            return project.of_command(str(self.project)).id

    def payload(self, session, **fields):
        transcript = str(self.root / f"{session}.jsonl")
        return json.dumps({"session_id": session, "transcript_path": transcript, "cwd": str(self.project), **fields})

    def peak_mb(self, *arguments, stdin=""):
        done = self.execute([*BARE[:-1], _PEAK, self.launcher, *map(str, arguments)], stdin)
        return int(done.stderr.split()[-1]) / (1 << 20 if sys.platform == "darwin" else 1 << 10)

    def assert_no_errors(self):
        log = self.state / "errors.log"
        assert not log.exists(), log.read_text()


def launcher_at(revision, root):
    """Unpacks another revision of Cairn below `root`, to compare with in the same run."""
    folder = Path(root, "revision")
    folder.mkdir()
    archive = subprocess.run(["git", "archive", revision], cwd=ROOT, capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)
    return str(folder / "plugin" / "cairn")


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def ratios(home, actions, rounds):
    """Each action's median time over the bare interpreter's, and that one's in seconds."""
    actions = {None: lambda: home.execute(BARE), **actions}
    times = {name: [] for name in actions}
    for _ in range(rounds + 2):
        for name, action in actions.items():
            times[name].append(seconds(action))
    medians = {name: statistics.median(spans[2:]) for name, spans in times.items()}
    bare = medians.pop(None)
    return {name: median / bare for name, median in medians.items()}, bare


class Prose:
    """Seeded sentences whose word frequencies fall off as real ones do."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        syllables = [c + v for c in "bdfgklmnprstv" for v in "aeiou"]
        common = ["cache", "queue", "retry", "oauth", "callback", "token", "schema", "worker", "index", "deploy"]
        self._words = common + ["".join(self.random.choices(syllables, k=3)) for _ in range(8000)]
        total = 0.0
        self._weights = [total := total + 1 / (rank + 5) for rank in range(len(self._words))]

    def sentence(self, length):
        return " ".join(self.random.choices(self._words, cum_weights=self._weights, k=length))


def sample(name):
    """Outside data stays beside the checkout."""
    path = ROOT.parent / "shared" / "samples" / name
    if not path.exists():
        print(f"Skipped: the sample {name} is not in ../shared/samples.")
        sys.exit(0)
    return path
