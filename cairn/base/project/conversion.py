"""Takes over the records of releases that knew a project by its path. A project keeps its id, so no data moves."""

from __future__ import annotations

import os

from cairn.base import paths
from cairn.base.plumbing import files, jsondata
from cairn.base.plumbing.text import digest
from cairn.base.project import records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cairn.base.plumbing.jsondata import Json


def waiting() -> Iterator[Json]:
    """The records that name a folder and are not converted yet."""
    found = map(files.read_object, paths.OLD_PROJECT.existing())
    return (old for old in found if {"id", "key", "root"} <= old.keys() and not old.get("converted"))


def record_of(key: str) -> Json:
    return files.read_object(path_of(key))


def old_project(key: str, root: str) -> tuple[str, str]:
    """The id and the record's path of what was stored for a repository, or for its folder before `git init`."""
    for place in dict.fromkeys((key, root)):
        old = record_of(place)
        if old.get("converted") or old.keys() == {"joined"}:
            continue
        has_marks = os.path.isdir(os.path.dirname(paths.WITHHELD(project=digest(place), key="")))
        if has_marks or os.path.exists(path_of(place)):  # where Cairn was always off, there are only marks
            return jsondata.text_at(old, "id") or digest(place), path_of(place)
    return "", ""


def take_settings(path: str, project_id: str) -> None:
    old = files.read_object(path)
    if not old.get("converted"):
        settings = {**records.settings_in(path), **records.settings_in(paths.PROJECT(key=project_id))}
        records.update(project_id, settings=settings, key=old.get("key"), root=old.get("root"))


def retire(path: str, project_id: str) -> None:
    """Marks it as converted. Its settings stay, or a host that was not updated would record where Cairn is off."""
    kept = {"id": project_id, "settings": records.settings_in(path), "converted": True}
    files.write(path, jsondata.dumps({**kept, "joined": files.read_object(path).get("joined", False)}))


def path_of(key: str) -> str:
    return paths.OLD_PROJECT(key=digest(key))
