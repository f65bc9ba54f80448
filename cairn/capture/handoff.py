"""An explicit handoff."""

from __future__ import annotations

from collections.abc import Sequence

from cairn import errors, secrets, zone
from cairn.brief import Brief
from cairn.brief.holds import Frozen
from cairn.capture import intake, pending, quotes
from cairn.errors import attempt
from cairn.i18n import tr
from cairn.ledger.recorder import Recorded
from cairn.session.state import State
from cairn.session.workspace import Workspace
from cairn.support.text import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json


def hand_off(
    workspace: Workspace,
    brief: Brief,
    *,
    in_context: bool,
    details: Json | None = None,
    required: Sequence[str] = (),
    exact: Sequence[str] = (),
    check: bool = True,
) -> Json:
    """`in_context` says that the session's own agent wrote the brief, and `check` that it is about that session.

    A `required` or `exact` span that the brief lacks is added to it as a Verbatim item.
    """
    attempt("handoff", lambda: pending.store_waiting(workspace))
    spans = {span: secrets.redact(span) for span in (*required, *exact) if span.strip()}
    wording = "\n".join(
        [brief.text, *(text for item in brief.items() for text in item.values() if isinstance(text, str))]
    )
    lacking = [kept for kept in dict.fromkeys(spans.values()) if kept not in wording]
    brief.buckets["verbatim"] += [{"text": span} for span in lacking]
    details = secrets.redact_all({name: value for name, value in (details or {}).items() if value})
    details.update(intake.validation(brief))
    corrections: list[Json] = []
    attempt(
        "handoff", lambda: corrections.extend(quotes.check(workspace, brief, workspace.transcript if check else ""))
    )
    recorded = intake.store(workspace, brief, workspace.origin(), details, strict=True)
    if in_context:
        attempt("handoff", lambda: _spare_the_session(workspace, recorded))
    warnings = recorded.warnings + errors.take_notices()
    if brief.form == "summary":
        warnings.append(tr("Stored as a plain summary.") + " " + no_headings())
    return {
        "storedDecisionId": recorded.brief_id,
        "missingRequired": [spans[span] for span in required if span in spans and span not in wording],
        "decisionsStored": recorded.counts["decision"],
        "evidenceStored": recorded.counts["evidence"],
        "verbatimHolds": len(Frozen(brief.text, spans.values()).holds) + len(lacking),
        "mode": "account",
        "egress": False,
        "stored": dict(recorded.counts),
        "validation": details["validation"],
        "corrections": corrections,
        "unverified": [clip(i.get("quote") or i["text"], 100) for i in brief.items() if i.get("check") == "unverified"][
            :20
        ],
        "warnings": warnings,
    }


def _spare_the_session(workspace: Workspace, recorded: Recorded) -> None:
    """It needs neither its own brief back on resuming nor, if it is in the red already, a nudge."""
    intake.note_in_context(workspace, recorded)
    if workspace.session and zone.zone_of(workspace.usage().fraction) == "red":
        State(workspace.session).claim("", "nudge")


def no_headings() -> str:
    return tr(
        "A brief needs at least one of the headings Decisions, Evidence, Open questions, Constraints, Verbatim, "
        "Next steps, Discarded."
    )
