"""`handoff`."""

from __future__ import annotations

from argparse import Namespace
from functools import partial
from typing import TYPE_CHECKING

from cairn import hosts
from cairn.base import secrets
from cairn.base.brief import MAX_BYTES, explicit
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing.text import clip
from cairn.cli import inputs, output
from cairn.core.capture import quotes
from cairn.core.capture.handoff import hand_off, no_headings
from cairn.core.inject import bullets
from cairn.core.session.workspace import Workspace
from cairn.extras.condense import permission, pipeline, writers
from cairn.upkeep import session_names

if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json
    from cairn.stores.history.source import Source


def handoff(options: Namespace) -> None:
    workspace = hosts.workspace(session=options.session)
    if options.mode == "account":
        result = _given(workspace, options)
    else:
        result = _condensed(workspace, options)
    if options.json:
        return output.show_json(result)
    kept = bullets.tally(result["stored"]) or tr("no items")
    output.show(tr("Saved the task's state as {id}: {kept}.", id=result["storedDecisionId"], kept=kept))
    if result.get("reason"):
        fell_back = tr("The source itself was stored.") if result["selectionKind"] != "model" else ""
        output.show(f"{result['modelId']}: {result['reason']} {fell_back}".strip())
    for text in result["missingRequired"]:
        output.show(tr("Missing from the brief, and added to it: {text}", text=clip(text, 100)))
    if result["corrections"]:
        output.show(quotes.told(result["corrections"]))
    for text in result["unverified"]:
        output.show(tr("Unverified, as the session's transcript does not have it: {text}", text=text))
    for line in result["similar"]:
        output.show(line)
    if result["validation"] == "unvalidated":
        output.warn(tr("The brief is unvalidated until `cairn install` has fetched jsonschema."))
    for warning in result["warnings"]:
        output.warn(warning)


def _given(workspace: Workspace, options: Namespace) -> Json:
    if options.source or options.endpoint:
        raise CairnError(tr("--source and --endpoint go with --mode."))
    text = inputs.read_text(options.file, MAX_BYTES)
    brief = explicit.read(text, options.file or "")
    if brief.form != "brief":
        raise CairnError(no_headings())
    return hand_off(
        workspace, brief, in_context=not options.session, required=secrets.outside_secrets(options.require, text)
    )


def _condensed(workspace: Workspace, options: Namespace) -> Json:
    permission.require(workspace, options.mode, hosts.every())  # before anything is read
    path = options.source or options.file
    source: str | Source
    if path or not workspace.session:
        source = inputs.read_text(path, MAX_BYTES)
    else:
        source = session_names.source_named(workspace, hosts.every(), workspace.session)
        workspace = hosts.workspace(session=source.session)
    order = pipeline.Order(options.mode, source, options.require)
    find_writer = partial(writers.find, workspace, options.mode, options.endpoint)
    return pipeline.condense(workspace, order, find_writer, hosts.every())
