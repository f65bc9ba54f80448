"""Cairn under contention, sudden death and broken disks. Usage: python3 -m bench.stress [SEED]

Every write that Cairn acknowledges is noted, and looked for afterwards. The full and the read-only disk are a
small tmpfs in a private mount namespace, so those two need Linux with `unshare`.
"""

import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from bench.harness import LAUNCHER, Home
from cairn.core.hooks.dispatch import EVENTS
from cairn.stores.ledger import seal

HOOK_LIMIT = 10  # seconds, as in the manifests
PAGE = 4096
WAYS = ("handoff", "tool", "compaction", "save", "history")


class Trial:
    def __init__(self, root, scratch=None):
        self.home = Home(root)
        self.scratch = Path(scratch or self.home.root)
        self.ledger = self.home.state / "cairn.sqlite"
        self.kills = Counter()
        self.acknowledged, self.attempts, self.hook_faults, self.slowest_hook = set(), 0, 0, 0.0

    def call(self, arguments, stdin="", kill_after=None):
        """The output, or None if it failed or was killed, `kill_after` seconds after it began to write."""
        started = time.monotonic()
        with tempfile.TemporaryFile() as given:
            given.write(stdin.encode())
            given.seek(0)
            with subprocess.Popen(
                [LAUNCHER, *arguments],
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=self.home.project,
                env=self.home.env,
                start_new_session=True,
            ) as process:
                if kill_after is not None:
                    self.kill_while_writing(process, kill_after)
                try:
                    output, complaint = process.communicate(timeout=120)
                except subprocess.TimeoutExpired:
                    os.killpg(process.pid, signal.SIGKILL)
                    raise
        if kill_after is not None and process.returncode == -signal.SIGKILL:
            return None
        assert b"Traceback" not in complaint and b"Unexpected" not in complaint + output, (arguments, complaint, output)
        if arguments[0] == "hook":
            self.slowest_hook = max(self.slowest_hook, time.monotonic() - started)
            self.hook_faults += bool(process.returncode) or time.monotonic() - started > HOOK_LIMIT
        return None if process.returncode else output.decode()

    def kill_while_writing(self, process, delay):
        """A write has begun once SQLite has made a journal for it."""
        stores = [self.ledger, self.home.project / ".cairn" / "cairn.db", *self.home.state.glob("history/*.sqlite")]
        journals = [f"{store}-journal" for store in stores if not os.path.exists(f"{store}-journal")]
        while process.poll() is None and not any(map(os.path.exists, journals)):
            pass
        deadline = time.perf_counter() + delay
        while time.perf_counter() < deadline:
            pass
        if process.poll() is not None:
            return
        os.killpg(process.pid, signal.SIGKILL)
        if process.wait() != -signal.SIGKILL:
            return
        if any(map(os.path.exists, journals)):
            self.kills["inside a transaction"] += 1
        elif not seal.holds(str(self.ledger)):
            self.kills["between the ledger's commit and its seal"] += 1
        else:
            self.kills["after a commit"] += 1

    def write(self, way, word, kill_after=None):
        """A word in history is owed as soon as it is in a transcript that Cairn knows."""
        brief, self.attempts = f"## Decisions\n- {word}", self.attempts + 1
        if way == "history":
            path = self.scratch / f"{word}.jsonl"
            path.write_text(json.dumps({"type": "user", "sessionId": word, "message": {"content": word}}) + "\n")
            done = self.call(["import", str(path)], kill_after=kill_after)
            self.call(["hook", "stop"], self.home.payload(word, transcript_path=str(path)))
        elif way == "compaction":
            payload = self.home.payload(word, compact_summary=f"<cairn-brief>\n{brief}\n</cairn-brief>")
            said = self.call(["hook", "post-compact"], payload, kill_after) or ""
            done = "Cairn kept" in said or "will try again" in said
        elif way == "tool":
            request = {"id": 1, "method": "tools/call", "params": {"name": "handoff", "arguments": {"brief": brief}}}
            done = "storedDecisionId" in (self.call(["mcp"], json.dumps(request), kill_after) or "")
        elif way == "handoff":
            done = self.call(["handoff", "--session", word], brief, kill_after)
        else:
            done = self.call(["save", "--kind=fact", f"--title={word}", "--body=note"], kill_after=kill_after)
        if done:
            self.acknowledged.add(word)

    def every_hook(self):
        for event in EVENTS:
            self.call(["hook", event], self.home.payload("live", source="startup"))

    def stored(self):
        found = {entry["text"] for entry in json.loads(self.call(["log", "--json"]))}
        found |= {hit["title"] for hit in json.loads(self.call(["search", "note", "--limit=1000", "--json"]))}
        for path in [self.home.state / "cairn.sqlite", *self.home.state.glob("history/*.sqlite")]:
            with closing(sqlite3.connect(path)) as connection:
                assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
                if path.parent.name == "history":
                    found |= {text for (text,) in connection.execute("SELECT text FROM events")}
        return found

    def verdict(self, name, also_found=()):
        lost = len(self.acknowledged - self.stored() - set(also_found))
        cells = (name, self.attempts, len(self.acknowledged), lost, self.hook_faults, f"{self.slowest_hook:.1f} s")
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
        return lost + self.hook_faults


def contention(root, rng):
    trial = Trial(root)
    jobs = [(way, f"w{way}{n}") for way in WAYS for n in range(400 if way == "save" else 80)]
    rng.shuffle(jobs)
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda job: trial.write(*job), jobs))
    return trial.verdict("16 processes, every store") + len(jobs) - len(trial.acknowledged)


def first_starts(root, rng):
    trial, found = Trial(root), set()
    for number in range(50):
        found |= trial.stored() if number else set()
        for store in (trial.home.state, trial.home.project / ".cairn"):
            shutil.rmtree(store, ignore_errors=True)
        with ThreadPoolExecutor(len(WAYS)) as pool:
            list(pool.map(trial.write, WAYS, [f"w{way}{number}" for way in WAYS]))
        trial.home.assert_no_errors()
    return trial.verdict("50 races on an empty home", found) + 50 * len(WAYS) - len(trial.acknowledged)


def kills(root, rng):
    """A write that nobody disturbs follows each killed one, and meets what that has left."""
    trial = Trial(root)
    for way in WAYS:
        trial.write(way, f"warm{way}")
    unharmed = set()
    while sum(trial.kills.values()) < 200:
        way = rng.choice(WAYS)
        trial.write(way, f"w{trial.attempts}", kill_after=10 ** rng.uniform(-4.5, -2))
        unharmed.add(word := f"w{trial.attempts}")
        trial.write(way, word)
    trial.every_hook()
    before = trial.call(["export"])
    trial.ledger.unlink()
    assert trial.call(["export"]) == before, "the second copy lacks rows"
    moments = ", ".join(f"{count} {moment}" for moment, count in trial.kills.most_common())
    return trial.verdict(f"200 writers killed: {moments}") + len(unharmed - trial.acknowledged)


def pages(root, rng):
    """Each page of the ledger and of its copy in turn, in three ways. Whatever comes next must show every entry."""
    trial = Trial(root)
    for number in range(24):
        trial.write("handoff", f"w{number}" + "x" * rng.choice([0, 200, 5000 * (number % 4 == 0)]))
    readings = (["log", "--all", "--json"], ["export"])
    expected = [trial.call(reading) for reading in readings]
    rounds = faults = 0
    for path in (trial.ledger, Path(f"{trial.ledger}{seal.COPY}")):
        sound = path.read_bytes()
        for start in range(0, len(sound), PAGE):
            page = sound[start : start + PAGE]
            somewhere = rng.choice([offset for offset, byte in enumerate(page) if byte] or [0])
            for offset, junk in ((0, b"\0"), (somewhere, b"\0"), (0, rng.randbytes(len(page)))):
                path.write_bytes(sound[: start + offset] + junk + sound[start + offset + len(junk) :])
                rounds += 1
                faults += [trial.call(reading) for reading in readings] != expected
    return trial.verdict(f"each page damaged in turn: {rounds} times, {faults} with any difference") + faults


def damage(root, rng):
    trial = Trial(root)
    for number in range(12):
        for way in WAYS:
            trial.write(way, f"w{way}{number}")
        trial.stored()
        indexes = [trial.home.project / ".cairn" / "cairn.db", *trial.home.state.glob("index/*.sqlite")]
        for path in [trial.ledger, *indexes]:
            with path.open("r+b") as file:
                file.seek(rng.choice([0, PAGE, 2 * PAGE]))
                file.write(rng.randbytes(1 << 16))
        trial.every_hook()
        trial.write("handoff", f"after{number}")
    return trial.verdict("12 corruptions of the ledger and every index")


def locks(root, rng):
    trial = Trial(root)
    for way in WAYS:
        trial.write(way, f"before{way}")
    paths = [trial.home.state / "cairn.sqlite", trial.home.project / ".cairn" / "cairn.db"]
    holders = [
        sqlite3.connect(path, isolation_level=None) for path in [*paths, *trial.home.state.glob("history/*.sqlite")]
    ]
    for holder in holders:
        holder.execute("BEGIN EXCLUSIVE")
    with ThreadPoolExecutor(len(WAYS)) as pool:
        pending = [pool.submit(trial.write, way, f"during{way}") for way in WAYS]
        trial.every_hook()
    for job, holder in zip(pending, [*holders, None, None]):
        job.result()
        if holder:
            holder.close()
    return trial.verdict("every database locked")


def disks(root, rng):
    (disk := Path(root, "disk")).mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk], check=True)
    trial = Trial(disk / "full", root)
    for way in WAYS:
        trial.write(way, f"before{way}")
    for number in range(12):
        room = os.statvfs(disk)
        (disk / "ballast").write_bytes(bytes(max(0, room.f_bavail - rng.choice([0, 0, 1, 3, 8, 20])) * room.f_frsize))
        for way in rng.sample(WAYS, len(WAYS)):
            trial.write(way, f"w{way}{number}")
        trial.every_hook()
        (disk / "ballast").unlink()
    faults = trial.verdict("a full disk, 12 times")
    subprocess.run(["mount", "-o", "remount,ro", disk], check=True)
    trial.attempts, earlier, trial.acknowledged = 0, trial.acknowledged, set()
    for way in WAYS:
        trial.write(way, f"readonly{way}")
    trial.every_hook()
    assert earlier <= trial.stored()
    assert "beforehandoff" in trial.call(["hook", "session-start"], trial.home.payload("new", source="startup"))
    faults += trial.verdict("a read-only home")
    subprocess.run(["umount", disk], check=True)
    return faults


def run(scenario, seed):
    with tempfile.TemporaryDirectory() as root:
        return scenario(root, random.Random(seed))


def main(seed="1", only=""):
    if only:
        return run(globals()[only], seed)
    print(
        "| Scenario | Writes tried | Acknowledged | Lost | Hooks failed or late | Slowest hook |\n" + "|---" * 6 + "|"
    )
    faults = sum(run(scenario, seed) for scenario in (contention, first_starts, kills, pages, damage, locks))
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        print("Skipped: the full and the read-only disk need `unshare -rm`.")
        return faults
    return faults + subprocess.run(["unshare", "-rm", sys.executable, "-m", "bench.stress", seed, "disks"]).returncode


if __name__ == "__main__":
    sys.exit(bool(main(*sys.argv[1:])))
