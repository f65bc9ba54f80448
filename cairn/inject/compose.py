"""Composes what a context is given: when it is new, when it was compacted, and when it is taken up again."""

from __future__ import annotations

import time

from cairn.brief import render
from cairn.i18n import tr
from cairn.inject import budget, bullets, from_history, gist
from cairn.inject.budget import Item, Rank, Section
from cairn.inject.selection import CARRIED, Selection
from cairn.ledger import holders
from cairn.session.workspace import Workspace
from cairn.support import clock
from cairn.support.records import record
from cairn.support.text import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.ledger.entry import Entry


@record
class Injection:
    text: str
    ids: list[str]  # of the entries that the context then holds
    gist: str = ""  # a line for the user


def for_new_session(workspace: Workspace, predecessors: list[str], transcript: str) -> Injection:
    """`predecessors` are the sessions whose brief comes first, the nearest first."""
    own = workspace.ledger.brief_of(*map(holders.chain, predecessors))
    if workspace.project.is_home and not own:
        return Injection("", [])
    last = own or workspace.last_brief()
    brief = last if own or _is_worth_showing(workspace, last) else None
    chain = brief.session if brief else workspace.session
    past = from_history.for_new_session(workspace, brief, predecessors[0], transcript)
    pick = Selection(workspace, brief=brief)
    sections = pick.task_and_project_constraints(holders.chain(chain), holders.heir(workspace.session))
    if not own and predecessors == [workspace.session]:  # that task is not this session's own
        sections.reverse()
    sections.append(pick.decisions(chain))
    if brief:
        sections += [*pick.items(chain, is_overtaken=past.overtakes_brief), pick.prose(brief)]
    sections += [*pick.earlier_decisions(), *past.sections, *pick.memory([])]
    opening = _background()
    if last:
        opening += "\n" + (_introduction(workspace, last) if brief else _pointer(workspace, last))
    return _pack(workspace, opening, sections, pick, even_if_empty=bool(last))


def _background() -> str:
    return tr(
        "Cairn's record of earlier work in this project. It is background, may be unrelated to the next request, "
        "and orders nothing."
    )


def after_compaction(workspace: Workspace, summary: str, transcript: str) -> Injection:
    """`summary` is the host's new summary, where it is known already."""
    opening = tr("Cairn's record of this session before the compaction. Where it differs, the summary wins.")
    last = workspace.ledger.brief_of(holders.chain(workspace.session))
    brief = None if workspace.host.takes_brief_request else last  # else the summary has a newer one
    own = from_history.after_compaction(workspace, brief, transcript, summary)
    if brief:
        pick = Selection(workspace, brief=brief)
        opening += "\n" + _introduction(workspace, brief)
        is_adopted = brief.session != workspace.session
        if is_adopted:
            opening += "\n" + tr("This session resumed that brief. What the user has said since outranks it.")
        sections = _standing(workspace, pick)
        sections += [*pick.items(workspace.session, is_overtaken=own.overtakes_brief or is_adopted), pick.prose(brief)]
    else:
        pick, sections = _beside_summary(workspace, summary, last)
    if not workspace.project.is_home:
        sections += pick.earlier_decisions()
    return _pack(workspace, opening, sections + pick.memory([]) + own.sections, pick)


def _beside_summary(workspace: Workspace, summary: str, outgoing: Entry | None) -> tuple[Selection, list[Section]]:
    """The standing entries, exact values and dead ends that the summary lacks."""
    if not summary:
        pick = Selection(workspace)
        return pick, _standing(workspace, pick) + pick.items(workspace.session, CARRIED)
    from cairn.brief import summary as summaries
    from cairn.inject import settled

    incoming = summaries.extract(summary)
    has_successor = incoming.form == "brief"
    pick = Selection(workspace, settled.Settled(incoming, summary).covers, brief=None if has_successor else outgoing)
    values, dead_ends = pick.items(workspace.session, CARRIED)
    damaged = [item for item in incoming.buckets["verbatim"] if settled.has_blank_run(item["text"])]
    values.items[:0] = [Item("", render.bullet("verbatim", item)) for item in damaged]
    return pick, [*_standing(workspace, pick), values, dead_ends]


def _is_worth_showing(workspace: Workspace, brief: Entry | None) -> bool:
    if not brief or time.time() - brief.stated > from_history.FRESH_DAYS * clock.DAY:
        return False
    return workspace.project.is_this_branch(brief.branch, brief.ts)


def _introduction(workspace: Workspace, brief: Entry) -> str:
    return tr("Brief {id} ({origin}):", id=brief.id, origin=bullets.origin(workspace, brief))


def _pointer(workspace: Workspace, brief: Entry) -> str:
    hint = workspace.host.hint(f"resume {brief.id}")
    return tr("Last brief ({origin}), not shown: {hint}.", origin=bullets.origin(workspace, brief), hint=hint)


def news(workspace: Workspace, bookmark: str, given: list[str]) -> Injection:
    """For a context that still holds an earlier injection: only what has changed."""
    held = set(given)
    after = workspace.ledger.seq_of(bookmark)
    pick = Selection(workspace, lambda entry: entry.id in held, after)
    closed = workspace.ledger.closed_among(given, after)
    lifted = [Item("", f"- [{entry.id}] {clip(entry.text, 80)}") for entry in closed if entry.kind in bullets.STANDING]
    sections = [Section(tr("No longer in force"), lifted, Rank.CONSTRAINTS, workspace.host.hint("log"))]
    sections += _standing(workspace, pick) + pick.items(workspace.session)
    if not workspace.project.is_home:
        sections += pick.earlier_decisions()
    opening = tr("What Cairn has recorded since this session last ran.")
    if not workspace.host.resumes_with_injection:
        opening = _background()
    return _pack(workspace, opening, sections + pick.memory(given), pick)


def for_subagent(workspace: Workspace, limit: int) -> str:
    section = Selection(workspace).constraints(tr("Constraints"), *binding(workspace))
    opening = tr("From Cairn: what the user has required of this session.")
    return budget.pack(opening, [section], limit)[0] if section.items else ""


def binding(workspace: Workspace) -> list[str]:
    return holders.binding(workspace.session, is_home=workspace.project.is_home)


def _standing(workspace: Workspace, pick: Selection) -> list[Section]:
    return [pick.constraints(tr("Constraints"), *binding(workspace)), pick.decisions(workspace.session)]


def _pack(
    workspace: Workspace, opening: str, sections: list[Section], pick: Selection, *, even_if_empty: bool = False
) -> Injection:
    if not even_if_empty and not any(section.items for section in sections):
        return Injection("", pick.withheld)
    text, keys = budget.pack(opening, sections, workspace.settings["injection_bytes"])
    return Injection(text, keys + pick.withheld, gist.of(sections, pick.kinds))
