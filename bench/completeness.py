"""Imports every published session, and counts how much of what truth.py finds in it is in the history."""

import os
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from bench import sessions
from bench.harness import Home
from cairn.base import secrets
from cairn.base.plumbing.text import squeeze
from cairn.stores.history.event import KINDS, Command, Edit, Message, Plan, ToDo, ToDoList
from cairn.stores.history.store import History

NEVER_RAN = ("The user doesn't", "Permission to use", "<tool_use_error>", "failed to parse function")


def key(text):
    return squeeze(secrets.redact(text))[:60]


def verdicts(truth, session, events):
    """Yields the kind of each fact, whether it was stored, and its text."""
    said = "\n".join(squeeze(event.text) for event in events if isinstance(event, Message))
    for _, how, text in session.words:
        yield f"words: {how}", key(text) in said, text
    plans = [key(event.text) for event in events if isinstance(event, Plan)]
    for _, plan in session.plans:
        yield "approved plans", key(plan) in plans, plan
    tasks = "\n".join(event.text for event in events if isinstance(event, (ToDo, ToDoList)))
    for task in truth.open_tasks(session.calls):
        yield "open tasks", squeeze(task) in tasks, task
    edited = Counter(os.path.basename(event.text) for event in events if isinstance(event, Edit))
    for path in (path for call in session.calls if call.failed is False for path in call.edits):
        edited[os.path.basename(path)] -= 1
        yield "edits", edited[os.path.basename(path)] >= 0, path
    for number in range(len(session.cuts)):
        yield "compactions", number < sum(event.kind == "compaction" for event in events), ""
    yield from command_verdicts(session, [event for event in events if isinstance(event, Command)])


def command_verdicts(session, stored):
    ran = [c for c in session.calls if c.command and c.failed is not None and not c.output.startswith(NEVER_RAN)]
    wanted, found = Counter(key(call.command) for call in ran), Counter(key(command.text) for command in stored)
    failed = Counter(key(command.text) for command in stored if command.exit_code or command.stopped)
    for command in stored:
        yield "stored commands that are no double", found[key(command.text)] <= wanted[key(command.text)], command.text
    for call in ran:
        found[key(call.command)] -= 1
        yield "commands that ran", found[key(call.command)] >= 0, call.command
        if call.failed:
            failed[key(call.command)] -= 1
            yield "failures", failed[key(call.command)] >= 0, call.command


def measure(paths, show_misses=False):
    """(found, all) by host and kind."""
    truth, replay = sessions.script("truth"), sessions.script("replay")
    tally = defaultdict(list)
    with tempfile.TemporaryDirectory() as root:
        home = Home(Path(root))
        home.run("import", *paths)
        history = History(str(next((home.state / "history").glob("*.sqlite"))), 1)
        for path in paths:
            transcript = history.at_path(str(path))
            events = history.all_events(transcript, tuple(KINDS))
            for kind, is_stored, text in verdicts(truth, truth.read(replay.load(path)), events):
                tally[transcript.host, kind].append(is_stored)
                if show_misses and not is_stored:
                    print(f"{path.name}: {kind}: {squeeze(text)[:150]}")
        history.database.close()
    return {name: (sum(found), len(found)) for name, found in sorted(tally.items())}


if __name__ == "__main__":
    for (host, kind), (found, wanted) in measure(sessions.paths(), "--show" in sys.argv).items():
        print(f"{host}: {kind}: {found}/{wanted} = {found / wanted:.1%}")
