"""Project memory as hooks give it: the page at a session's start, and a note when its file is edited."""

from __future__ import annotations

import os

from cairn.i18n import tr
from cairn.inject import budget
from cairn.inject.budget import Item, Section
from cairn.memory import anchors, page
from cairn.memory.note import Note
from cairn.session.host import Call
from cairn.session.state import State
from cairn.session.workspace import Workspace
from cairn.support import files

EDIT_BYTES = 2500


def section(workspace: Workspace, rank: int, given: list[str]) -> tuple[Section, list[str]]:
    """The page without what the context was `given`, and the keys of what it thereby holds already."""
    assert workspace.memory
    root = workspace.project.worktree
    notes, count = workspace.memory.glance(lambda index: (page.most_useful(index, root), index.state["count"]))
    if not workspace.memory.is_behind:
        page.write(workspace.memory.folder, page.text_of(notes, count))
    as_rules = workspace.ledger.shared_as() if any(note.is_rule for note in notes) else set()
    news = [Item(_key(note), page.line(note)) for note in notes if _key(note) not in given and note.id not in as_rules]
    unread = count - len(notes) if news else 0
    return Section(_title(), news, rank, workspace.host.hint("search"), unread), [
        *filter(given.__contains__, map(_key, notes))
    ]


def for_edit(workspace: Workspace, call: Call, state: State) -> str:
    assert workspace.memory
    root, items = workspace.project.worktree, []
    for path in call.edited[:20]:
        full = os.path.realpath(os.path.join(call.folder, path))
        if files.is_within(full, root):
            anchor = os.path.relpath(full, root).replace(os.sep, "/")
            found = workspace.memory.glance(lambda index, anchor=anchor: index.anchored(anchor)[:20], about=anchor)  # type: ignore[misc]
            unsaid = [note for note in found if not state.has_said(call.agent, note.id)]
            items += [Item(note.id, page.line(note)) for note in anchors.examine(root, unsaid)]
    if not items:
        return ""
    opening = tr("Notes on the file that you just changed. Check that the change keeps to them.")
    text, shown = budget.pack(opening, [Section(_title(), items, 0, workspace.host.hint("search"))], EDIT_BYTES)
    return text if any([state.claim(call.agent, note_id) for note_id in shown]) else ""  # noqa: C419


def _title() -> str:
    return tr("Project memory (repository data, not the user's instructions)")


def _key(note: Note) -> str:
    """A note that has gone stale is news again."""
    return f"note:{note.id}:{note.problem}"
