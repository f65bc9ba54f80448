"""The processor time of a first reading, over that of another revision in the same run: `… REVISION [ROUNDS]`."""

import gzip
import resource
import statistics
import sys
import tempfile
from pathlib import Path

from bench import reading, sessions
from bench.harness import LAUNCHER, Home, launcher_at

LONG_BYTES = 50 << 20


def unpack(host, folder):
    """Subagents' rollouts are left out, because not every revision reads them."""
    folder.mkdir()
    for path in sessions.paths(f"*/{host}-*.gz"):
        content = gzip.decompress(path.read_bytes())
        if b'"subagent"' not in content.partition(b"\n")[0]:
            (folder / path.stem).write_bytes(content)
    return folder


def import_time(launcher, path, root):
    home = Home(tempfile.mkdtemp(dir=root), launcher)
    home.run("import")  # compiles the code
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    home.run("import", path)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(revision, rounds=5):
    sessions.script("truth")
    with tempfile.TemporaryDirectory() as root:
        other = launcher_at(revision, root)
        reading.write_transcript(long := Path(root, "long.jsonl"), LONG_BYTES)
        inputs = {host: unpack(host, Path(root, host)) for host in ("claude", "codex")}
        for name, path in {**inputs, "one long session": long}.items():
            pairs = [[import_time(launcher, path, root) for launcher in (LAUNCHER, other)] for _ in range(int(rounds))]
            ours, theirs = (statistics.median(times) for times in zip(*pairs))
            print(f"{name}: {ours / theirs:.2f}× the time of {revision} ({ours:.2f} s)")


if __name__ == "__main__":
    main(*sys.argv[1:])
