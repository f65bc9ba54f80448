"""The ledger as a log of decisions and briefs."""

from __future__ import annotations

from itertools import groupby

from cairn.ledger.entry import Entry
from cairn.session.workspace import Workspace
from cairn.support import clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

BRIEF_TITLE = "cairn:handoff-brief"


def select(workspace: Workspace, *, current: bool, status: str, since: float, until: float) -> list[Entry]:
    """The newest first. Of the briefs, the current view has only the latest."""
    ledger, latest = workspace.ledger, workspace.last_brief()
    briefs = ([latest] if latest else []) if current else ledger.entries(kind="brief")
    written = sorted(briefs + ledger.entries(kind="decision", current_only=current), key=lambda entry: entry.seq)
    by_brief = [list(group) for _, group in groupby(written, key=lambda entry: entry.brief or entry.id)]
    entries = [entry for group in reversed(by_brief) for entry in group]
    if current:
        entries.sort(key=lambda entry: entry.kind != "brief")
    wanted = {"": None, "superseded": ("superseded", "ended", "archived")}.get(status, (status,))
    return [entry for entry in entries if since <= entry.ts <= until and (not wanted or entry.status in wanted)]


def described(entry: Entry, evidence: list[Entry] | None) -> Json:
    is_brief = entry.kind == "brief"
    row = {
        "id": entry.id,
        "kind": entry.kind,
        "decision": BRIEF_TITLE if is_brief else entry.text,
        "rationale": entry.text if is_brief else entry.data.get("why", ""),
        "alternatives": entry.data.get("alternatives", []),
        "status": entry.status,
        "supersedes": entry.data.get("supersedes", []),
        "supersededBy": entry.data.get("superseded_by"),
        "who": entry.data.get("who") or entry.host,
        "branch": entry.branch,
        "ts": clock.iso(entry.ts),
    }
    if evidence is not None:
        names = {"sourceRef": "source", "type": "type", "verbatim": "quote", "check": "check"}
        row["evidence"] = [
            {
                "id": item.id,
                "claim": item.text,
                **{name: item.data[key] for name, key in names.items() if key in item.data},
            }
            for item in evidence
        ]
    return row
