"""`log`, `preview`, `edit`, `archive` and `unarchive`: seeing what Cairn knows, and correcting it."""

from __future__ import annotations

import sys
from argparse import Namespace

from cairn import corrections, hosts
from cairn.capture import pending
from cairn.cli import inputs, output
from cairn.cli.output import Style
from cairn.errors import attempt
from cairn.i18n import age_of, tr
from cairn.ledger.entry import Entry
from cairn.lifecycle import preview as previewing
from cairn.manage import erase
from cairn.memory.note import Note
from cairn.reports import listing, lookup
from cairn.session.workspace import Workspace
from cairn.support.text import clip, printable, size
from cairn.system import streams

_INDENT = " " * 12


def log(options: Namespace) -> None:
    workspace = hosts.workspace()
    attempt("log", lambda: pending.store_waiting(workspace))
    entries = workspace.ledger.entries(current_only=not options.all, kind=options.kind)
    if options.json:
        return output.show_json([entry.as_json() for entry in entries])
    if not entries:
        return output.show(tr("This project's ledger has no such entry."))
    titles = listing.brief_titles(workspace, [entry for entry in entries if entry.kind == "brief"])
    rows = []
    for kind, heading in listing.kind_titles().items():
        if of_kind := [entry for entry in reversed(entries) if entry.kind == kind]:
            rows.append(output.styled(f"{heading} ({len(of_kind)})", Style.HEADING))
            rows += [_listed(workspace, entry, titles.get(entry.id, entry.text)) for entry in of_kind]
            rows.append("")
    rows.append(output.styled(tr("`cairn get ID` shows one whole; `edit` and `archive` correct it."), Style.FAINT))
    output.show_styled(rows)


def _listed(workspace: Workspace, entry: Entry, text: str) -> str:
    label = f"{entry.data['label']}: " if entry.data.get("label") else ""
    rows = [f"  {output.styled(entry.id, Style.NAME)}  {output.styled(clip(label + text, 300))}"]
    if why := entry.data.get("why"):
        rows.append(_INDENT + output.styled(f"{tr('Why')}: {clip(why, 300)}"))
    details = [listing.status_of(entry), age_of(entry.stated)]
    if entry.branch:
        details.append(tr("branch {name}", name=entry.branch))
    details.append(workspace.host_named(entry.host).title if entry.kind == "brief" else listing.scope_of(entry))
    if entry.is_guarded:
        details.append(tr("guards {patterns}", patterns=", ".join(entry.guarded_patterns)))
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
    found = lookup.correctable(workspace, options.id)
    wanted = corrections.Edit(options.text, options.why, options.scope, options.title)
    new_id = corrections.edit(workspace, found, wanted, inputs.agents_quote(options))
    output.show(_with_new_id(tr("Edited {id}.", id=found.id), found.id, new_id))
    _mention_copies(workspace, found)


def archive(options: Namespace) -> None:
    workspace = hosts.workspace()
    for found in lookup.all_correctable(workspace, options.id):
        corrections.archive(workspace, found, inputs.agents_quote(options))
        output.show(tr("Archived {id}.", id=found.id))
        _mention_copies(workspace, found)


def unarchive(options: Namespace) -> None:
    workspace = hosts.workspace()
    for named in lookup.all_correctable(workspace, options.id):
        found = lookup.correctable(workspace, named.id)  # a brief may have brought it back along with itself
        new_id = corrections.unarchive(workspace, found) if found.status == named.status else found.id
        output.show(_with_new_id(tr("Unarchived {id}.", id=found.id), found.id, new_id))


def _mention_copies(workspace: Workspace, found: Entry | Note) -> None:
    for note in corrections.copies_of(workspace, found):
        output.warn(tr("The note {id} still has the old text. Edit or archive that too.", id=note.id))


def _with_new_id(message: str, old_id: str, new_id: str) -> str:
    return message if new_id == old_id else f"{message} {tr('Its id is now {id}.', id=new_id)}"
