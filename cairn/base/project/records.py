"""The small files under `projects/`: a record for each project, and the links that lead to it."""

from __future__ import annotations

from cairn.base import config, paths
from cairn.base.plumbing import files, jsondata
from cairn.base.plumbing.text import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

# The kinds of link, with what each is named after and what it holds.
CLONE = "clone"  # a mark: the project's id, and where the clone was and what its source was called when last seen
SOURCE = "source"  # the name that clones share: the project's id
FOLDER = "folder"  # a path: the clones that have been there, each with the moment of its arrival
INODE = "inode"  # a folder's inode number: the path that it had
SUBFOLDER = "subfolder"  # a path: whether it belongs to the nearest known folder above it
MOVE = "move"  # nothing: the move of data that is under way


def link(kind: str, name: str) -> Json:
    return files.read_object(link_path(kind, name))


def store_link(kind: str, name: str, content: Json) -> None:
    if link(kind, name) != content:
        files.write(link_path(kind, name), jsondata.dumps(content), durable=kind in (CLONE, MOVE))


def link_path(kind: str, name: str) -> str:
    return paths.PROJECT_LINK(name=kind, key=digest(name))


def clones() -> list[Json]:
    return [clone for clone in map(files.read_object, paths.PROJECT_LINK.existing(name=CLONE)) if "mark" in clone]


def of_project(project_id: str) -> Json:
    return files.read_object(paths.PROJECT(key=project_id))


def update(project_id: str, **changes: object) -> None:
    """Call it under `lock()`. None removes a key."""
    stored = of_project(project_id)
    record = {"id": project_id, "settings": settings_in(paths.PROJECT(key=project_id)), **stored, **changes}
    record = {key: value for key, value in record.items() if value is not None}
    if record != stored:
        files.write(paths.PROJECT(key=project_id), jsondata.dumps(record), durable=True)


def settings_in(path: str) -> Json:
    content = files.read_bytes(path)
    record = jsondata.load_object(content) if content else {}
    if content and not record:
        return config.unreadable_settings(content)
    found = record.get("settings")
    return found if isinstance(found, dict) else {}


def current_id(project_id: str) -> str:
    """A project that was joined to another goes by that one's id."""
    passed = set()
    while project_id and project_id not in passed:
        passed.add(project_id)
        project_id = jsondata.text_at(of_project(project_id), "joined_to") or project_id
    return project_id


def ask_for_moves() -> None:
    if not files.modified(paths.MOVES_DUE()):
        files.write(paths.MOVES_DUE(), "")


def lock() -> files.Lock:
    return files.Lock(paths.SETTINGS_LOCK())
