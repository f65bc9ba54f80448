"""`task` and `resume`."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from argparse import ArgumentError, Namespace

from cairn import hosts
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.cli import inputs, output
from cairn.core import resume as resuming
from cairn.core.session.workspace import Workspace
from cairn.upkeep import task_states


def task(options: Namespace) -> None:
    if (options.action == "list") != (options.id is None) or (options.all and options.action != "list"):
        raise ArgumentError(None, "use: list [--all], done ID or reopen ID")
    workspace = hosts.workspace()
    if options.action == "list":
        return _list(workspace, options)
    if options.action == "done":
        outcome = task_states.finish(workspace, options.id, inputs.agents_quote(options))
    else:
        outcome = task_states.reopen(workspace, options.id)
    return output.show_json(outcome) if options.json else output.show(outcome["message"])


def _list(workspace: Workspace, options: Namespace) -> None:
    tasks = task_states.listed(workspace, with_done=options.all)
    if options.json:
        return output.show_json([each.as_json() for each in tasks])
    output.show("\n".join(each.line() for each in tasks) or tr("No task is open. `cairn import` reads past sessions."))


def resume(options: Namespace) -> None:
    workspace, name = hosts.workspace(), " ".join(options.what)
    if options.host:
        return _open(workspace, name, options.host)
    output.show(resuming.resume(workspace, name, adopt=True))


def _open(workspace: Workspace, name: str, host_name: str) -> None:
    """Becomes the host, in the task's checkout, with a first prompt that names the task."""
    host, program = hosts.adapter(host_name), shutil.which(host_name)
    if not program:
        raise CairnError(tr("`{program}` is not on PATH. Install it first.", program=host_name))
    found = resuming.the_one_task(workspace, name)
    is_usable = os.path.isdir(found.last.worktree) and workspace.project.includes(found.last.worktree)
    if is_usable and found.last.worktree != workspace.project.worktree:
        os.chdir(found.last.worktree)
    elif found.branch and not workspace.project.is_this_branch(found.branch, 0):
        output.warn(tr("That task was on branch {name}, which is not checked out here.", name=found.branch))
    output.show(tr("Opening {host} on {task}", host=host.title, task=found.line()))
    workspace.close()
    command = [program, *host.first_prompt_flags, resuming.invitation(found)]
    if sys.platform == "win32":  # where exec would give the terminal back to the shell
        raise SystemExit(subprocess.call(command))
    os.execv(program, command)
