"""Replays each project's failed commands in time order, and counts those that would be given an earlier fix.

The sessions do not name their people, so each checkout's folder counts as one person.
`--show` prints each with what the agent really did next, to be judged by reading.
"""

import sys
import tempfile
from contextlib import closing

from bench import sessions
from bench.harness import Home
from cairn.base.plumbing.text import clip
from cairn.core.inject import known_fix
from cairn.core.work import fixes
from cairn.stores.history.documents import HistoryDocuments
from cairn.stores.history.event import Prose
from cairn.stores.history.store import History


def distinct_failures(history):
    """A forked session repeats its parent's records."""
    in_order = sorted(HistoryDocuments(history).failures_with([], limit=-1), key=lambda command: command.time)
    first_of_each = {}
    for command in in_order:
        first_of_each.setdefault(command.record, command)
    return list(first_of_each.values())


def fixes_given(history, failures):
    told = set()
    for failed in failures:

        def is_unknown(other, failed=failed):
            is_another_persons = history.by_id(other.transcript).root != history.by_id(failed.transcript).root
            return other.transcript == failed.transcript or other.time >= failed.time or is_another_persons

        fix = fixes.find(history, failed.failure, is_unknown)
        claims = {(failed.transcript, fix.error), (failed.transcript, fix.failed.id)} if fix else set()
        if fix and told.isdisjoint(claims):
            yield failed, fix
        told |= claims


def show(history, failed, fix):
    print(f"\n$ {clip(failed.text, 100)}\n{clip(failed.failure_in_one_line, 200)}")
    print(known_fix.text_of(fix, failed.failure, fix.failed.id))
    for prose in history.after(failed, (Prose.kind,), 1):
        print("Next:", clip(prose.text, 200))


def main():
    for project in sessions.projects():
        with tempfile.TemporaryDirectory() as root:
            home = Home(root)
            home.run("import", project)
            history = History(str(next(home.state.glob("history/*.sqlite"))), 1)
            with closing(history.database):
                failures = distinct_failures(history)
                given = list(fixes_given(history, failures))
                for failed, fix in given if "--show" in sys.argv else ():
                    show(history, failed, fix)
        print(f"{project.name}: {len(given)} of {len(failures)} failed commands are given a fix")


if __name__ == "__main__":
    main()
