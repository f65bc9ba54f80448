"""Records or replaces one decision, without a brief."""

from __future__ import annotations

from typing import Any

from cairn.base import errors, secrets
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing.text import clip
from cairn.core.capture import intake, resemblance
from cairn.core.rules import consent
from cairn.core.session import outbox
from cairn.core.session.workspace import Workspace
from cairn.stores.ledger import recorder

MAX_CHARACTERS = 2000


def decide(workspace: Workspace, text: str, why: str, about: list[str], replaces: str, quote: str) -> dict[str, Any]:
    """A quote is kept only if the user has said it in this session."""
    if not text.strip() or len(text + why) > MAX_CHARACTERS:
        raise CairnError(tr("A decision needs a text, and with its reason at most {n} characters.", n=MAX_CHARACTERS))
    old = workspace.ledger.get(replaces.strip("[] ").lower()) if replaces.strip() else None
    if replaces.strip() and not (old and old.kind == "decision" and old.is_current):
        raise CairnError(tr("{id} is no standing decision. Search for it, or leave `replaces` out.", id=replaces))
    said = consent.find(workspace, quote) if quote.strip() else []
    item = {"text": text.strip(), "why": why.strip(), "about": about[:20] or (old.about if old else [])}
    item.update(quote=said[0].words if said else "", supersedes=[old.id] if old else [])
    readers = outbox.readers_of(workspace, old.id) if old else []
    workspace.project.register()
    recorded = recorder.record_decision(workspace.ledger, secrets.redact_all(item), workspace.origin())
    new_id = next(iter(recorded.stated), "")
    if not new_id:
        raise CairnError(tr("That decision was corrected or archived, so it was not stored again."))
    errors.attempt("decide", lambda: intake.note_in_context(workspace, recorded))
    for session in readers:
        outbox.post(session, (outbox.CHANGED, new_id, old.id if old else ""))
    lines = [tr("Recorded decision {id}: {text}", id=new_id, text=clip(secrets.redact(text), 200))]
    lines += [consent.not_found(quote)] if quote.strip() and not said else []
    lines += [] if old else resemblance.told(workspace, recorded)
    return {"id": new_id, "message": "\n".join(lines)}
