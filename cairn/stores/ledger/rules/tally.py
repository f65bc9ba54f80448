"""What has come of each guard: the calls that it stopped, and the user's allowances.

It is a journal of its own, so that a stop needs no lock, and wakes no other session as a write to the ledger would.
"""

from __future__ import annotations

import os
import time

from cairn.base import paths
from cairn.base.plumbing import journal
from cairn.base.plumbing.jsondata import text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

ANY_SESSION = "*"


class Tally:
    """One rule's."""

    def __init__(self) -> None:
        self.stops: list[Json] = []  # each with its `time` and, unless that was forgotten or not kept, its `call`
        self.allowed_for: set[str] = set()  # sessions whose next call may pass
        self.used_messages: set[str] = set()  # each has allowed its one call
        self.passes: set[str] = set()  # the ids of the calls that got an allowance

    def allowance_of(self, session: str) -> str:
        return next((whom for whom in (session, ANY_SESSION) if whom in self.allowed_for), "")

    def take(self, line: Json) -> None:
        event, session, message = (text_at(line, key) for key in ("event", "session", "message"))
        if event == "stop":
            self.stops.append(line)
        elif event == "allow" and message not in self.used_messages:
            self.allowed_for.add(session)
            self.used_messages.update(filter(None, [message]))
        elif event == "pass" and (whom := self.allowance_of(session)):
            self.allowed_for.remove(whom)
            self.passes.add(text_at(line, "id"))
        elif event == "withdraw":
            self.allowed_for.clear()


class Tallies:
    """One project's. It reads the journal anew for each question."""

    def __init__(self, project: str) -> None:
        self.path = paths.TALLIES(project=project)

    def of(self, rule: str) -> Tally:
        return self.all().get(rule) or Tally()

    def all(self) -> dict[str, Tally]:
        found: dict[str, Tally] = {}
        for line in journal.read(self.path):
            tally = found.setdefault(text_at(line, "rule"), Tally())
            tally.take(line)
            if successor := text_at(line, "successor"):
                found[successor] = tally
        return found

    def note_stop(self, rules: list[str], session: str, call: str) -> None:
        self._append("stop", rules, session=session, call=call)

    def allow(self, rule: str, session: str, message: str = "") -> None:
        self._append("allow", [rule], session=session, message=message)

    def withdraw_allowances(self, rule: str) -> None:
        if self.of(rule).allowed_for:
            self._append("withdraw", [rule])

    def pass_on(self, rule: str, successor: str) -> None:
        """An edited rule has a new id, and the old one's tally."""
        self._append("edit", [rule], successor=successor)

    def use_allowances(self, rules: list[str], session: str) -> list[str]:
        """Returns the rules that had none left. Of calls that race for one, the first in the journal gets it."""
        call = os.urandom(8).hex()
        self._append("pass", rules, session=session, id=call)
        return [rule for rule in rules if call not in self.of(rule).passes]

    def forget(self, session: str) -> None:
        """Erases the text of the session's calls. Their count stays, and so a used allowance stays used."""
        lines = journal.read(self.path)
        journal.rewrite(self.path, [{**line, "call": ""} if line.get("session") == session else line for line in lines])

    def _append(self, event: str, rules: list[str], **details: str) -> None:
        journal.append(self.path, [{"event": event, "rule": rule, "time": time.time(), **details} for rule in rules])
