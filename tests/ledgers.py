"""Ways to put a ledger into an unusual state."""

import json
import sqlite3
import time
from contextlib import closing, contextmanager

from cairn.brief import markdown
from cairn.ledger import recorder
from cairn.ledger.entry import Origin
from cairn.ledger.store import Ledger
from cairn.support.text import digest


def ledger_of(user, project=None):
    return Ledger(str(user.state / "cairn.sqlite"), digest(str((project or user.project) / ".git")), 5)


def handoff_at(user, brief, days, session="s1"):
    """Stores a brief as a process would whose clock is that many days off."""
    ledger = ledger_of(user)
    origin = Origin(str(user.project), "main", session, "claude", time.time() + days * 86400)
    with closing(ledger.database):
        return recorder.record(ledger, markdown.parse(brief), origin, {}, strict=True).brief_id


@contextmanager
def locked(user):
    with closing(sqlite3.connect(user.state / "cairn.sqlite", isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        yield


def notice(output):
    return json.loads(output or "{}").get("systemMessage", "")
