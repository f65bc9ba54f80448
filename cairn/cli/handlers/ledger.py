"""`log`, `preview`, `edit`, `archive` and `unarchive`: seeing what Cairn knows, and correcting it."""

from __future__ import annotations

import sys
from argparse import Namespace

from cairn import hosts
from cairn.base.errors import attempt
from cairn.base.i18n import age_of, tr
from cairn.base.plumbing.text import clip, printable, size
from cairn.base.process import streams
from cairn.cli import inputs, output
from cairn.cli.output import Style
from cairn.core import by_id
from cairn.core.capture import pending
from cairn.core.hooks import preview as previewing
from cairn.core.inject import bullets
from cairn.core.session.workspace import Workspace
from cairn.lookup import listing
from cairn.stores.ledger.entry import Entry
from cairn.stores.memory.note import Note
from cairn.upkeep import corrections, erase

_INDENT = " " * 12


def log(options: Namespace) -> None:
    workspace = hosts.workspace()
    attempt("log", lambda: pending.store_waiting(workspace))
    entries = workspace.ledger.entries(current_only=not options.all, kind=options.kind)
    if options.json:
        return output.show_json([entry.as_json() for entry in entries])
    if not entries:
        return output.show(_what_fills(options.kind))
    titles = listing.brief_titles(workspace, [entry for entry in entries if entry.kind == "brief"])
    rows = []
    for kind, heading in listing.kind_titles().items():
        if of_kind := [entry for entry in reversed(entries) if entry.kind == kind]:
            rows.append(output.styled(f"{heading} ({len(of_kind)})", Style.HEADING))
            rows += [_listed(workspace, entry, titles.get(entry.id, entry.text)) for entry in of_kind]
            rows.append("")
    rows.append(output.styled(tr("`cairn get ID` shows one whole; `edit` and `archive` correct it."), Style.FAINT))
    output.show_styled(rows)


def _what_fills(kind: str) -> str:
    rules = tr('A rule comes when you state one to your agent, or from `cairn rule add "Never push"`.')
    others = tr('Decisions and the state of a task come when a session is compacted, or you say "Cairn Handoff".')
    advice = {"": [rules, others], "constraint": [rules]}.get(kind, [others])
    return "\n".join(
        [tr("No rule or decision is kept here yet."), *advice, tr("`cairn search` finds what was said in sessions.")]
    )


def _listed(workspace: Workspace, entry: Entry, text: str) -> str:
    label = f"{entry.label}: " if entry.label else ""
    rows = [f"  {output.styled(entry.id, Style.NAME)}  {output.styled(clip(label + text, 300))}"]
    if why := entry.why:
        rows.append(_INDENT + output.styled(f"{tr('Why')}: {clip(why, 300)}"))
    details = [listing.status_of(entry), age_of(entry.stated)]
    if entry.branch:
        details.append(tr("branch {name}", name=entry.branch))
    details.append(workspace.host_named(entry.host).title if entry.kind == "brief" else bullets.scope_of(entry))
    details.append(bullets.guard_of(entry, 10_000))
    rows.append(_INDENT + output.styled(" · ".join(filter(None, details)), Style.FAINT))
    return "\n".join(rows)


def preview(options: Namespace) -> None:
    workspace = hosts.workspace()
    session = options.session and erase.session_named(workspace, hosts.every(), options.session)
    text = previewing.text(workspace, options.after, session, options.host or "")
    if text:
        streams.write((printable(text) if sys.stdout.isatty() else text) + "\n")
    remarks = [tr("{n} bytes of at most {limit}.", n=size(text), limit=workspace.settings["injection_bytes"])]
    if not text:
        remarks.append(tr("Nothing would be injected."))
    elif options.after == "compact":
        remarks.append(tr("What the host's summary turns out to hold will be left out."))
    output.warn(" ".join(remarks))


def edit(options: Namespace) -> None:
    workspace = hosts.workspace()
    found = by_id.correctable(workspace, options.id)
    wanted = corrections.Correction(options.text, options.why, options.scope, options.title, options.mode)
    new_id = corrections.edit(workspace, found, wanted, inputs.agents_quote(options))
    output.show(_with_new_id(tr("Edited {id}.", id=found.id), found.id, new_id))
    _mention_copies(workspace, found)


def archive(options: Namespace) -> None:
    workspace = hosts.workspace()
    named = by_id.all_correctable(workspace, options.id)
    for found in named:
        corrections.archive(workspace, found, inputs.agents_quote(options))
        output.show(tr("Archived {id}.", id=found.id))
        _mention_copies(workspace, found)
    for found in named:
        if warning := corrections.replacement_warning(workspace, found):
            output.warn(warning)


def unarchive(options: Namespace) -> None:
    workspace = hosts.workspace()
    for named in by_id.all_correctable(workspace, options.id):
        found = by_id.correctable(workspace, named.id)  # a brief may have brought it back along with itself
        new_id = corrections.unarchive(workspace, found) if found.status == named.status else found.id
        output.show(_with_new_id(tr("Unarchived {id}.", id=found.id), found.id, new_id))


def _mention_copies(workspace: Workspace, found: Entry | Note) -> None:
    for note in corrections.copies_of(workspace, found):
        output.warn(tr("The note {id} still has the old text. Edit or archive that too.", id=note.id))


def _with_new_id(message: str, old_id: str, new_id: str) -> str:
    return message if new_id == old_id else f"{message} {tr('Its id is now {id}.', id=new_id)}"
