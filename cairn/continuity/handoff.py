"""An explicit handoff."""

from __future__ import annotations

from cairn import errors
from cairn.brief import Brief
from cairn.continuity import capture, pending
from cairn.continuity.events import attempt
from cairn.continuity.workspace import Workspace
from cairn.i18n import tr

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json


def hand_off(workspace: Workspace, brief: Brief, *, in_context: bool, details: Json | None = None) -> Json:
    """`in_context` says that the session's own agent wrote the brief."""
    attempt("handoff", lambda: pending.store_waiting(workspace))
    details = {**(details or {}), **capture.validation(brief)}
    recorded = capture.store(workspace, brief, workspace.origin(), details, strict=True)
    if in_context:
        attempt("handoff", lambda: capture.note_in_context(workspace, recorded))
    warnings = recorded.warnings
    if recorded.damage:
        errors.log("handoff", recorded.damage)
        warnings.append(recorded.damage)
    if brief.form == "summary":
        warnings.append(tr("Stored as a plain summary.") + " " + no_headings())
    return {
        "storedDecisionId": recorded.brief_id,
        "decisionsStored": recorded.counts["decision"],
        "evidenceStored": recorded.counts["evidence"],
        "stored": dict(recorded.counts),
        "validation": details["validation"],
        "warnings": warnings,
    }


def no_headings() -> str:
    return tr(
        "A brief needs at least one of the headings Decisions, Evidence, Open questions, Constraints, Verbatim, "
        "Next steps, Discarded."
    )
