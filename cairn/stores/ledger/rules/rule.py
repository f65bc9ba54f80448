"""A rule: how the user wants work done. The ledger keeps it as an entry of the kind `constraint`."""

from __future__ import annotations

from cairn.base.plumbing import clock
from cairn.stores.ledger.entry import Entry, Scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.stores.database import Row

KIND = "constraint"
REMINDED = "reminded:"  # and a rule's id, among what an agent's context has heard


class Authority:
    """On whose word a rule stands."""

    COMMAND = "command"  # the user ran `cairn rule add`
    QUOTE = "quote"  # an agent quoted the user
    UNCONFIRMED = "unconfirmed"  # an agent's quote was not found
    REPOSITORY = "repository"  # the user accepted a shared note
    BRIEF = "brief"


class Mode:
    """What becomes of a call that matches a guard."""

    STOP = "stop"
    REMIND = "remind"  # it is held once in each context
    ASK = "ask"  # the host asks the user
    ALL = (STOP, REMIND, ASK)


class Rule(Entry):
    """Its guard is the `commands`, `paths` and `tools` that it is about."""

    def __init__(self, row: Row) -> None:
        super().__init__(row)
        data = self.data
        self.commands: list[str] = data.get("commands", [])
        self.paths: list[str] = data.get("paths", [])
        self.tools: list[str] = data.get("tools", [])
        self.mode: str = data["mode"] if data.get("mode") in Mode.ALL else Mode.STOP
        self.requires: list[str] = data.get("requires", [])  # once these commands have passed, no call matches
        self.overrides: str = data.get("overrides", "")  # the id of a personal rule that gives way to it
        self.ids: list[str] = [*data.get("formerly", "").split(), self.id]  # each edit gives it a new one
        self.source: str = data.get("by", Authority.BRIEF)
        self.quote: str = data.get("words", "")
        self.said: str = data.get("said", "")  # when, in ISO 8601
        self.said_at: list[str] = data.get("said_at", "").split()  # where each transcript then stood
        self.stated_by: set[str] = set()  # the sessions; known only of one from `guards.in_force`
        self.note: str = data.get("memory", "")  # the id of the note that shares it with a team

    @property
    def guard(self) -> list[str]:
        return [*self.commands, *self.paths, *self.tools]

    @property
    def is_for_task(self) -> bool:
        return self.scope == Scope.TASK

    @property
    def is_personal(self) -> bool:
        return self.scope == Scope.PERSONAL

    @property
    def is_protected(self) -> bool:
        """Whether an agent needs the user's words to change or end it."""
        return bool(self.guard) or self.is_personal

    @property
    def waits_for_its_act(self) -> bool:
        """Whether the agent hears of it only when a call matches."""
        return bool(self.guard) and self.mode == Mode.REMIND

    @property
    def said_time(self) -> float:
        return clock.parse_iso_or(self.said, self.ts)


def entry_of(row: Row) -> Entry:
    """From the values of `Entry.COLUMNS`."""
    return Rule(row) if row[2] == KIND else Entry(row)


def has_guard(entry: Entry) -> bool:
    return isinstance(entry, Rule) and bool(entry.guard)


def without_overridden(rules: list[Rule]) -> list[Rule]:
    overridden = {rule.overrides for rule in rules if not rule.is_personal}
    return [rule for rule in rules if not rule.is_personal or overridden.isdisjoint(rule.ids)]
