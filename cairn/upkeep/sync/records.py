"""What travels, and what holds of it. The result depends only on the set of records: on no order, and on no clock."""

from __future__ import annotations

import copy
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from cairn.base.plumbing.jsondata import number_at, strings_in, text_at
from cairn.stores.ledger import exchange
from cairn.stores.ledger.backup import replay
from cairn.stores.ledger.erasure.redaction import ERASED, without_session

if TYPE_CHECKING:
    from cairn.stores.ledger.backup.copy import Record

ROW = "row"  # of the ledger, as an export has it
LINE = "line"  # of the journal of tasks
WORK = "work"  # where a task stands, as `core/tasks/carried.py` has it
FORGET = "forget"  # the `sessions` and the `rows` that the user erased, and perhaps one of these two flags
IN_ANY_PROJECT = "in_any_project"  # also under the project's former names, where others may have made it their own
NOT_THEIR_EDITS = "not_their_edits"  # what another home has made of those rows is a rule of its own
_LIFTS = ("end", "archive")


@dataclass
class Envelope:
    id: str
    kind: str
    body: dict[str, Any]
    order: int = 0  # higher than that of everything which its home had merged by then
    version: int = 0  # raised when its body changes, as at a redaction
    after: list[str] = field(default_factory=list)  # the ids of the forgettings that it came after, and so survives
    seen: list[str] = field(default_factory=list)  # for a lift, the statements of its rule that it knew of

    @cached_property
    def checksum(self) -> int:
        return zlib.crc32(json.dumps(self.body, sort_keys=True).encode())

    @property
    def sessions(self) -> list[str]:
        """Those whose words it holds."""
        return strings_in(self.body.get({ROW: "session", WORK: "sessions"}.get(self.kind, "")))

    @property
    def is_statement(self) -> bool:
        """Whether somebody stated a standing rule again on purpose, as a brief does not."""
        return self.kind == ROW and self.body["kind"] == "restate" and "by" in self.body["data"]

    @property
    def is_edit(self) -> bool:
        return self.kind == ROW and self.body["kind"] == "supersede" and "edited" in self.body["data"]

    @property
    def is_lift(self) -> bool:
        return self.kind == ROW and self.body["kind"] in _LIFTS

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value and name != "checksum"}


def read(found: dict[str, Any]) -> Envelope | None:
    """None for what is not as this Cairn writes it."""
    kind, body = text_at(found, "kind"), found.get("body")
    if not (isinstance(body, dict) and text_at(found, "id")) or kind not in (ROW, LINE, WORK, FORGET):
        return None
    if kind == ROW and not (exchange.is_sound(body) and body["id"] == found["id"]):
        return None
    order, version = (int(number_at(found, name) or 0) for name in ("order", "version"))
    return Envelope(
        found["id"], kind, body, order, version, strings_in(found.get("after")), strings_in(found.get("seen"))
    )


class Forgettings:
    def __init__(self, records: Sequence[Envelope]) -> None:
        self._by_name: dict[str, set[str]] = {}
        for record in (each for each in records if each.kind == FORGET):
            for name in strings_in(record.body):
                self._by_name.setdefault(name, set()).add(record.id)
        if self._by_name:
            self._follow_edits(records)

    def _follow_edits(self, records: Sequence[Envelope]) -> None:
        """An edit that crossed a forgetting gave the forgotten text a new id."""
        narrow = {record.id for record in records if record.kind == FORGET and record.body.get(NOT_THEIR_EDITS)}
        survived = {(record.id, forgetting) for record in records for forgetting in record.after}
        for mark in sorted((each for each in records if each.is_edit), key=lambda each: each.order):
            old, new = mark.body["target"], text_at(mark.body, "data", "superseded_by")
            if crossed := {each for each in self._by_name.get(old, ()) if (old, each) not in survived} - narrow:
                self._by_name.setdefault(new, set()).update(crossed)

    def about(self, record: Envelope) -> list[str]:
        return sorted({each for name in (record.id, *record.sessions) for each in self._by_name.get(name, ())})

    def erase(self, record: Envelope) -> bool:
        return bool(self._by_name) and not set(self.about(record)) <= set(record.after)


def merged(records: list[Envelope]) -> list[Envelope]:
    """The best version of each, in the order on which all homes agree, without what is forgotten."""
    forgettings = Forgettings(records)
    best: dict[str, Envelope] = {}

    def rank(record: Envelope) -> tuple[bool, int, int, int, list[str]]:
        return forgettings.erase(record), -record.version, record.order, record.checksum, record.seen

    for record in records:
        best[record.id] = min(best[record.id], record, key=rank) if record.id in best else record
    ordered = sorted(best.values(), key=lambda record: (record.order, record.id))
    erased = {record.id for record in ordered if forgettings.erase(record)}
    if not erased:
        return ordered
    rows = {
        record.id: replay.row_of(cast("Record", copy.deepcopy(record.body))) for record in ordered if record.kind == ROW
    }
    for name in erased & rows.keys():
        rows[name].origin.session = ERASED
    left = [record for record in ordered if record.kind != ROW and record.id not in erased]
    for row in without_session(ERASED, list(rows.values())):  # what is left of one may be another session's now
        record, body = best[row.id], exchange.fields_of(row)
        if body != record.body:
            record = replace(record, body=body, version=record.version + 1)
            record.after = forgettings.about(record)
        left.append(record)
    return sorted(left, key=lambda record: (record.order, record.id))


def rows_in_force(records: list[Envelope]) -> list[Envelope]:
    """Where a lift and a new statement of its rule have crossed, the rule stands."""
    stated: dict[str, set[str]] = {}
    for record in (each for each in records if each.is_statement):
        stated.setdefault(record.body["target"], set()).add(record.id)
    rows = (record for record in records if record.kind == ROW)
    return [each for each in rows if not (each.is_lift and stated.get(each.body["target"], set()) - set(each.seen))]
