"""`init`, `save`, `pin`, `render`, `check`, `rebuild` and `promote`."""

from __future__ import annotations

import os
from argparse import Namespace

from cairn import hosts
from cairn.base.i18n import tr
from cairn.base.plumbing.text import clip
from cairn.base.process import streams
from cairn.cli import output
from cairn.cli.handlers.lookups import report_damage
from cairn.core import memories
from cairn.stores.memory import folder, page

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json


def init(options: Namespace) -> None:
    workspace = hosts.workspace()
    path = folder.create(workspace.project, share=options.share)
    memories.store_of(workspace).read(lambda index: None)
    if folder.is_shared(path):
        output.show(tr("The notes are in {path}. Commit that folder to share them.", path=path))
    else:
        output.show(tr("The notes are in {path}. `cairn init --share` lets git track them.", path=path))


def save(options: Namespace) -> None:
    workspace = hosts.workspace()
    saved = memories.save(workspace, options.kind, vars(options), os.getcwd())
    report_damage(workspace)
    _report(saved, options)


def pin(options: Namespace) -> None:
    from cairn.core import by_id

    workspace = hosts.workspace()
    try:
        note = by_id.note(workspace, options.id)
    finally:
        report_damage(workspace)  # a skipped line may be why the note is not found
    memories.pin(workspace, note, pinned=not options.remove)
    if options.remove:
        output.show(tr("Unpinned {id}.", id=note.id))
    else:
        output.show(tr("Pinned {id}.", id=note.id))


def promote(options: Namespace) -> None:
    from cairn.core import by_id
    from cairn.core.rules import sharing
    from cairn.stores.ledger.rules.rule import Rule

    workspace = hosts.workspace()
    entry = by_id.entry(workspace, options.id)
    saved = sharing.promote(workspace, entry) if isinstance(entry, Rule) else memories.promote(workspace, entry)
    _report(saved, options)


def render(options: Namespace) -> None:
    workspace = hosts.workspace()
    streams.write(memories.store_of(workspace).refresh_page())
    report_damage(workspace)


def check(options: Namespace) -> int:
    workspace = hosts.workspace()
    if options.confirm:
        from cairn.core import by_id

        anchor = None if options.no_anchor else options.anchor
        note = memories.confirm(workspace, by_id.note(workspace, options.confirm), anchor, os.getcwd())
        if not options.json:
            output.show(tr("Confirmed for {place}; its id is now {id}.", place=note.place or tr("no file"), id=note.id))
    stale = memories.stale(workspace)
    report_damage(workspace)
    if options.json:
        output.show_json([note.as_json() for note in stale])
    elif stale:
        rows = [f"{note.id}  {clip(note.title, 200)} [{page.staleness(note)}]" for note in stale]
        output.show("\n".join([*rows, tr("Keep one with `cairn check --confirm ID`, or `cairn archive ID`.")]))
    else:
        output.show(tr("Every anchor is unchanged."))
    return int(options.strict and bool(stale or workspace.memory_damage()))


def rebuild(options: Namespace) -> None:
    workspace = hosts.workspace()
    count = memories.store_of(workspace).read(lambda index: index.state["count"], rebuild=True)
    report_damage(workspace)
    output.show(tr("Rebuilt the index: {n} current notes.", n=count))


def _report(saved: Json, options: Namespace) -> None:
    if options.json:
        return output.show_json(saved)
    if saved["created"]:
        rows = [tr("Saved {id}.", id=saved["id"])]
    else:
        rows = [tr("Already saved as {id}.", id=saved["id"])]
    if saved["replaced"]:
        rows.append(tr("It replaces {id}.", id=saved["replaced"]))
    rows += [tr("It is similar to {id}: {title}", **other) for other in saved["similar"]]
    output.show("\n".join(rows))
