"""Rules that a repository's shared memory proposes. None binds until the user accepts it."""

from __future__ import annotations

from cairn.base import paths
from cairn.base.i18n import tr
from cairn.base.plumbing import files, jsondata
from cairn.base.plumbing.text import clip, printable
from cairn.core.session.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.stores.memory.note import Note

_MAX_REMEMBERED = 1000


def open_ones(workspace: Workspace, notes: list[Note]) -> list[Note]:
    taken = workspace.ledger.shared_as() if notes else set()
    return [note for note in notes if note.id not in taken]


def note_as_known(workspace: Workspace, notes: list[Note]) -> list[Note]:
    """Returns those that the user did not know of yet."""
    path = paths.TOLD_PROPOSALS(project=workspace.project.id)
    known = jsondata.strings_in(files.read_object(path)) if notes else []
    unknown = [note for note in notes if note.id not in known]
    if unknown:
        known += [note.id for note in unknown]
        files.write(path, jsondata.dumps({"known": known[-_MAX_REMEMBERED:]}))
    return unknown


def notice(workspace: Workspace) -> str:
    """At a session's start. The user hears of each proposal once."""
    assert workspace.memory
    proposed = workspace.memory.glance(lambda index: index.rules())
    news = open_ones(workspace, note_as_known(workspace, proposed))
    if not news:
        return ""
    return tr(
        "Cairn: this repository proposes rules ({n}), such as: {title}. None binds you until you run "
        "`cairn rule accept ID`; `cairn rule list` shows them.",
        n=len(news),
        title=printable(clip(news[0].title, 100)).rstrip("."),
    )
