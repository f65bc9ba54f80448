"""Ways to put a ledger into an unusual state."""

import json
import os
import sqlite3
import time
from contextlib import closing, contextmanager, suppress
from unittest import mock

from cairn.base import project
from cairn.base.brief import markdown
from cairn.stores.ledger import recorder
from cairn.stores.ledger.entry import Origin
from cairn.stores.ledger.store import Ledger


def ledger_of(user, folder=None):
    with mock.patch.dict(os.environ, user.env):
        here = project.of_command(str(folder or user.project))
        with suppress(OSError):  # the test may have made the home read-only
            here.register()
    return Ledger(str(user.state / "cairn.sqlite"), here.id, 5)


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
