"""Composes what a context is given: when it is new, when it was compacted, and when it is taken up again."""

from __future__ import annotations

from cairn.base import parts
from cairn.base.brief import render
from cairn.base.i18n import tr
from cairn.base.plumbing.records import record
from cairn.base.plumbing.text import clip
from cairn.core.inject import budget, bullets, from_history, gist
from cairn.core.inject.budget import Item, Section
from cairn.core.inject.selection import CARRIED, Selection
from cairn.core.session.host import Compacts
from cairn.core.session.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.stores.ledger.entry import Entry


@record
class Injection:
    text: str
    ids: list[str]  # of the entries that the context then holds
    gist: str = ""  # a line for the user
    is_new_context: bool = True  # whether earlier injections are gone from the context


def for_new_session(workspace: Workspace, transcript: str) -> Injection:
    from cairn.core.inject.new_session import NewSession

    start = NewSession(workspace, transcript)
    sections = start.sections()
    return _pack(workspace, start.opening, sections, start.pick)


def after_compaction(workspace: Workspace, summary: str, transcript: str) -> Injection:
    """`summary` is the host's new summary, where it is known already."""
    opening = parts.COMPACTED()
    last = brief = workspace.ledger.brief_of_task(workspace.session)
    if workspace.host.compacts == Compacts.STEERED:  # the summary has a newer brief, unless it was prepared ahead
        brief = workspace.ledger.brief_since(workspace.session, workspace.caller.summary_asked)
        if brief:
            opening = parts.NEWER_BRIEF()
    own = from_history.after_compaction(workspace, brief, transcript, summary)
    if brief:
        pick = Selection(workspace, brief=brief)
        opening += "\n" + _introduction(workspace, brief)
        is_adopted = brief.session != workspace.session
        if is_adopted:
            opening += "\n" + parts.RESUMED_EARLIER()
        sections = _standing(workspace, pick)
        sections += [*pick.items(brief.session, is_overtaken=own.overtakes_brief or is_adopted), pick.prose(brief)]
    else:
        pick, sections = _beside_summary(workspace, summary, last)
    return _pack(workspace, opening, sections + pick.memory([]) + own.sections, pick)


def _beside_summary(workspace: Workspace, summary: str, outgoing: Entry | None) -> tuple[Selection, list[Section]]:
    """The standing entries, exact values and dead ends that the summary lacks."""
    if not summary:
        pick = Selection(workspace)
        return pick, _standing(workspace, pick) + pick.items(workspace.session, CARRIED)
    from cairn.base.brief import summary as summaries
    from cairn.core.inject import settled

    incoming = summaries.extract(summary)
    has_successor = incoming.form == "brief"
    pick = Selection(workspace, settled.Settled(incoming, summary).covers, brief=None if has_successor else outgoing)
    values, dead_ends = pick.items(workspace.session, CARRIED)
    damaged = [item for item in incoming.buckets["verbatim"] if settled.has_blank_run(item["text"])]
    values.items[:0] = [Item("", render.bullet("verbatim", item)) for item in damaged]
    return pick, [*_standing(workspace, pick), values, dead_ends]


def _introduction(workspace: Workspace, brief: Entry) -> str:
    return tr("Brief {id} ({origin}):", id=brief.id, origin=bullets.origin(workspace, brief))


def news(workspace: Workspace, bookmark: str, given: list[str]) -> Injection:
    """For a context that still holds an earlier injection: only what has changed."""
    held = set(given)
    after = workspace.ledger.seq_of(bookmark)
    pick = Selection(workspace, lambda entry: entry.id in held, after)
    closed = workspace.ledger.closed_among(given, after)
    sections = [Section(parts.LIFTED, [_ended(workspace, entry) for entry in closed if entry.kind in bullets.STANDING])]
    brief = workspace.ledger.resumed_by(workspace.session)
    sections += _standing(workspace, pick) + pick.items((brief or workspace).session)
    opening = parts.NEWS()
    if not workspace.host.resumes_with_injection:
        opening = parts.BACKGROUND()
    injection = _pack(workspace, opening, sections + pick.memory(given), pick)
    injection.is_new_context = False
    return injection


def _ended(workspace: Workspace, entry: Entry) -> Item:
    line = f"- [{entry.id}] {clip(entry.text, 80)}"
    successor = workspace.ledger.get(entry.successor) if entry.successor else None
    if successor and successor.kind == "decision" and successor.session != workspace.session:
        line += f" → [{successor.id}] {clip(successor.text, 200)}"
    return Item("", line)


def for_subagent(workspace: Workspace) -> str:
    section = Selection(workspace).constraints(workspace.session)
    return (
        budget.pack(parts.FOR_SUBAGENT(), [section], parts.FOR_SUBAGENT.share, workspace.host)[0]
        if section.items
        else ""
    )


def _standing(workspace: Workspace, pick: Selection) -> list[Section]:
    return [pick.constraints(workspace.session), pick.decisions(workspace.session)]


def _pack(workspace: Workspace, opening: str, sections: list[Section], pick: Selection) -> Injection:
    if not any(section.items for section in sections):
        return Injection("", pick.not_shown)
    text, keys = budget.pack(opening, sections, workspace.settings["injection_bytes"], workspace.host)
    return Injection(text, keys + pick.not_shown, gist.of(sections, pick.kinds))
