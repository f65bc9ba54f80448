"""The page's tasks. Their sessions and cards name them by key, and the script puts them together."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cairn.base.i18n import tr
from cairn.core.session.host import Host
from cairn.core.session.workspace import Workspace
from cairn.core.tasks.catalogue import State, Task
from cairn.upkeep import task_states

if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json


def of_project(workspace: Workspace) -> list[Json]:
    """The unfinished ones first, and among those the most recently active. The last holds what is no task's."""
    tasks = task_states.listed(workspace, with_done=True)
    rest = {"key": "", "id": "", "title": tr("Outside any task"), "tags": [], "state": "", "time": 0, "commands": []}
    return [*(_described(workspace, task) for task in sorted(tasks, key=lambda task: task.state == State.DONE)), rest]


def _described(workspace: Workspace, task: Task) -> Json:
    hosts = dict.fromkeys(workspace.host_named(each.host).title for each in task.sittings)
    if task.state == State.DONE:
        command = (tr("Open it again"), f"cairn task reopen {task.id}")
    else:
        host = task.last.host if workspace.host_named(task.last.host).name != Host.name else ""
        command = (tr("Continue it"), f"cairn resume {task.id}" + f" --in {host}" * bool(host))
    return {
        "key": task.key,
        "id": task.id,
        "title": task.title,
        "state": task.state_in_words,
        "isDone": task.state == State.DONE,
        "tags": [*hosts, task.branch],
        "time": task.last.active,
        "commands": [command],
    }
