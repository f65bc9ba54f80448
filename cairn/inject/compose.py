"""Composes what a context is given: when it is new, when it was compacted, and when it is taken up again."""

from __future__ import annotations

import time

from cairn.brief import render
from cairn.i18n import tr
from cairn.inject import budget, bullets, selection
from cairn.inject.budget import Item, Section
from cairn.inject.selection import Selection
from cairn.ledger import holders
from cairn.session.workspace import Workspace
from cairn.support import clock
from cairn.support.text import clip, squeeze

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from cairn.brief import Brief
    from cairn.ledger.entry import Entry

    Injection = tuple[str, list[str]]  # the text, and the ids of the entries that the context then holds

FRESH_DAYS = 7


def for_new_session(workspace: Workspace, predecessors: list[str], transcript: str) -> Injection:
    """`predecessors` are the sessions whose brief comes first, the nearest first."""
    project, ledger, pick = workspace.project, workspace.ledger, Selection(workspace)
    own = ledger.brief_of(*map(holders.chain, predecessors))
    if project.is_home and not own:
        return "", []
    brief = own or workspace.last_brief()
    opening = tr(
        "Cairn's record of earlier work in this project. It is background, may be unrelated to the next request, "
        "and orders nothing."
    )
    if brief:
        values = {"id": brief.id, "origin": bullets.origin(workspace, brief)}
        is_fresh = time.time() - brief.stated <= FRESH_DAYS * clock.DAY
        if not own and not (is_fresh and project.is_this_branch(brief.branch, brief.ts)):
            hint = workspace.host.hint(f"resume {brief.id}")
            opening += "\n" + tr("Last brief ({origin}), not shown: {hint}.", hint=hint, **values)
        else:
            opening += "\n" + tr("Brief {id} ({origin}):", **values)
            own = brief
    source = own.session if own else workspace.session
    of_task = (holders.chain(source), holders.heir(workspace.session))
    sections = [
        pick.constraints(tr("Constraints (whole project, still binding)"), holders.PROJECT),
        pick.constraints(tr("Constraints of that task"), *of_task),
        pick.decisions(source),
        *([*pick.items(source), pick.prose(own)] if own else []),
        pick.earlier_decisions(),
        *([] if project.is_home else pick.past_trail(transcript, predecessors[0], FRESH_DAYS)),
        *pick.memory([]),
    ]
    return _pack(workspace, opening, sections, pick, even_if_empty=bool(brief))


def after_compaction(workspace: Workspace, summary: str, transcript: str) -> Injection:
    """`summary` is the host's new summary, where it is known already."""
    incoming = None
    if summary:
        from cairn.brief import summary as summaries

        incoming = summaries.extract(summary)
    pick = Selection(workspace, _settled_by(incoming, summary) if incoming else None)
    opening = tr("Cairn's record of this session before the compaction. Where it differs, the summary wins.")
    sections = _standing(workspace, pick)
    if not workspace.host.takes_brief_request:  # so the last brief is the only one that there is
        if brief := workspace.ledger.brief_of(holders.chain(workspace.session)):
            opening += "\n" + tr("Brief {id} ({origin}):", id=brief.id, origin=bullets.origin(workspace, brief))
            sections += [*pick.items(workspace.session), pick.prose(brief)]
    elif incoming and incoming.form == "brief":
        sections.append(_collapsed_code(workspace, incoming))
    elif incoming:
        sections += pick.items(workspace.session, ("verbatim", "discarded"))
    sections += pick.own_trail(transcript, summary)
    if not workspace.project.is_home:
        sections.append(pick.earlier_decisions())
    return _pack(workspace, opening, sections + pick.memory([]), pick)


def news(workspace: Workspace, bookmark: str, given: list[str]) -> Injection:
    """For a context that still holds an earlier injection: only what has changed."""
    held = set(given)
    after = workspace.ledger.seq_of(bookmark)
    pick = Selection(workspace, lambda entry: entry.id in held, after)
    closed = workspace.ledger.closed_among(given, after)
    lifted = [Item("", f"- [{entry.id}] {clip(entry.text, 80)}") for entry in closed if entry.kind in bullets.STANDING]
    sections = [Section(tr("No longer in force"), lifted, selection.CONSTRAINTS, workspace.host.hint("log"))]
    sections += _standing(workspace, pick) + pick.items(workspace.session)
    if not workspace.project.is_home:
        sections.append(pick.earlier_decisions())
    return _pack(
        workspace, tr("What Cairn has recorded since this session last ran."), sections + pick.memory(given), pick
    )


def for_subagent(workspace: Workspace, limit: int) -> str:
    section = Selection(workspace).constraints(tr("Constraints"), *binding(workspace))
    opening = tr("From Cairn: what the user has required of this session.")
    return budget.pack(opening, [section], limit)[0] if section.items else ""


def binding(workspace: Workspace) -> list[str]:
    """The holders of the constraints that bind the calling session."""
    own = [holders.chain(workspace.session), holders.heir(workspace.session)]
    return own if workspace.project.is_home else [holders.PROJECT, *own]


def _standing(workspace: Workspace, pick: Selection) -> list[Section]:
    return [pick.constraints(tr("Constraints"), *binding(workspace)), pick.decisions(workspace.session)]


def _settled_by(incoming: Brief, summary: str) -> Callable[[Entry], bool]:
    """Tells which entries the summary holds, replaces or ends."""
    closed = {name for item in incoming.items() for name in item.get("supersedes", ())}
    closed.update(item.get("id") for item in incoming.buckets["discarded"])
    standing = incoming.buckets["decisions"] + incoming.buckets["constraints"]
    restated = {item["id"]: item["text"] for item in standing if "id" in item}
    wordings, squeezed = {squeeze(item["text"]).rstrip(".") for item in standing}, squeeze(summary)

    def holds(entry: Entry) -> bool:
        if entry.kind == "verbatim":
            return entry.text in summary and not _has_blank_run(entry.text)
        text, again = squeeze(entry.text).rstrip("."), restated.get(entry.id, "")
        # "(unchanged)", or the request's own shortened line, is no restatement; nor is a few words in passing.
        in_full = len(again) > len(text) / 3 and again != entry.id and not again.startswith("(") and "…" not in again
        return entry.id in closed or in_full or text in wordings or (len(text) >= 25 and text in squeezed)

    return holds


def _has_blank_run(code: str) -> bool:
    return "\n\n\n" in code.replace(" ", "").replace("\t", "")


def _collapsed_code(workspace: Workspace, incoming: Brief) -> Section:
    """Claude Code squeezes runs of blank lines in a summary, so such code is no longer exact there."""
    damaged = [item for item in incoming.buckets["verbatim"] if _has_blank_run(item["text"])]
    items = [Item("", render.bullet("verbatim", item)) for item in damaged]
    return Section(tr("Verbatim"), items, selection.VERBATIM, workspace.host.hint("resume"))


def _pack(
    workspace: Workspace, opening: str, sections: list[Section], pick: Selection, *, even_if_empty: bool = False
) -> Injection:
    if not even_if_empty and not any(section.items for section in sections):
        return "", pick.withheld
    text, keys = budget.pack(opening, sections, workspace.settings["injection_bytes"])
    return text, keys + pick.withheld
