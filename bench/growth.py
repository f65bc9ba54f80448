"""How `audit`, `view` and `export` grow with a session's compactions. Ten times as many should cost ten times at most.

Usage: python -m bench.growth [REVISION], where the revision is measured too, on the same data.
"""

import io
import os
import resource
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from bench.harness import LAUNCHER, Home, Prose, launcher_at
from cairn import cli
from tests.support.transcripts import Transcript
from tests.support.user import User, summary_with

FEW, MANY = 30, 300
ROUNDS = 2
COMMANDS = {"audit": ["audit", "--json"], "view": ["view", "--out", "view.html"], "export": ["export"]}


class QuickUser(User):
    """Runs the hooks in this process, which spares the set-up 900 starts."""

    def run(self, *arguments, stdin, **ignored):
        given, printed = io.TextIOWrapper(io.BytesIO(stdin.encode())), io.TextIOWrapper(io.BytesIO())
        with mock.patch.dict(os.environ, self.env, clear=True), mock.patch.multiple(sys, stdin=given, stdout=printed):
            cli.main(list(arguments))
        return SimpleNamespace(stdout=printed.buffer.getvalue().decode())


def play(user, transcript, prose, numbers):
    """Each context has a rule among its messages, and a brief with ten new exact values."""
    for number in numbers:
        transcript.typed(prose.sentence(30), prose.sentence(12), f"Never {prose.sentence(6)}.")
        transcript.said(prose.sentence(40)).edited(f"src/part{number}.py").ran(f"make part{number}")
        values = "".join(f"- VALUE_{number}_{each}={each}\n" for each in range(10))
        brief = f"## Decisions\n- {prose.sentence(8)}\n## Constraints\n- Don't commit yet\n## Verbatim\n{values}"
        user.compact("s1", summary_with(brief), preview=False)
        transcript.compacted(summary_with(brief))


def processor_seconds(home, arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    home.run(*arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(home):
    """Each command's seconds, and the peak megabytes of `export`."""
    found = {}
    for name, arguments in COMMANDS.items():
        found[f"{name}, s"] = min(processor_seconds(home, arguments) for _ in range(ROUNDS))
    found["export, MB"] = home.peak_mb("export")
    home.assert_no_errors()
    return found


def main():
    with tempfile.TemporaryDirectory() as root:
        launchers = {"this tree": LAUNCHER, **{revision: launcher_at(revision, root) for revision in sys.argv[1:2]}}
        home = Home(Path(root, "home"))
        user = QuickUser(home.root, home.project, home.env)
        transcript = Transcript(user)
        prose = Prose(1)
        results = {name: [] for name in launchers}
        for numbers in (range(FEW), range(FEW, MANY)):
            play(user, transcript, prose, numbers)
            for name, launcher in launchers.items():
                home.launcher = launcher
                results[name].append(measure(home))
    for name, (few, many) in results.items():
        print(f"{name:<14}{FEW:>8}{MANY:>8}   ratio")
        for figure in few:
            print(f"  {figure:<12}{few[figure]:8.2f}{many[figure]:8.2f}{many[figure] / few[figure]:8.1f}")


if __name__ == "__main__":
    main()
