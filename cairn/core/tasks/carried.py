"""Where recent tasks stand, in the words of `resume`. The history does not travel to other machines, but this does."""

from __future__ import annotations

from cairn.base import paths
from cairn.base.plumbing import files, jsondata
from cairn.base.plumbing.records import record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

_MOST = 40
_TEXTS = ("session", "host", "branch", "title", "state", "text", "machine")


@record
class Carried:
    session: str  # the task's last on that machine
    sessions: list[str]  # all whose words it may hold
    host: str
    branch: str
    active: float
    title: str
    state: str
    text: str
    machine: str


def of_project(project: str) -> list[Carried]:
    """The newest first."""
    return [
        Carried(**fields) for fields in jsondata.objects_at(files.read_object(paths.CARRIED(project=project)), "work")
    ]


def store(project: str, found: list[Json]) -> None:
    """They come from other machines, so any shape must do."""
    work: list[Json] = [
        {
            **{name: jsondata.text_at(each, name) for name in _TEXTS},
            "sessions": jsondata.strings_in(each.get("sessions")),
            "active": jsondata.number_at(each, "active") or 0,
        }
        for each in found
    ]
    content = {"work": sorted(work, key=lambda each: -each["active"])[:_MOST]}
    if content["work"] != list(map(vars, of_project(project))):
        files.write(paths.CARRIED(project=project), jsondata.dumps(content))
