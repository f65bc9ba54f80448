"""Turns a brief into ledger rows: what is new, what is restated, what it replaces and what it ends."""

from __future__ import annotations

from collections import Counter

from cairn.brief import KINDS, Brief, text_key
from cairn.errors import CairnError
from cairn.i18n import tr
from cairn.ledger import fold, holders
from cairn.ledger.entry import Entry, Origin
from cairn.ledger.store import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

# Decisions and constraints stand until something ends them. These last only as long as their brief.
_TIMELY = ("next_step", "open_question")
_TIMELESS = ("verbatim", "evidence", "discarded")
PASSING = _TIMELY + _TIMELESS
_CHOICES = {"status": ("accepted", "proposed"), "scope": ("task", "project")}


class Recorded:
    def __init__(self, brief_id: str) -> None:
        self.brief_id = brief_id
        self.stated: dict[str, str] = {}  # the kind of each entry that the brief holds, by id
        self.closed: list[str] = []
        self.warnings: list[str] = []

    @property
    def counts(self) -> Counter[str]:
        return Counter(self.stated.values())


def record(ledger: Ledger, brief: Brief, origin: Origin, details: Json, *, strict: bool) -> Recorded:
    """Stores all of it or nothing. With `strict`, replacing an entry that does not exist is an error."""
    with ledger.database:
        return _Recording(ledger, origin, strict).run(brief, details)


def record_outdated(ledger: Ledger, brief: Brief, origin: Origin, details: Json, successor: Entry) -> None:
    """For a brief that arrives after its successor: only what it says of decisions and constraints takes effect."""
    with ledger.database:
        _Recording(ledger, origin, strict=False).run_outdated(brief, details, successor)


def mark(ledger: Ledger, kind: str, entry: Entry, origin: Origin, **data: object) -> None:
    with ledger.database:
        fold.append(ledger, fold.Row(kind, origin, target=entry.id, data=data))


def inherit(ledger: Ledger, predecessor: str, origin: Origin) -> None:
    """Binds a cleared or forked session to the task constraints that its predecessor stated."""
    taken = {entry.id for entry in ledger.held(holders.heir(origin.session), "constraint")}
    stated = ledger.held(holders.chain(predecessor), "constraint")
    if passed_on := [entry for entry in stated if entry.is_task_constraint and entry.id not in taken]:
        with ledger.database:
            for entry in passed_on:
                mark(ledger, "inherit", entry, origin)


class _Recording:
    def __init__(self, ledger: Ledger, origin: Origin, strict: bool) -> None:
        self._ledger, self._origin, self._strict = ledger, origin, strict
        self._chain = holders.chain(origin.session)
        self._result = Recorded("")

    def run(self, brief: Brief, details: Json) -> Recorded:
        # A summary knows better what comes next, but says nothing against the last brief's exact values.
        outgoing_kinds = PASSING if brief.form == "brief" else _TIMELY
        outgoing = [entry for kind in outgoing_kinds for entry in self._ledger.held(self._chain, kind)]
        self._store_brief(brief, {"form": brief.form, **({"notes": brief.notes} if brief.notes else {}), **details})
        for bucket, items in brief.buckets.items():
            for number, item in enumerate(items, 1):
                self._store_item(bucket, number, item)
        for entry in outgoing:
            if entry.id not in self._result.stated:
                self._let_go(entry, "supersede", self._result.brief_id)
        return self._result

    def run_outdated(self, brief: Brief, details: Json, successor: Entry) -> None:
        self._result.brief_id = self._append("brief", text=brief.text, data={"form": brief.form, **details})
        self._append("supersede", target=self._result.brief_id, data={"superseded_by": successor.id})
        for bucket in ("decisions", "constraints", "discarded"):
            for number, item in enumerate(brief.buckets[bucket], 1):
                self._store_item(bucket, number, item)

    def _store_brief(self, brief: Brief, data: Json) -> None:
        previous = self._ledger.held(self._chain, "brief")
        same = next((old for old in previous if (old.text, old.branch) == (brief.text, self._origin.branch)), None)
        if same:
            self._result.brief_id = same.id
            self._append("restate", target=same.id, data=data)
        else:
            self._result.brief_id = self._append("brief", text=brief.text, data=data)
        for old in previous:
            if old is not same:
                self._append("supersede", target=old.id, data={"superseded_by": self._result.brief_id})

    def _store_item(self, bucket: str, number: int, item: Json) -> None:
        kind, text = KINDS[bucket], item[text_key(bucket)]
        data = {name: value for name, value in item.items() if name not in (text_key(bucket), "id") and value}
        data = {name: value for name, value in data.items() if value in _CHOICES.get(name, (value,))}
        replaced = [old for name in data.pop("supersedes", ()) if (old := self._replaced(name, bucket, number))]
        named = self._ledger.get(item["id"]) if item.get("id") else None
        if named and kind == "discarded" and named.kind != "discarded":
            self._let_go(named, "end", self._result.brief_id)
            text = named.text if text == named.id else text
        elif named and named.kind == kind and not replaced:
            if named.is_current:  # a stale restatement revives nothing
                self._restate(named, data)
            return
        elif item.get("id") and not named and text != item["id"]:
            text = f"[{item['id']}] {text}"  # no id of ours, so perhaps a commit's
        if not text.strip():
            return
        entry_id = self._state(kind, text, data, [old.id for old in replaced])
        for old in replaced:
            if old.id != entry_id:
                self._let_go(old, "end" if kind == "discarded" else "supersede", entry_id)

    def _state(self, kind: str, text: str, data: Json, replaces: list[str]) -> str:
        wording = fold.comparable(kind, text, data)
        for known in self._ledger.with_fingerprint(kind, fold.fingerprint(kind, text, data)):
            amended = known.id in replaces and any(
                known.data.get(name) != data[name] for name in data.keys() - {"status"}
            )
            if fold.comparable(kind, known.text, known.data) == wording and not amended:
                self._restate(known, data)
                return known.id
        defaults = {"scope": "task"} if kind == "constraint" else {}
        entry_id = self._append(
            kind, text=text, data={**defaults, **data, **({"supersedes": replaces} if replaces else {})}
        )
        self._result.stated[entry_id] = kind
        return entry_id

    def _restate(self, entry: Entry, data: Json) -> None:
        """The first wording stays, because rephrasing drifts. Only what was missing, or a promotion, is taken."""
        news = {
            k: v
            for k, v in data.items()
            if v in ("accepted", "project", "verified") or (k not in entry.data and k not in ("status", "check"))
        }
        if news or entry.id not in self._result.stated:
            self._append("restate", target=entry.id, data=news)
        self._result.stated[entry.id] = entry.kind

    def _replaced(self, name: str, bucket: str, number: int) -> Entry | None:
        old = self._ledger.get(name)
        if old:
            return old if old.kind != "brief" else None  # a chain's briefs supersede each other unasked
        problem = tr("{bucket}, item {n}: there is no entry {id} to replace.", bucket=bucket, n=number, id=name)
        if self._strict:
            raise CairnError(problem + " " + tr("`cairn log`, or the decision_log tool, lists the ids."))
        self._result.warnings.append(problem)
        return None

    def _let_go(self, entry: Entry, how: str, successor: str) -> None:
        """Closes an entry, unless a parallel session has stated the same thing for itself."""
        holding = self._ledger.holders_of(entry)
        if not holding or entry.kind == "brief":
            return
        self._result.stated.pop(entry.id, None)
        self._result.closed.append(entry.id)
        is_local = holders.PROJECT not in holding and holders.heir(self._origin.session) not in holding
        if is_local and self._chain in holding and sum(name.startswith(holders.chain("")) for name in holding) > 1:
            self._append("release", target=entry.id)
        else:
            self._append(how, target=entry.id, data={"superseded_by" if how == "supersede" else "ended_by": successor})

    def _append(self, kind: str, *, text: str = "", data: Json | None = None, target: str = "") -> str:
        row = fold.Row(kind, self._origin, text=text, data=data, target=target, brief=self._result.brief_id)
        return fold.append(self._ledger, row)
