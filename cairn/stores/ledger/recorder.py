"""Turns a brief into ledger rows: what is new, what is restated, what it replaces and what it ends."""

from __future__ import annotations

from collections import Counter

from cairn.base.brief import KINDS, Brief, text_key, text_of
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.stores.ledger import fold, holders
from cairn.stores.ledger.entry import Entry, Origin, Scope
from cairn.stores.ledger.outdating import Outdating
from cairn.stores.ledger.rules.rule import Rule, has_guard
from cairn.stores.ledger.store import OF_ONE_BRIEF, Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.brief import Item
    from cairn.base.plumbing.jsondata import Json

# Decisions and constraints stand until something ends them. The other kinds pass, each in its own time.
_PLANS = ("next_step", "open_question")  # with the next brief or plain summary
_EVIDENCE = ("evidence",)  # with the next brief
_OF_THE_TASK = ("verbatim", "discarded")  # with their task, unless a later brief outdates them
PASSING = _PLANS + _EVIDENCE + _OF_THE_TASK
_PROMOTIONS = ("accepted", "project", "verified")
_CHOICES = {"status": ("accepted", "proposed"), "scope": Scope.OF_A_BRIEF}


class Recorded:
    def __init__(self, brief_id: str) -> None:
        self.brief_id = brief_id
        self.stated: dict[str, str] = {}  # the kind of each entry that the brief holds, by id
        self.added: list[str] = []  # the ids of those that are new
        self.closed: list[str] = []
        self.miscopied: list[str] = []  # of those with a value that differs from what the session saw
        self.for_project: list[str] = []  # the ids of the rules that it has made the whole project's
        self.guarding: list[str] = []  # of the guarded rules that it tried to end
        self.corrected: list[str] = []  # of the edited or archived entries whose old text it tried to bring back
        self.warnings: list[str] = []

    @property
    def counts(self) -> Counter[str]:
        return Counter(self.stated.values())


def record(ledger: Ledger, brief: Brief, origin: Origin, details: Json, *, strict: bool) -> Recorded:
    """Stores all of it or nothing. With `strict`, replacing an entry that does not exist is an error."""
    with ledger.database:
        return _Recording(ledger, origin, strict).run(brief, details)


def record_outdated(ledger: Ledger, brief: Brief, origin: Origin, details: Json, successor: Entry) -> Recorded:
    """For a brief that arrives after its successor: it only adds the decisions and rules that were never stored."""
    with ledger.database:
        return _Recording(ledger, origin, strict=False).run_outdated(brief, details, successor)


def record_decision(ledger: Ledger, item: Item, origin: Origin) -> Recorded:
    """One that belongs to no brief."""
    with ledger.database:
        return _Recording(ledger, origin, strict=True).run_for_one("decisions", item)


def mark(ledger: Ledger, kind: str, entry: Entry, origin: Origin, **data: object) -> None:
    with ledger.database:
        tables = fold.Tables(ledger.database, ledger.keeping(entry).project)
        tables.append(fold.Row(kind, origin_for(entry.scope, origin), target=entry.id, data=data))


def origin_for(scope: str, origin: Origin) -> Origin:
    """A personal rule outlasts a project that is forgotten, so it must not name that project's folder or branch."""
    return Origin("", "", origin.session, origin.host, origin.ts) if scope == Scope.PERSONAL else origin


def end(ledger: Ledger, entry: Entry, origin: Origin) -> None:
    """Only for this session's task, if another has stated the same thing for itself."""
    with ledger.database:
        if not _release(ledger, entry, origin, _sessions_of_task(ledger, origin.session)):
            mark(ledger, "end", entry, origin)


class _Recording:
    def __init__(self, ledger: Ledger, origin: Origin, strict: bool) -> None:
        self._ledger = ledger
        self._tables = fold.Tables(ledger.database, ledger.project)
        self._origin = origin
        self._strict = strict
        self._resumed = ledger.resumed_by(origin.session)
        self._authors = {origin.session, (self._resumed or origin).session}  # of the briefs that this one replaces
        self._is_outdated = False
        self._result = Recorded("")

    def run(self, brief: Brief, details: Json) -> Recorded:
        outgoing = self._outdated_by(brief)
        data = {"form": brief.form}
        if brief.title:
            data["title"] = brief.title
        if brief.prose:
            data["notes"] = brief.prose
        self._store_brief(brief, {**data, **details})
        for bucket in brief.buckets:
            self._store_bucket(brief, bucket)
        for entry in outgoing:
            if entry.id not in self._result.stated:
                self._let_go(entry, "supersede", self._result.brief_id)
        return self._result

    def run_for_one(self, bucket: str, item: Item) -> Recorded:
        self._store_item(bucket, item, self._replaced_by(item, bucket, 1))
        return self._result

    def _outdated_by(self, brief: Brief) -> list[Entry]:
        """The entries that go, unless the brief states them again."""
        if brief.form != "brief":
            return self._held(_PLANS)
        outdating = Outdating(brief)
        return self._held(_PLANS + _EVIDENCE) + [entry for entry in self._held(_OF_THE_TASK) if outdating.ends(entry)]

    def _held(self, kinds: tuple[str, ...]) -> list[Entry]:
        found = [entry for kind in kinds for each in self._authors for entry in self._ledger.of_task(each, kind)]
        return sorted({entry.id: entry for entry in found}.values(), key=lambda entry: entry.seq)

    def run_outdated(self, brief: Brief, details: Json, successor: Entry) -> Recorded:
        self._is_outdated = True
        self._result.brief_id = self._append("brief", text=brief.text, data={"form": brief.form, **details})
        self._append("supersede", target=self._result.brief_id, data={"superseded_by": successor.id})
        for bucket in ("decisions", "constraints", "discarded"):
            self._store_bucket(brief, bucket)
        return self._result

    def _store_brief(self, brief: Brief, data: Json) -> None:
        previous = self._ledger.held(holders.of_session(self._origin.session), "brief")
        previous += filter(None, [self._resumed])
        same = next((old for old in previous if (old.text, old.branch) == (brief.text, self._origin.branch)), None)
        if same:
            self._result.brief_id = same.id
            self._append("restate", target=same.id, data=data)
        else:
            self._result.brief_id = self._append("brief", text=brief.text, data=data)
        for old in previous:
            if old is not same:
                self._append("supersede", target=old.id, data={"superseded_by": self._result.brief_id})

    def _store_bucket(self, brief: Brief, bucket: str) -> None:
        for number, item in enumerate(brief.items_in(bucket), 1):
            replaced = [old for old in self._replaced_by(item, bucket, number) if not self._stands_guard(old)]
            discarded = self._ledger.get(item["id"]) if bucket == "discarded" and "id" in item else None
            if not (discarded and self._stands_guard(discarded)):
                self._store_item(bucket, item, replaced)

    def _store_item(self, bucket: str, item: Item, replaced: list[Entry]) -> None:
        """An item that has an entry's id ends that entry if it is under Discarded, and otherwise restates it."""
        kind = KINDS[bucket]
        text = text_of(bucket, item)
        data = _data_of(bucket, item)
        given_id = item.get("id")
        named = self._ledger.get(given_id) if given_id else None
        if self._is_personal(named, kind, text):
            return
        if named is None:
            is_known = self._ledger.with_fingerprint(kind, fold.fingerprint(kind, text, data))
            text = text if is_known else _with_foreign_id(text, given_id)
        elif kind == "discarded" and named.kind != "discarded":
            self._let_go(named, "end", self._result.brief_id)
            if text == named.id:
                text = named.text
        elif named.kind == kind and not replaced:
            if named.is_current:  # restating a closed entry does not revive it
                self._restate(named, data)
            return
        if kind == "discarded" and named and named.kind == "constraint":
            data["lifts"] = named.id
        if kind == "decision" and any(old.scope == Scope.PROJECT for old in replaced):
            data.setdefault("scope", Scope.PROJECT)
        if text.strip() and (replaced or not self._repeats_what_was_corrected(kind, text, data)):
            self._state_in_place_of(replaced, kind, text, data)

    def _is_personal(self, named: Entry | None, kind: str, text: str) -> bool:
        """Whether an item only repeats a personal rule, which no brief changes."""
        if named:
            return self._ledger.keeping(named) is not self._ledger
        return kind == "constraint" and bool(
            self._ledger.personal.with_fingerprint(kind, fold.fingerprint(kind, text, {}))
        )

    def _repeats_what_was_corrected(self, kind: str, text: str, data: Json) -> bool:
        """A session copies its earlier briefs, and that must not undo an edit, an archiving or a newer brief."""
        fingerprint = fold.fingerprint(kind, text, data)
        if kind in _PLANS or self._origin.session.startswith(holders.SHELL):
            return False
        closed = [entry for entry in self._ledger.closed_with_fingerprint(kind, fingerprint) if entry.text == text]
        if not closed or self._ledger.with_fingerprint(kind, fingerprint):
            return False
        own = [entry for entry in closed if entry.session == self._origin.session]
        corrected = [entry.id for entry in own if self._was_corrected(entry)]
        self._result.corrected += corrected[-1:]
        return bool(corrected) or self._is_outdated

    def _was_corrected(self, entry: Entry) -> bool:
        """By the user, or for a decision that a brief repeats, also by another session."""
        is_repeated = entry.kind == "decision" and self._result.brief_id and entry.successor
        closer = self._ledger.get(entry.successor) if is_repeated else None
        return entry.status == "archived" or "edited" in entry.data or bool(closer and closer.session != entry.session)

    def _state_in_place_of(self, replaced: list[Entry], kind: str, text: str, data: Json) -> None:
        entry_id = self._state(kind, text, data, [old.id for old in replaced])
        how = "end" if kind == "discarded" else "supersede"
        for old in replaced:
            if old.id != entry_id:
                self._let_go(old, how, entry_id)

    def _state(self, kind: str, text: str, data: Json, replaces: list[str]) -> str:
        """Restates the current entry that says the same, or else adds one. Returns its id."""
        wording = fold.comparable(kind, text, data)
        for known in self._ledger.with_fingerprint(kind, fold.fingerprint(kind, text, data)):
            is_amended = known.id in replaces and _differs(known, data)
            if fold.comparable(kind, known.text, known.data) == wording and not is_amended:
                self._restate(known, data)
                return known.id
        if kind == "constraint":
            data = {"scope": Scope.TASK, **data}
        if replaces:
            data = {**data, "supersedes": replaces}
        entry_id = self._append(kind, text=text, data=data)
        self._result.stated[entry_id] = kind
        self._result.added.append(entry_id)
        if "originals" in data:
            self._result.miscopied.append(entry_id)
        if kind == "constraint" and data["scope"] == Scope.PROJECT:
            self._result.for_project.append(entry_id)
        return entry_id

    def _restate(self, entry: Entry, data: Json) -> None:
        """The first wording stays, because rephrasing drifts. Only what was missing, or a promotion, is taken."""
        news = {}
        for name, value in data.items():
            was_missing = name not in entry.data and name not in ("status", "check")
            if was_missing or value in _PROMOTIONS:
                news[name] = value
        if has_guard(entry):
            news.pop("scope", None)  # its guard must not spread to other sessions on a brief's word
        if isinstance(entry, Rule) and entry.is_for_task and news.get("scope") == Scope.PROJECT:
            self._result.for_project.append(entry.id)
        if news or entry.id not in self._result.stated:
            self._append("restate", target=entry.id, data=news)
        self._result.stated[entry.id] = entry.kind
        if "originals" in data:
            self._result.miscopied.append(entry.id)

    def _replaced_by(self, item: Item, bucket: str, number: int) -> list[Entry]:
        replaced = []
        for entry_id in item.get("supersedes") or ():
            old = self._ledger.get(entry_id)
            if old is None:
                self._report_unknown(entry_id, bucket, number)
            elif old.kind != "brief":  # a session's briefs supersede each other anyway
                replaced.append(old)
        return replaced

    def _report_unknown(self, entry_id: str, bucket: str, number: int) -> None:
        problem = tr("{bucket}, item {n}: there is no entry {id} to replace.", bucket=bucket, n=number, id=entry_id)
        if self._strict:
            raise CairnError(problem + " " + tr("`cairn log`, or the decision_log tool, lists the ids."))
        self._result.warnings.append(problem)

    def _let_go(self, entry: Entry, how: str, successor: str) -> None:
        """Closes an entry, unless a parallel session has stated the same thing for itself."""
        if not self._ledger.holders_of(entry) or entry.kind == "brief":
            return
        self._result.stated.pop(entry.id, None)
        self._result.closed.append(entry.id)
        own = self._authors if entry.kind in OF_ONE_BRIEF else _sessions_of_task(self._ledger, self._origin.session)
        if not _release(self._ledger, entry, self._origin, own):
            self._append(how, target=entry.id, data={"superseded_by" if how == "supersede" else "ended_by": successor})

    def _stands_guard(self, entry: Entry) -> bool:
        """No brief ends a guarded or a personal rule, because nothing shows that the user wanted that."""
        if isinstance(entry, Rule) and entry.is_protected and entry.is_current:
            self._result.guarding.append(entry.id)
            return True
        return False

    def _append(self, kind: str, *, text: str = "", data: Json | None = None, target: str = "") -> str:
        row = fold.Row(kind, self._origin, text=text, data=data, target=target, brief=self._result.brief_id)
        return self._tables.append(row)


def _sessions_of_task(ledger: Ledger, session: str) -> set[str]:
    return {member.session for member in ledger.tasks.members(session)}


def _release(ledger: Ledger, entry: Entry, origin: Origin, own: set[str]) -> bool:
    """Takes the entry from these sessions, if others have stated it too and so keep it."""
    holding = ledger.holders_of(entry)
    stating = holders.sessions_in(holding)
    if holders.PROJECT in holding or not stating & own or not stating - own:
        return False
    for session in sorted(stating & own):
        mark(ledger, "release", entry, Origin(origin.worktree, origin.branch, session, origin.host, origin.ts))
    return True


def _data_of(bucket: str, item: Item) -> Json:
    """The fields that are stored beside the item's text. An empty one, or an unknown choice, is left out."""
    data = {}
    for name, value in item.items():
        is_unknown_choice = name in _CHOICES and value not in _CHOICES[name]
        if value and name not in (text_key(bucket), "id", "supersedes") and not is_unknown_choice:
            data[name] = value
    return data


def _with_foreign_id(text: str, given_id: str | None) -> str:
    """An id that the ledger does not know may be a commit's, so it stays in the text."""
    if given_id and text != given_id:
        return f"[{given_id}] {text}"
    return text


def _differs(entry: Entry, data: Json) -> bool:
    return any(entry.data.get(name) != data[name] for name in data.keys() - {"status"})
