"""Project memory as hooks give it: the page at a session's start, and a note when its file is edited."""

from __future__ import annotations

import os
import time

from cairn.base import parts
from cairn.base.i18n import age_of
from cairn.base.plumbing import clock, files
from cairn.core.inject import budget
from cairn.core.inject.budget import Item, Section
from cairn.core.session.host import Call
from cairn.core.session.workspace import Workspace
from cairn.stores.memory import anchors, page
from cairn.stores.memory.note import Note


def section(workspace: Workspace, given: list[str]) -> tuple[Section, list[str]]:
    """The page without what the context was `given`, and the keys of what it thereby holds already."""
    assert workspace.memory
    root = workspace.project.worktree
    notes, count = workspace.memory.glance(lambda index: (page.most_useful(index, root), index.state["count"]))
    if not workspace.memory.is_behind:
        page.write(workspace.memory.folder, page.text_of(notes, count))
    as_rules = workspace.ledger.shared_as() if any(note.is_rule for note in notes) else set()
    news = [Item(_key(note), _line(note)) for note in notes if _key(note) not in given and note.id not in as_rules]
    unread = count - len(notes) if news else 0
    return Section(parts.MEMORY, news, unread), [*filter(given.__contains__, map(_key, notes))]


def for_edit(workspace: Workspace, call: Call) -> str:
    assert workspace.memory
    root, items = workspace.project.worktree, []
    for path in call.edited[:20]:
        full = os.path.realpath(os.path.join(call.folder, path))
        if files.is_within(full, root):
            anchor = os.path.relpath(full, root).replace(os.sep, "/")
            found = workspace.memory.glance(lambda index, anchor=anchor: index.anchored(anchor)[:20], about=anchor)  # type: ignore[misc]
            unsaid = [note for note in found if not workspace.caller.has_heard(call.agent, note.id)]
            items += [Item(note.id, _line(note)) for note in anchors.examine(root, unsaid)]
    if not items:
        return ""
    part = parts.NOTES_ON_EDIT
    text, shown = budget.pack(part(), [Section(parts.MEMORY, items)], part.share, workspace.host)
    return text if any([workspace.caller.claim(call.agent, note_id) for note_id in shown]) else ""  # noqa: C419


def _key(note: Note) -> str:
    """A note that has gone stale is news again."""
    return f"note:{note.id}:{note.problem}"


def _line(note: Note) -> str:
    age = "" if time.time() - note.saved < clock.DAY else f" ({age_of(note.saved)})"
    return page.line(note) + age
