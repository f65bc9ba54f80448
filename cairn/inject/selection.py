"""Picks ledger entries for an injection, section by section, each entry once."""

from __future__ import annotations

from cairn.errors import attempt
from cairn.i18n import tr
from cairn.inject import bullets
from cairn.inject.budget import Item, Rank, Section
from cairn.ledger import holders
from cairn.ledger.entry import Entry
from cairn.session.workspace import Workspace
from cairn.support.text import fenced

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


_RANKS = {
    "next_step": Rank.NEXT,
    "open_question": Rank.NEXT,
    "verbatim": Rank.VERBATIM,
    "discarded": Rank.DISCARDED,
    "evidence": Rank.EVIDENCE,
}
FETCH = 300  # of one holder and kind: more than can ever fit
FETCH_EARLIER = 80


class Selection:
    """`in_context` says which entries the agent still has. Only those stated after row `after` are looked at."""

    def __init__(self, workspace: Workspace, in_context: Callable[[Entry], bool] | None = None, after: int = 0) -> None:
        self._workspace, self._ledger = workspace, workspace.ledger
        self._in_context, self._after = in_context, after
        self._seen: dict[str, str] = {}
        self._counted = 0  # decisions that an earlier section reports as left out
        self.withheld: list[str] = []

    def constraints(self, title: str, *names: str) -> Section:
        return self._section(title, "constraint", names, Rank.CONSTRAINTS)

    def decisions(self, *sessions: str) -> Section:
        return self._section(tr("Decisions"), "decision", tuple(map(holders.chain, sessions)), Rank.DECISIONS)

    def earlier_decisions(self) -> Section:
        """Those of this branch, then those of others."""
        deadlines = {holders.on_branch(name): until for name, until in self._workspace.project.branch_names().items()}
        deadlines[holders.PROJECT] = -1.0  # what only the project holds is another branch's
        items = []
        for holder, until in deadlines.items():
            if self._counted:
                break
            entries, more = self._fetch(holder, "decision", FETCH_EARLIER)
            for entry in entries:
                remark = tr("branch {name}", name=entry.branch) if entry.ts > until else ""
                items.append(Item(entry.id, bullets.bullet(entry, remark)))
            if more:
                break
        seen = sum(kind == "decision" for kind in self._seen.values())
        unread = max(0, self._ledger.count_held(holders.PROJECT, "decision", self._after) - seen - self._counted)
        title = tr("Decisions of other sessions")
        return Section(title, items, Rank.EARLIER_DECISIONS, self._workspace.host.hint("log"), unread)

    def items(
        self, session: str, kinds: tuple[str, ...] = tuple(_RANKS), *, is_overtaken: bool = False
    ) -> list[Section]:
        """The rest of a chain's current brief. It `is_overtaken` if work has gone on since it was written."""
        titles, chain = bullets.headings(is_overtaken=is_overtaken), (holders.chain(session),)
        return [self._section(titles[bullets.BUCKET_OF[kind]], kind, chain, _RANKS[kind]) for kind in kinds]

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

    def _section(self, title: str, kind: str, names: tuple[str, ...], rank: int) -> Section:
        items, unread = [], 0
        for holder in dict.fromkeys(names):
            entries, read = self._fetch(holder, kind, FETCH)
            items += [Item(entry.id, bullets.bullet(entry)) for entry in entries]
            unread += self._ledger.count_held(holder, kind, self._after) - read if read else 0
        if kind == "decision":
            self._counted += unread
        return Section(title, items, rank, self._workspace.host.hint("resume"), unread)

    def _fetch(self, holder: str, kind: str, limit: int) -> tuple[list[Entry], int]:
        """The entries that are news and, if there may be more, how many were read."""
        entries, news = self._ledger.held(holder, kind, limit + len(self._seen), self._after), []
        full = len(entries) == limit + len(self._seen)
        for entry in entries:
            if entry.id not in self._seen:
                self._seen[entry.id] = kind
                if self._in_context and self._in_context(entry):
                    self.withheld.append(entry.id)
                else:
                    news.append(entry)
        return news, len(entries) if full else 0
