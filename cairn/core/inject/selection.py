"""Picks ledger entries for an injection, section by section, each entry once."""

from __future__ import annotations

from cairn.base import parts
from cairn.base.errors import attempt
from cairn.base.i18n import tr
from cairn.base.plumbing.text import digest, fenced, size
from cairn.core import host_memory
from cairn.core.inject import bullets
from cairn.core.inject.budget import Item, Section
from cairn.core.session.workspace import Workspace
from cairn.stores.ledger.entry import Entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from cairn.stores.ledger.rules.rule import Rule


_OF_A_BRIEF = {
    "next_step": parts.NEXT_STEPS,
    "open_question": parts.QUESTIONS,
    "verbatim": parts.VALUES,
    "discarded": parts.DEAD_ENDS,
    "evidence": parts.EVIDENCE,
}
CARRIED = ("verbatim", "discarded")  # the kinds that outlast their brief
FETCH = 300  # of one task and kind: more than can ever fit
_MOST_DOUBTED = 100
_ALL = 10**9


class Selection:
    """`in_context` says which entries the agent still has. Only those stated after row `after` are looked at.

    `brief` is the one that the injection introduces, with its age. `in_full` is for somebody who asked: no part is
    held to its share.
    """

    def __init__(
        self,
        workspace: Workspace,
        in_context: Callable[[Entry], bool] | None = None,
        after: int = 0,
        brief: Entry | None = None,
        *,
        in_full: bool = False,
    ) -> None:
        self._workspace = workspace
        self._ledger = workspace.ledger
        self._in_context = in_context
        self._after = after
        self._brief = brief
        self._in_full = in_full
        self._most = _ALL if in_full else FETCH
        self.kinds: dict[str, str] = {}  # of the entries that were looked at, by id
        self.not_shown: list[str] = []

    def constraints(self, session: str) -> Section:
        """All that bind a session, its task's first."""
        return self._rules(parts.RULES, self._binding(session))

    def task_and_wider_rules(self) -> list[Section]:
        """All that bind the caller, a section for each scope."""
        binding = self._binding(self._workspace.session)
        personal = self._rules(parts.PERSONAL_RULES, [rule for rule in binding if rule.is_personal])
        wider = self._rules(parts.PROJECT_RULES, [rule for rule in binding if not rule.is_for_task])
        return [self._rules(parts.RULES, binding), wider, personal]

    def rules_of_another_task(self, session: str) -> Section:
        """Without their guards, which do not bind the caller."""
        rules = self._news(self._ledger.of_task(session, "constraint", FETCH, inherited=False))
        items = [
            Item(rule.id, bullets.bullet(rule, bullets.age(rule, self._brief), with_guard=False)) for rule in rules
        ]
        return Section(parts.TASK_RULES, items)

    def _binding(self, session: str) -> list[Rule]:
        """Without those that come at their act."""
        rules = self._ledger.rules_binding(session, is_home=self._workspace.project.is_home, after=self._after)
        return [rule for rule in rules if not rule.waits_for_its_act]

    def _rules(self, part: parts.Part, rules: Iterable[Entry]) -> Section:
        news = self._news(list(rules))
        return self._section(part, news[: self._most], len(news[self._most :]))

    def decisions(self, session: str, latest: str = "") -> Section:
        """Of a session's task. Each comes with the user's later words that go back on it.

        `latest` is the task's last session. A `/clear` between the two would hide what it decided with no brief.
        """
        entries, unread = self._of_task(session, "decision")
        if latest and self._ledger.tasks.member(latest).clears != self._ledger.tasks.member(session).clears:
            later, more = self._of_task(latest, "decision")
            entries, unread = later + entries, unread + more
        section = self._section(parts.DECISIONS, entries, unread)
        if entries and self._workspace.has_history:
            from cairn.core.recall import second_thoughts

            doubts = second_thoughts.on(self._workspace, entries[:_MOST_DOUBTED])
            section.items = [
                Item(each.key, bullets.with_doubt(each.forms[0], doubts.get(each.key, ""))) for each in section.items
            ]
        return section

    def _share_of(self, part: parts.Part) -> int:
        return _ALL if self._in_full else part.share

    def items(
        self, session: str, kinds: tuple[str, ...] = tuple(_OF_A_BRIEF), *, is_overtaken: bool = False
    ) -> list[Section]:
        """The rest of what a session's task holds. Its brief `is_overtaken` if work has gone on since."""
        sections = []
        for kind in kinds:
            entries, unread = self._of_task(session, kind)
            part = parts.OVERTAKEN_STEPS if is_overtaken and kind == "next_step" else _OF_A_BRIEF[kind]
            section = self._section(part, entries, unread)
            if kind in CARRIED:
                self._limit_carried(section, entries)
            sections.append(section)
        return sections

    def _limit_carried(self, section: Section, entries: list[Entry]) -> None:
        """What the brief itself does not state, the task has carried along. That gets only its share."""
        stated = {entry.id for entry in entries if self._brief and entry.stated == self._brief.stated}
        carried = [item for item in section.items if item.key not in stated]
        fitting = _within(carried, self._share_of(section.part))
        section.items = [item for item in section.items if item.key in stated] + fitting
        section.unread += len(carried) - len(fitting)

    def prose(self, brief: Entry) -> Section:
        """A plain summary, or what a brief says outside its buckets. This alone may be cut."""
        text, hint = brief.prose, self._workspace.host.hint("resume")
        cuts = [length for length in (200, 500, 1000, 1500, 2000, 3000, 4000, 6000, 8000) if length < len(text)]
        forms = [fenced(text[:length]) + "\n" + tr("[… cut; the rest: {hint}]", hint=hint) for length in cuts]
        if 0 < len(text) < 9000:
            forms.append(fenced(text))
        part = {"summary": parts.SUMMARY, "brief": parts.BRIEFS_NOTES}.get(brief.form, parts.SOURCE)
        return Section(part, [Item("", *forms)] if forms else [])

    def memory(self, given: list[str]) -> list[Section]:
        """A damaged or hostile `.cairn` folder must not cost the session its brief."""
        found: list[Section] = []

        def read() -> None:
            if self._workspace.memory:
                from cairn.core.inject import memory_notes

                section, held = memory_notes.section(self._workspace, given)
                found.append(section)
                self.not_shown += held

        attempt("memory", read)
        attempt("memory", lambda: found.extend(self._other_hosts_memory(given)))
        return found

    def _other_hosts_memory(self, given: list[str]) -> Iterable[Section]:
        for host, lines in host_memory.indexes(self._workspace).items():
            news = [Item(key, line) for line in lines if (key := "host note:" + digest(line)) not in given]
            fitting, hint = _within(news, parts.HOST_MEMORY.share), self._workspace.host.hint("get")
            yield Section(parts.HOST_MEMORY, fitting, len(news) - len(fitting), host=host, hint=hint)

    def _section(self, part: parts.Part, entries: list[Entry], unread: int) -> Section:
        return Section(part, [self._item(entry) for entry in entries], unread)

    def _item(self, entry: Entry) -> Item:
        return Item(entry.id, bullets.bullet(entry, bullets.age(entry, self._brief)))

    def _of_task(self, session: str, kind: str) -> tuple[list[Entry], int]:
        """The entries of a session's task that are news, and how many more were not even read."""
        limit = self._most + len(self.kinds)
        entries = self._ledger.of_task(session, kind, limit, self._after)
        unread = self._ledger.count_of_task(session, kind, self._after) - limit if len(entries) == limit else 0
        return self._news(entries), max(unread, 0)

    def _news(self, entries: list[Entry]) -> list[Entry]:
        """Those that neither an earlier section nor the context has."""
        news = []
        for entry in entries:
            if entry.id in self.kinds:
                continue
            self.kinds[entry.id] = entry.kind
            if self._in_context and self._in_context(entry):
                self.not_shown.append(entry.id)
            else:
                news.append(entry)
        return news


def _within(items: Iterable[Item], room: int) -> list[Item]:
    """The first items, as many as fit. One that would not fit even alone does not keep the others out."""
    fitting = []
    left = room
    for item in items:
        if _cost(item) > room:
            continue
        if _cost(item) > left:
            break
        fitting.append(item)
        left -= _cost(item)
    return fitting


def _cost(item: Item) -> int:
    return size(item.forms[0]) + 1
