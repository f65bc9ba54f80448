"""Picks ledger entries for an injection, section by section, each entry once."""

from __future__ import annotations

from cairn.errors import attempt
from cairn.i18n import tr
from cairn.inject import bullets
from cairn.inject.budget import Item, Rank, Section
from cairn.ledger import holders
from cairn.ledger.entry import Entry
from cairn.session.workspace import Workspace
from cairn.support.text import fenced, size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator


_RANKS = {
    "next_step": Rank.NEXT,
    "open_question": Rank.NEXT,
    "verbatim": Rank.VERBATIM,
    "discarded": Rank.DISCARDED,
    "evidence": Rank.EVIDENCE,
}
_LASTING_RANK = Rank.DISCARDED + 0.5  # after what the task at hand needs
CARRIED = ("verbatim", "discarded")  # the kinds that outlast their brief
FETCH = 300  # of one holder and kind: more than can ever fit
FETCH_EARLIER = 80
LASTING_BYTES = 3000
EARLIER_BYTES = 1500  # other tasks' decisions get what the lasting ones leave of this
CARRIED_BYTES = 1000  # for the exact values of a chain's earlier briefs, and again for their dead ends


class Selection:
    """`in_context` says which entries the agent still has. Only those stated after row `after` are looked at.

    `brief` is the one that the injection introduces, with its age.
    """

    def __init__(
        self,
        workspace: Workspace,
        in_context: Callable[[Entry], bool] | None = None,
        after: int = 0,
        brief: Entry | None = None,
    ) -> None:
        self._workspace = workspace
        self._ledger = workspace.ledger
        self._in_context = in_context
        self._after = after
        self._brief = brief
        self.kinds: dict[str, str] = {}  # of the entries that were looked at, by id
        self._counted = 0  # decisions that an earlier section reports as left out
        self.withheld: list[str] = []

    def constraints(self, title: str, *names: str) -> Section:
        """A task's come before the project's, even where one session stated both."""
        entries, unread = self._held("constraint", names)
        entries.sort(key=lambda entry: not entry.is_task_constraint)
        return self._section(title, entries, Rank.CONSTRAINTS, unread)

    def task_and_project_constraints(self, *names: str) -> list[Section]:
        """Those that `names` hold for their task, and the project's, as two sections."""
        of_project, unread_of_project = self._held("constraint", (holders.PROJECT,))
        of_task, unread = self._held("constraint", names)
        title = tr("Constraints (whole project, still binding)")
        return [
            self._section(tr("Constraints of that task"), of_task, Rank.CONSTRAINTS, unread),
            self._section(title, of_project, Rank.CONSTRAINTS, unread_of_project),
        ]

    def decisions(self, session: str) -> Section:
        entries, unread = self._held("decision", (holders.chain(session),))
        entries.sort(key=lambda entry: entry.data.get("scope") != "project")
        self._counted += unread
        return self._section(tr("Decisions"), entries, Rank.DECISIONS, unread)

    def earlier_decisions(self) -> list[Section]:
        """The lasting ones, then other tasks'. The second section counts all that neither has room for."""
        candidates = self._news(self._ledger.lasting_decisions(FETCH_EARLIER, self._after))
        lasting = _within(self._by_branch(candidates, set()), LASTING_BYTES)
        of_this_branch, of_others = self._other_tasks_decisions()
        others = self._by_branch(of_this_branch + of_others, {entry.id for entry in of_this_branch})
        recent = _within(others, EARLIER_BYTES - sum(map(_cost, lasting)))
        seen = sum(kind == "decision" for kind in self.kinds.values())
        unread = max(0, self._ledger.count_held(holders.PROJECT, "decision", self._after) - seen - self._counted)
        unread += len(candidates) - len(lasting) + len(of_this_branch + of_others) - len(recent)
        log = self._workspace.host.hint("log")
        return [
            Section(tr("Lasting decisions of this project"), lasting, _LASTING_RANK, log),
            Section(tr("Decisions of other sessions"), recent, Rank.EARLIER_DECISIONS, log, unread),
        ]

    def _other_tasks_decisions(self) -> tuple[list[Entry], list[Entry]]:
        """Those of this branch, and those of others."""
        of_this_branch: list[Entry] = []
        of_others: list[Entry] = []
        if self._counted:
            return of_this_branch, of_others
        for name, until in self._workspace.project.branch_names().items():
            entries, more = self._fetch(holders.on_branch(name), "decision", FETCH_EARLIER)
            of_this_branch += [entry for entry in entries if entry.ts <= until]
            of_others += [entry for entry in entries if entry.ts > until]
            if more:
                return of_this_branch, of_others
        entries, _ = self._fetch(holders.PROJECT, "decision", FETCH_EARLIER)
        return of_this_branch, of_others + entries

    def _by_branch(self, decisions: list[Entry], of_this_branch: set[str]) -> Iterator[Item]:
        labelled = bullets.by_branch(self._workspace, decisions, of_this_branch)
        return (self._item(entry, label) for entry, label in labelled)

    def items(
        self, session: str, kinds: tuple[str, ...] = tuple(_RANKS), *, is_overtaken: bool = False
    ) -> list[Section]:
        """The rest of what a chain holds. Its brief `is_overtaken` if work has gone on since it was written."""
        titles = bullets.headings(is_overtaken=is_overtaken)
        sections = []
        for kind in kinds:
            entries, unread = self._held(kind, (holders.chain(session),))
            section = self._section(titles[bullets.BUCKET_OF[kind]], entries, _RANKS[kind], unread)
            if kind in CARRIED:
                self._limit_carried(section, entries)
            sections.append(section)
        return sections

    def _limit_carried(self, section: Section, entries: list[Entry]) -> None:
        """What the brief itself does not state, the chain has carried along. That gets only its share."""
        stated = {entry.id for entry in entries if self._brief and entry.stated == self._brief.stated}
        carried = [item for item in section.items if item.key not in stated]
        fitting = _within(carried, CARRIED_BYTES)
        section.items = [item for item in section.items if item.key in stated] + fitting
        section.unread += len(carried) - len(fitting)

    def prose(self, brief: Entry) -> Section:
        """A plain summary, or what a brief says outside its buckets. This alone may be cut."""
        is_plain = brief.data.get("form") != "brief"
        text, hint = brief.text if is_plain else brief.data.get("notes", ""), self._workspace.host.hint("resume")
        cuts = [length for length in (200, 500, 1000, 1500, 2000, 3000, 4000, 6000, 8000) if length < len(text)]
        forms = [fenced(text[:length]) + "\n" + tr("[… cut; the rest: {hint}]", hint=hint) for length in cuts]
        if 0 < len(text) < 9000:
            forms.append(fenced(text))
        titles = {"summary": tr("Summary (no brief was written)"), "brief": tr("Notes")}
        title = titles.get(brief.data.get("form", ""), tr("Source text (it could not be condensed)"))
        return Section(title, [Item("", *forms)] if forms else [], Rank.SUMMARY, hint)

    def memory(self, given: list[str]) -> list[Section]:
        """A damaged or hostile `.cairn` folder must not cost the session its brief."""
        found: list[Section] = []

        def read() -> None:
            if self._workspace.memory:
                from cairn.inject import memory_notes

                section, held = memory_notes.section(self._workspace, Rank.MEMORY, given)
                found.append(section)
                self.withheld += held

        attempt("memory", read)
        return found

    def _section(self, title: str, entries: list[Entry], rank: float, unread: int) -> Section:
        items = [self._item(entry) for entry in entries]
        return Section(title, items, rank, self._workspace.host.hint("resume"), unread)

    def _item(self, entry: Entry, label: str = "") -> Item:
        return Item(entry.id, bullets.bullet(entry, bullets.age(entry, self._brief), label))

    def _held(self, kind: str, names: tuple[str, ...]) -> tuple[list[Entry], int]:
        """These holders' entries that are news, and how many more were not even read."""
        found = []
        unread = 0
        for holder in dict.fromkeys(names):
            entries, read = self._fetch(holder, kind, FETCH)
            found += entries
            if read:
                unread += self._ledger.count_held(holder, kind, self._after) - read
        return found, unread

    def _fetch(self, holder: str, kind: str, limit: int) -> tuple[list[Entry], int]:
        """The entries that are news and, if there may be more, how many were read."""
        limit += len(self.kinds)
        entries = self._ledger.held(holder, kind, limit, self._after)
        return self._news(entries), limit if len(entries) == limit else 0

    def _news(self, entries: list[Entry]) -> list[Entry]:
        """Those that neither an earlier section nor the context has."""
        news = []
        for entry in entries:
            if entry.id in self.kinds:
                continue
            self.kinds[entry.id] = entry.kind
            if self._in_context and self._in_context(entry):
                self.withheld.append(entry.id)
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
