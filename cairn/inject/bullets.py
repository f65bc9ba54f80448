"""How ledger entries read, for an agent and for a person."""

from __future__ import annotations

import time

from cairn.brief import KINDS, render, text_key
from cairn.i18n import age_of, tr
from cairn.support.text import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.ledger.entry import Entry
    from cairn.session.workspace import Workspace

BUCKET_OF = {kind: bucket for bucket, kind in KINDS.items()}
STANDING = ("decision", "constraint")
_FRESH_SECONDS = 600


def bullet(entry: Entry, *remarks: str) -> str:
    """Only standing entries show their id: no later brief refers to the others."""
    bucket = BUCKET_OF[entry.kind]
    item = {**entry.data, text_key(bucket): entry.text, "status": entry.status, "supersedes": ()}
    if entry.kind in STANDING:
        item["id"] = entry.id
    said = list(remarks)
    if entry.data.get("check") == "unverified":
        said.append(tr("unverified"))
    if entry.data.get("by") == "unconfirmed":
        said.append(tr("unconfirmed"))
    if entry.is_guarded:
        said.append(tr("guards {patterns}", patterns=clip(", ".join(entry.guarded_patterns), 200)))
    said += [tr("miscopied, the original follows: {slip}", slip=slip) for slip in entry.data.get("originals", ())]
    return render.bullet(bucket, item, "; ".join(filter(None, said)))


def age(entry: Entry, brief: Entry | None = None) -> str:
    """Nothing for a fresh entry, nor for one of the `brief` whose age the reader is told anyway."""
    is_fresh = time.time() - entry.stated < _FRESH_SECONDS
    if is_fresh or (brief and entry.stated == brief.stated):
        return ""
    return age_of(entry.stated)


def by_branch(workspace: Workspace, entries: list[Entry], of_this_branch: set[str]) -> list[tuple[Entry, str]]:
    """Each entry with a label if it is another branch's. Those of deleted branches go last.

    `of_this_branch` are the ids of those that were stated on this one, though perhaps not first.
    """
    project = workspace.project
    foreign = {each.id for each in entries if not project.is_this_branch(each.branch, each.ts)} - of_this_branch
    deleted = project.deleted_branches({entry.branch for entry in entries if entry.id in foreign})
    first, last = [], []
    for entry in entries:
        if entry.id not in foreign or not entry.branch:
            first.append((entry, ""))
        elif entry.branch in deleted:
            last.append((entry, tr("branch {name}, which no longer exists", name=entry.branch)))
        else:
            first.append((entry, tr("branch {name}", name=entry.branch)))
    return first + last


def headings(*, is_overtaken: bool) -> dict[str, str]:
    """For a brief's buckets. The brief `is_overtaken` if work has gone on since it was written."""
    titles = render.headings()
    if is_overtaken:
        titles["next_steps"] = tr("Next steps (work went on after this brief, so they may be done)")
    return titles


def origin(workspace: Workspace, brief: Entry) -> str:
    """`3 hours ago, Codex, branch main`"""
    parts = [age_of(brief.stated), workspace.host_named(brief.host).title]
    return ", ".join(parts + ([tr("branch {name}", name=brief.branch)] if brief.branch else []))


def tally(counts: dict[str, int]) -> str:
    """`2 decisions, 1 constraint`"""
    names = {
        "decision": (tr("decision"), tr("decisions")),
        "constraint": (tr("constraint"), tr("constraints")),
        "next_step": (tr("next step"), tr("next steps")),
        "open_question": (tr("open question"), tr("open questions")),
        "verbatim": (tr("exact value"), tr("exact values")),
        "evidence": (tr("finding"), tr("findings")),
        "discarded": (tr("dead end"), tr("dead ends")),
    }
    return ", ".join(f"{counts[kind]} {words[counts[kind] != 1]}" for kind, words in names.items() if counts.get(kind))
