"""The ledger as a log of decisions and briefs."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING

from cairn.base.plumbing import clock
from cairn.core.session.workspace import Workspace
from cairn.stores.ledger.entry import Entry

if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

BRIEF_TITLE = "cairn:handoff-brief"


def select(workspace: Workspace, *, current: bool, status: str, since: float, until: float) -> list[Entry]:
    """The newest first. Of the briefs, the current view has only the latest."""
    decisions = workspace.ledger.entries(kind="decision", current_only=current)
    entries = _newest_brief_first(_briefs(workspace, current) + decisions)
    if current:
        entries.sort(key=lambda entry: entry.kind != "brief")
    return [entry for entry in entries if since <= entry.ts <= until and _has_status(entry, status)]


def _briefs(workspace: Workspace, only_latest: bool) -> list[Entry]:
    if not only_latest:
        return workspace.ledger.entries(kind="brief")
    latest = workspace.last_brief()
    return [latest] if latest else []


def _newest_brief_first(entries: list[Entry]) -> list[Entry]:
    """Each brief's entries stay together, in the order in which they were written."""
    written = sorted(entries, key=lambda entry: entry.seq)
    by_brief = [list(group) for _, group in groupby(written, key=lambda entry: entry.brief or entry.id)]
    return [entry for group in reversed(by_brief) for entry in group]


def _has_status(entry: Entry, status: str) -> bool:
    if status == "superseded":
        return entry.status in ("superseded", "ended", "archived")
    return not status or entry.status == status


def described(entry: Entry, evidence: list[Entry] | None) -> Json:
    is_brief = entry.kind == "brief"
    row = {
        "id": entry.id,
        "kind": entry.kind,
        "decision": BRIEF_TITLE if is_brief else entry.text,
        "rationale": entry.text if is_brief else entry.why,
        "alternatives": entry.alternatives,
        "status": entry.status,
        "supersedes": entry.data.get("supersedes", []),
        "supersededBy": entry.data.get("superseded_by"),
        "who": entry.data.get("who") or entry.host,
        "branch": entry.branch,
        "ts": clock.iso(entry.ts),
    }
    if evidence is not None:
        row["evidence"] = [_evidence_row(item) for item in evidence]
    return row


def _evidence_row(item: Entry) -> Json:
    keys = {"sourceRef": "source", "type": "type", "verbatim": "quote", "check": "check"}
    details = {name: item.data[key] for name, key in keys.items() if key in item.data}
    return {"id": item.id, "claim": item.text, **details}
