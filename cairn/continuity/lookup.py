"""Finds and archives what an id names."""

from __future__ import annotations

from cairn.continuity.workspace import Workspace
from cairn.errors import CairnError
from cairn.i18n import tr
from cairn.ledger import entry as holders
from cairn.ledger.entry import Entry


def entry(workspace: Workspace, name: str) -> Entry:
    """`name` is an id or a unique prefix of one."""
    name = name.strip().strip("[]").lower()
    found = workspace.ledger.starting_with(name) if name else []
    if len(found) > 1:
        raise CairnError(tr("{id} fits several ids: {ids}.", id=name, ids=", ".join(each.id for each in found)))
    if not found:
        raise CairnError(
            tr("This project has nothing with the id {id!r}.", id=name) + " " + tr("`cairn log` lists the ids.")
        )
    return found[0]


def archive(workspace: Workspace, found: Entry) -> None:
    """A brief takes its passing items with it; its decisions and constraints stand."""
    from cairn.ledger import recording

    if found.status == "archived":
        return
    ledger, origin = workspace.ledger, workspace.origin()
    with ledger.database:
        recording.mark(ledger, "archive", found, origin)
        if found.kind == "brief" and found.is_current:
            chain = holders.chain(found.session)
            for kind in ("next_step", "open_question", "verbatim", "evidence", "discarded"):
                for item in ledger.held(chain, kind):
                    if ledger.holders_of(item) == [chain]:
                        recording.mark(ledger, "archive", item, origin)
