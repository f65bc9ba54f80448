"""The first reading of a large transcript, against a bare json.loads over its lines, and what hooks pay."""

import json
import sys
import tempfile
from pathlib import Path

from bench.harness import Home, ratios, sample, seconds


def write_transcript(path, size):
    """The real sample over and over, with a 20 MB line near the end and an unfinished last line."""
    session = sample("long-session.jsonl").read_bytes()
    with path.open("wb") as file:
        file.writelines([session] * (size // len(session)))
        for words in ("Never rename the ledger.", "a long paste " * 1_600_000):
            file.write(json.dumps({"type": "user", "message": {"content": words}}).encode() + b"\n")
        file.write(b'{"type":"user","message":{"content":"unfini')


def parse_lines(path):
    with path.open("rb") as file:
        for line in file:
            if line.endswith(b"\n"):
                json.loads(line)


def main(megabytes):
    with tempfile.TemporaryDirectory() as root:
        path, peaks = Path(root, "big.jsonl"), []
        write_transcript(path, megabytes << 20)
        home, size = Home(Path(root, "import")), path.stat().st_size / 1e6
        bare, ours = seconds(lambda: parse_lines(path)), seconds(lambda: peaks.append(home.peak_mb("import", path)))
        print(
            f"{size:.0f} MB at {size / ours:.0f} MB/s, {bare / ours:.2f} of json.loads' speed; peak {peaks[0]:.0f} MB"
        )
        stop = home.payload(json.loads(path.open("rb").readline())["sessionId"], transcript_path=str(path))
        later, start = ratios(home, {"stop": lambda: home.run("hook", "stop", stdin=stop)}, 20)
        print(f"a later hook: {later['stop']:.1f}× a bare start")
        fresh, output = Home(Path(root, "hook")), []
        payload = fresh.payload("big", transcript_path=str(path), source="compact")
        wait = seconds(lambda: output.append(fresh.run("hook", "session-start", stdin=payload)))
        assert "Never rename the ledger." in output[0] and "unfini" not in output[0]
        print(f"a compaction with all of it unread: {wait / start:.0f}× a bare start ({wait:.2f} s)")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
