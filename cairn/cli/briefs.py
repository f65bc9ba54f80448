"""`handoff`, `resume` and `log`."""

from __future__ import annotations

from argparse import Namespace

from cairn import hosts
from cairn.errors import CairnError
from cairn.i18n import tr
from cairn.support import streams
from cairn.support.text import clip


def handoff(options: Namespace) -> None:
    from cairn.brief import MAX_BYTES, explicit
    from cairn.cli import inputs
    from cairn.continuity import handoff, quotes, wording

    brief = explicit.read(inputs.read_text(options.file, MAX_BYTES), options.file or "")
    if brief.form != "brief":
        raise CairnError(handoff.no_headings())
    result = handoff.hand_off(hosts.workspace(session=options.session), brief, in_context=not options.session)
    if options.json:
        return streams.show_json(result)
    kept = wording.tally(result["stored"]) or tr("no items")
    streams.show(tr("Stored brief {id}: {kept}.", id=result["storedDecisionId"], kept=kept))
    if result["corrections"]:
        streams.show(quotes.told(result["corrections"]))
    for text in result["unverified"]:
        streams.show(tr("Unverified, as the session's transcript does not have it: {text}", text=text))
    if result["validation"] == "unvalidated":
        streams.warn(tr("The brief is unvalidated until `cairn install` has fetched jsonschema."))
    for warning in result["warnings"]:
        streams.warn(warning)


def resume(options: Namespace) -> None:
    from cairn.continuity import resume

    streams.show(resume.resume(hosts.workspace(), options.id))


def log(options: Namespace) -> None:
    from cairn.continuity import pending
    from cairn.errors import attempt

    workspace = hosts.workspace()
    attempt("log", lambda: pending.store_waiting(workspace))
    entries = workspace.ledger.entries(current_only=not options.all)
    if options.json:
        return streams.show_json([entry.as_json() for entry in entries])
    rows = [f"{entry.id}  {entry.kind:<13}  {entry.status:<10}  {clip(entry.text, 100)}" for entry in entries]
    streams.show("\n".join(rows) or tr("This project's ledger has no current entry."))
