"""Saves, corrects and promotes project memories."""

from __future__ import annotations

import os

from cairn.base import secrets
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import records
from cairn.base.plumbing.text import clip, digest, well_formed
from cairn.core.session.workspace import Workspace
from cairn.stores.memory import anchors, folder
from cairn.stores.memory.note import ANCHOR_KEYS, KINDS, MAX_BODY, MAX_KEYWORDS, MAX_TITLE, MAX_TOPIC, MAX_WHY, Note

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json
    from cairn.stores.ledger.entry import Entry
    from cairn.stores.memory.index import Index
    from cairn.stores.memory.store import Store

_LIMITS = {
    "title": MAX_TITLE,
    "body": MAX_BODY,
    "why": MAX_WHY,
    "topic": MAX_TOPIC,
    "keywords": MAX_KEYWORDS,
    "anchor": 1000,
}


@records.record
class _Outcome:
    record: Json  # of the note that is current after the save
    is_created: bool
    replaced: str | None
    similar: list[Note]


def save(
    workspace: Workspace, kind: str, fields: dict[str, str], relative_to: str = "", extra: Json | None = None
) -> Json:
    """`fields` has a title and a body, and perhaps why, topic, keywords and anchor.

    `extra` are further keys for the event. The first save creates `.cairn`.
    """
    fields = {name: _tidied(fields.get(name) or "") for name in _LIMITS}
    _check(kind, fields)
    root = workspace.project.worktree
    record = {**_new_record(kind, fields), **(extra or {})}
    if fields["keywords"]:
        record["keywords"] = fields["keywords"]
    if fields["anchor"]:
        record.update(anchors.describe(root, fields["anchor"], relative_to or root))
    note = Note(record)
    if not workspace.memory:
        folder.create(workspace.project, share=False)
    outcome = store_of(workspace).change(lambda index: _plan_save(index, note, root))
    return {
        **Note(outcome.record).as_json(),
        "created": outcome.is_created,
        "replaced": outcome.replaced,
        "similar": [{"id": other.id, "title": other.title} for other in outcome.similar],
    }


def _new_record(kind: str, fields: dict[str, str]) -> Json:
    return {
        "op": "save",
        "id": os.urandom(6).hex(),
        "ts": 0,
        "kind": kind,
        "topic_key": fields["topic"] or None,
        "title": fields["title"],
        "body": fields["body"],
        "why": fields["why"] or None,
        "anchor_path": None,
        "anchor_hash": None,
    }


def _plan_save(index: Index, note: Note, root: str) -> tuple[list[Json], _Outcome]:
    """The events to append, and what they will do."""
    same = index.same_as(note)
    if same and note.keywords in ("", same.keywords) and not anchors.examine(root, [same])[0].problem:
        return [], _Outcome(same.record, is_created=False, replaced=None, similar=[])
    events = [note.record]
    replaced = None
    if same:  # a repeat confirms a stale note, or gives it other keywords
        events = [{**_without_anchor(same), **note.record}, _archival(same)]
        replaced = same.id
    elif on_topic := index.on_topic(note.topic):
        replaced = on_topic[0].id
    similar = [other for other in index.near(note) if other.id != replaced]
    return events, _Outcome(events[0], is_created=True, replaced=replaced, similar=similar)


def confirm(workspace: Workspace, note: Note, anchor: str | None, relative_to: str) -> Note:
    """Says that a note still holds for its file as it is now. Older readers know no such event, so it is saved anew.

    An empty `anchor` follows the code to where it is now, and None unties the note from it.
    """
    from cairn.core import moved_files

    if note.status != "current" or not (anchor or note.anchor):
        raise CairnError(tr("{id} is not a current note with an anchor.", id=note.id))
    root = workspace.project.worktree
    if anchor == "":
        anchor, relative_to = anchors.whereabouts(root, note, moved_files.path_now(root, note)), root
    keys = anchors.describe(root, anchor, relative_to) if anchor else {}
    # Two branches that confirm the same thing agree on the id, so their merge has it once.
    record = {"op": "save", **_without_anchor(note), "id": digest(f"{note.id} {keys}")[:12], **keys}
    store_of(workspace).change(lambda index: ([record, _archival(note)], None))
    return Note(record)


def _without_anchor(note: Note) -> Json:
    return {key: value for key, value in note.record.items() if key not in ANCHOR_KEYS}


def pin(workspace: Workspace, note: Note, *, pinned: bool) -> None:
    """Saves it again under the same id, as cairn-mem does."""

    def plan(index: Index) -> tuple[list[Json], None]:
        # Read again under the lock: this save would bring back a note that was archived meanwhile.
        latest = next((other for other in index.starting_with(note.id) if other.id == note.id), None)
        if not latest or latest.status != "current":
            raise CairnError(tr("{id} is not a current note.", id=note.id))
        if latest.is_pinned == pinned:
            return [], None
        return [{"op": "save", **latest.record, "pinned": int(pinned)}], None

    store_of(workspace).change(plan)


def archive(workspace: Workspace, note: Note) -> None:
    if note.status == "current":
        store_of(workspace).change(lambda index: ([_archival(note)], None))


def edit(workspace: Workspace, note: Note, changes: dict[str, str | None]) -> str:
    """Saves it anew with another title, body or why, and returns its new id."""
    fields = {name: _tidied(text) for name, text in changes.items() if text is not None}
    if "body" in fields and note.title == note.body:  # as in a promoted decision
        fields.setdefault("title", clip(fields["body"], MAX_TITLE))
    _check_fields(fields)
    record = _saved_anew(note, fields)

    def plan(index: Index) -> tuple[list[Json], None]:
        """Asks under the lock, so that two edits at once do not make two notes."""
        if not any(each.id == note.id and each.status == "current" for each in index.starting_with(note.id)):
            raise CairnError(tr("{id} is not current. `cairn log` lists what is.", id=note.id))
        return [record, _archival(note)], None

    store_of(workspace).change(plan)
    return Note(record).id


def unarchive(workspace: Workspace, note: Note) -> str:
    """Saves it anew, and returns its new id."""
    record = _saved_anew(note, {})

    def plan(index: Index) -> tuple[list[Json], None]:
        if other := index.same_as(note) or next(iter(index.on_topic(note.topic)), None):
            raise CairnError(
                tr("{id} cannot come back, because {other} has taken its place.", id=note.id, other=other.id)
            )
        return [record], None

    store_of(workspace).change(plan)
    return Note(record).id


def _saved_anew(note: Note, fields: dict[str, str]) -> Json:
    """Other readers of the events file know only saving and archiving."""
    return {
        "op": "save",
        **note.record,
        **{name: text or None for name, text in fields.items()},
        "id": os.urandom(6).hex(),
    }


def _tidied(text: str) -> str:
    return well_formed(text).replace("\r\n", "\n").strip()


def promote(workspace: Workspace, entry: Entry, topic: str = "", extra: Json | None = None) -> Json:
    kind = {"decision": "decision", "constraint": "convention"}.get(entry.kind)
    if not kind or not entry.is_current:
        raise CairnError(tr("{id} is not a current decision or rule.", id=entry.id))
    rejected = "; ".join(entry.alternatives)
    why = [entry.why]
    if rejected:
        why.append(f"({tr('Alternatives')}: {rejected})")
    body = entry.text
    if len(body) > MAX_BODY:  # what does not fit continues in `why`
        why.insert(0, "…" + body[MAX_BODY - 1 :])
        body = body[: MAX_BODY - 1] + "…"
    fields = {"title": clip(entry.text, MAX_TITLE), "body": body, "why": " ".join(why), "topic": topic}
    return save(workspace, kind, fields, extra=extra)


def stale(workspace: Workspace) -> list[Note]:
    if not workspace.memory:
        return []
    notes = workspace.memory.read(lambda index: index.anchored())
    workspace.memory.refresh_page()
    return [note for note in anchors.examine(workspace.project.worktree, notes) if note.problem]


def store_of(workspace: Workspace) -> Store:
    if not workspace.memory:
        raise CairnError(tr("This project has no notes yet. `cairn save` saves one."))
    return workspace.memory


def _archival(note: Note) -> Json:
    return {"op": "archive", "id": note.id, "ts": 0}


def _check(kind: str, fields: dict[str, str]) -> None:
    if kind not in KINDS:
        raise CairnError(tr("{name} must be one of: {choices}.", name="kind", choices=", ".join(KINDS)))
    _check_fields(fields)


def _check_fields(fields: dict[str, str]) -> None:
    for name, text in fields.items():
        if len(text) > _LIMITS[name]:
            raise CairnError(
                tr("The {name} has {n} characters; the limit is {limit}.", name=name, n=len(text), limit=_LIMITS[name])
            )
        if not text and name in ("title", "body"):
            raise CairnError(tr("The {name} is empty.", name=name))
        if found := secrets.find(text):
            raise CairnError(
                tr(
                    "The {name} seems to hold a secret ({kind}), so nothing was saved. Say where it is kept instead.",
                    name=name,
                    kind=found[0][2],
                )
            )
