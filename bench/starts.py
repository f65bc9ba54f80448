"""Replays each project's Claude Code sessions in their order, and scores what each start was told of earlier ones.

A session continues the one of the day before it with which it shares the most edited files, or whose plan it was
handed. That one is described if the start has the beginning of one of its messages, as a title or otherwise. No time
passes and no branch is merged, so the list of tasks is always as long as it can be.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from bench import sessions
from bench.harness import LAUNCHER, Home, launcher_at
from cairn.base.plumbing import clock

OPENING = 25  # characters of a message


class Recorded:
    def __init__(self, path):
        self.records = sessions.script("replay").load(path)
        self.truth = sessions.script("truth").read(self.records)
        times = [clock.parse_iso(record["timestamp"]) for record in self.records if record.get("timestamp")]
        self.began, self.ended = min(times, default=0), max(times, default=0)
        self.folder = next((record["cwd"] for record in self.records if record.get("cwd")), "")
        for record in self.records:  # git cannot have both `temp` and `temp/3`
            record["gitBranch"] = (record.get("gitBranch") or "").replace("/", "-")
        branches = [record["gitBranch"] for record in self.records if record.get("gitBranch") not in (None, "", "HEAD")]
        self.first_branch, self.last_branch = (branches or ["main"])[0], (branches or ["main"])[-1]
        self.edited = {name.removeprefix(self.folder) for call in self.truth.calls for name in call.edits}
        said = [" ".join(text.split()) for *_, text in self.truth.words]
        plans = [text.strip().partition("\n")[0].lstrip("# ") for _, text in self.truth.plans]
        self.openings = [text[:OPENING] for text in said + plans if len(text) >= OPENING]

    def continued(self, earlier):
        near = [each for each in earlier if self.began - each.began >= 0 and self.began - each.ended < clock.DAY]
        first = json.dumps(self.records[:5])
        handing = [each for each in near if f"{each.truth.id}.jsonl" in first]
        sharing = [each for each in reversed(near) if each.edited & self.edited]
        return next(iter(handing), max(sharing, key=lambda each: len(each.edited & self.edited), default=None))


def start_of(home, session):
    """Plays the session, and returns what its start was given."""

    def take(branch):
        subprocess.run(["git", "checkout", "-qB", branch], cwd=home.project, env=home.env, check=True)
        author = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
        subprocess.run(["git", *author, "commit", "-q", "--allow-empty", "-m", "."], cwd=home.project, env=home.env)

    take(session.first_branch)
    reply = home.run("hook", "session-start", stdin=home.payload(session.truth.id, source="startup"))
    text = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in session.records)
    (home.root / f"{session.truth.id}.jsonl").write_text(text.replace(session.folder, str(home.project)))
    if session.last_branch != session.first_branch:
        take(session.last_branch)
    for event in ("stop", "session-end"):
        home.run("hook", event, stdin=home.payload(session.truth.id, reason="prompt_input_exit"))
    return json.loads(reply or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")


def measure(folder, launcher, tally):
    played = sorted(map(Recorded, folder.glob("claude-*.jsonl.gz")), key=lambda session: session.began)
    played = [session for session in played if session.folder and session.openings]
    with tempfile.TemporaryDirectory() as root:
        home = Home(Path(root), launcher)
        for number, session in enumerate(played):
            text = start_of(home, session)
            if earlier := session.continued(played[:number]):
                place = "on main" if session.first_branch in ("main", "master") else "on a branch"
                tally[place].append(any(opening in " ".join(text.split()) for opening in earlier.openings))
            else:
                tally["bytes"].append(len(text.encode()))
        home.assert_no_errors()


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python3 -m bench.starts", description=__doc__)
    parser.add_argument("revision", nargs="?", help="measure this one instead")
    revision, tally = parser.parse_args(arguments).revision, defaultdict(list)
    with tempfile.TemporaryDirectory() as root:
        launcher = launcher_at(revision, root) if revision else LAUNCHER
        for folder in sessions.projects():
            measure(folder, launcher, tally)
    for place in ("on a branch", "on main"):
        print(f"The continued session is described {place}: {sum(tally[place])} of {len(tally[place])}")
    print(f"A start that continues nothing: mean {statistics.mean(tally['bytes']):.0f} bytes of {len(tally['bytes'])}")


if __name__ == "__main__":
    main()
