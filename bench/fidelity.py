"""Replays real compactions through the hooks, and a /clear of each session in which a user stated a rule."""

import json
import tempfile
from pathlib import Path

from bench import sessions
from bench.harness import LAUNCHER

SILENT = "/bin/true"  # a launcher that injects nothing, which shows what the host keeps by itself


def compacted(paths):
    replay, truth = sessions.script("replay"), sessions.script("truth")
    return [records for records in map(replay.load, paths) if truth.read(records).cuts]


def rules_after_clear():
    """For each rule, whether the session after a /clear at the very end is given its sentence."""
    replay, truth = sessions.script("replay"), sessions.script("truth")
    kept = {}
    for line in (sessions.FOLDER / "rules.jsonl").read_text("utf-8").splitlines():
        rule = json.loads(line)
        with tempfile.TemporaryDirectory() as home:
            host = replay.Host(LAUNCHER, Path(home).resolve(), replay.load(sessions.FOLDER / rule["file"]))
            host.hook("session-start", source="startup")
            kept[rule["sentence"]] = truth.squeeze(rule["sentence"]) in truth.squeeze(host.clear())
    return kept


def main():
    replay, real = sessions.script("replay"), compacted(sessions.paths())
    for title, launcher in (("The host alone", SILENT), ("With Cairn", LAUNCHER)):
        print(f"\n{title}")
        replay.report(replay.replay(launcher, real))
    kept = rules_after_clear()
    print(f"\nRules that outlive a /clear: {sum(kept.values())}/{len(kept)}")


if __name__ == "__main__":
    main()
