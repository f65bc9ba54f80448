"""Whole sessions, for tests of tasks."""

import json
import time

from cairn.base.plumbing import clock
from tests.support.transcripts import Transcript


class LiveTranscript(Transcript):
    """Its records have the present time, and the branch that is checked out."""

    def __init__(self, user, session, **options):
        super().__init__(user, session, **options)
        self.common["gitBranch"] = user.git("branch", "--show-current").strip()

    def add(self, kind, content=None, **fields):
        return super().add(kind, content, timestamp=clock.iso(time.time()), **fields)


def begin(user, session, request, source="startup"):
    user.start(session, source)
    return LiveTranscript(user, session).typed(request)


def work(user, session, request, reply="Done.", edited="", source="startup"):
    """One finished turn in a new session."""
    log = begin(user, session, request, source)
    if edited:
        (user.project / edited).write_text(session)
        log.edited(edited)
    log.said(reply)
    user.hook("stop", session)
    return log


def guard(user, session, command="git push"):
    return user.json("rule", "add", f"No {command} yet", "--command", command, "--session", session)["id"]


def tasks(user, *flags):
    return {task["title"]: task for task in user.json("task", "list", *flags)}


def task_of(user, session):
    return next(task for task in user.json("task", "list", "--all") if session in task["sessions"])


def resumed(user, session, name=""):
    return user.tool("resume", {"session_id": session, **({"id": name} if name else {})})["text"]


def notice(output):
    return json.loads(output or "{}").get("systemMessage", "")


def commit(user, name="a.txt"):
    with (user.project / name).open("a") as file:
        file.write("more\n")
    user.git("add", name)
    user.git("commit", "-m", f"Change {name}")
