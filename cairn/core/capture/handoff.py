"""Stores a brief that is handed over on purpose, by the command, the tool or the API."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, TypedDict

from cairn.base import errors, secrets, zone
from cairn.base.brief import Brief
from cairn.base.brief.holds import Frozen
from cairn.base.errors import attempt
from cairn.base.i18n import tr
from cairn.base.plumbing.text import clip
from cairn.core.capture import intake, pending, quotes, resemblance
from cairn.core.inject import bullets
from cairn.core.session import outbox
from cairn.core.session.workspace import Workspace
from cairn.stores.ledger.recorder import Recorded

if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

_MAX_UNVERIFIED = 20


class Receipt(TypedDict):
    """What `cairn handoff --json` prints, and the handoff tool returns."""

    storedDecisionId: str  # the brief's id
    missingRequired: list[str]
    decisionsStored: int
    evidenceStored: int
    verbatimHolds: int
    mode: str
    egress: bool
    stored: dict[str, int]  # how many entries of each kind
    validation: str
    corrections: list[Json]  # see `quotes.check`
    unverified: list[str]
    similar: list[str]  # a sentence for each standing entry that a new one may be meant to replace
    warnings: list[str]


def hand_off(
    workspace: Workspace,
    brief: Brief,
    *,
    in_context: bool,
    details: Json | None = None,
    required: Sequence[str] = (),
    exact: Sequence[str] = (),
    check: bool = True,
    before_storing: Callable[[], None] = lambda: None,
) -> Json:
    """Returns a `Receipt`.

    `in_context` says that the session's own agent wrote the brief, and `check` that it is about that session.
    A `required` or `exact` span that the brief lacks is added to it as a Verbatim item.
    `before_storing` can call the handoff off, by raising.
    """
    attempt("handoff", lambda: pending.store_waiting(workspace))
    redacted = {span: secrets.redact(span) for span in (*required, *exact) if span.strip()}
    wording = _wording(brief)
    added = _add_missing_spans(brief, wording, redacted.values())
    details = _with_validation(details or {}, brief)
    corrections = _check_quotes(workspace, brief) if check else []
    before_storing()
    recorded = intake.store(workspace, brief, workspace.origin(), details, strict=True)
    if in_context:
        attempt("handoff", lambda: _skip_reminders(workspace, recorded))
        attempt("handoff", lambda: _tell_user(workspace, recorded))
    warnings = _warnings(brief, recorded)
    result = Receipt(
        storedDecisionId=recorded.brief_id,
        missingRequired=[redacted[span] for span in required if span in redacted and span not in wording],
        decisionsStored=recorded.counts["decision"],
        evidenceStored=recorded.counts["evidence"],
        verbatimHolds=len(Frozen(brief.text, redacted.values()).holds) + added,
        mode="account",
        egress=False,
        stored=dict(recorded.counts),
        validation=details["validation"],
        corrections=corrections,
        unverified=_unverified(brief),
        similar=_similar(workspace, recorded),
        warnings=warnings,
    )
    return dict(result)


def _wording(brief: Brief) -> str:
    """The brief's text and its items' fields, whose line breaks and indentation may differ."""
    fields = [value for item in brief.items() for value in item.values() if isinstance(value, str)]
    return "\n".join([brief.text, *fields])


def _add_missing_spans(brief: Brief, wording: str, spans: Iterable[str]) -> int:
    """Returns how many were added."""
    missing = [span for span in dict.fromkeys(spans) if span not in wording]
    for span in missing:
        brief.items_in("verbatim").append({"text": span})
    return len(missing)


def _with_validation(details: Json, brief: Brief) -> Json:
    filled = {name: value for name, value in details.items() if value}
    return {**secrets.redact_all(filled), **intake.validation(brief)}


def _check_quotes(workspace: Workspace, brief: Brief) -> list[Json]:
    """A check that fails is logged, and does not keep the brief from being stored."""
    corrections: list[Json] = []
    attempt("handoff", lambda: corrections.extend(quotes.check(workspace, brief, workspace.transcript)))
    return corrections


def _unverified(brief: Brief) -> list[str]:
    items = [item for item in brief.items() if item.get("check") == "unverified"]
    return [clip(item.get("quote") or item["text"], 100) for item in items[:_MAX_UNVERIFIED]]


def _similar(workspace: Workspace, recorded: Recorded) -> list[str]:
    """The brief is stored by now, so a failure here is only logged."""
    lines: list[str] = []
    attempt("handoff", lambda: lines.extend(resemblance.told(workspace, recorded)))
    return lines


def _warnings(brief: Brief, recorded: Recorded) -> list[str]:
    warnings = [*map(bullets.stands_guard, recorded.guarding), *map(bullets.not_revived, recorded.corrected)]
    warnings += recorded.warnings + errors.take_notices()
    if brief.form == "summary":
        warnings.append(tr("Stored as a plain summary.") + " " + no_headings())
    return warnings


def _tell_user(workspace: Workspace, recorded: Recorded) -> None:
    if workspace.caller.is_known:
        outbox.post(workspace.caller, *intake.news_of_rules(recorded))


def _skip_reminders(workspace: Workspace, recorded: Recorded) -> None:
    """The session needs neither its own brief back on resuming nor, if it is in the red already, a nudge."""
    intake.note_in_context(workspace, recorded)
    if workspace.session and zone.zone_of(workspace.usage().fraction) == "red":
        workspace.caller.claim("", "nudge")


def no_headings() -> str:
    return tr(
        "A brief needs at least one of the headings Decisions, Evidence, Open questions, Constraints, Verbatim, "
        "Next steps, Discarded."
    )
