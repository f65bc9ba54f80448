"""`cairn` alone: the open tasks, the rules, and the next useful command."""

from __future__ import annotations

import os

from cairn import hosts
from cairn.base import paths
from cairn.base.i18n import tr
from cairn.base.plumbing.text import clip
from cairn.cli import output
from cairn.cli.output import Style
from cairn.core.inject import bullets
from cairn.core.session import earlier
from cairn.core.session.workspace import Workspace
from cairn.core.tasks.catalogue import State, Task
from cairn.upkeep import task_states

_MOST = 5  # of each list


def show() -> None:
    workspace = hosts.workspace()
    tasks = task_states.listed(workspace, with_done=False)
    rules = workspace.ledger.rules()[::-1]
    branch = workspace.project.branch and tr("branch {name}", name=workspace.project.branch)
    place = " · ".join(filter(None, [os.path.basename(workspace.project.main_worktree), branch]))
    rows = [output.styled(place, Style.HEADING)]
    shown = [(task.id, task.title, task.facts()) for task in tasks[:_MOST]]
    rows += _list(tr("Open tasks"), shown, len(tasks), "cairn task list")
    shown = [(rule.id, rule.text, bullets.reach_of(rule)) for rule in rules[:_MOST]]
    rows += _list(tr("Rules"), shown, len(rules), "cairn rule list")
    command, purpose = _next(workspace, tasks, has_rules=bool(rules))
    rows += ["", f"{tr('Next:')} {output.styled(command, Style.NAME)}  ({purpose})"]
    output.show_styled([*rows, output.styled(tr("`cairn help` lists the commands."), Style.FAINT)])


def _list(title: str, shown: list[tuple[str, str, str]], total: int, command: str) -> list[str]:
    rows = ["", output.styled(f"{title} ({total})" if total else f"{title}: {tr('none')}", Style.HEADING)]
    for name, text, facts in shown:
        details = output.styled(f"({facts})", Style.FAINT)
        rows.append(f"  {output.styled(name, Style.NAME)}  {output.styled(clip(text, 100))} {details}")
    more = tr("… and {n} more: `{command}`", n=total - len(shown), command=command)
    return rows + [f"  {more}"] * (total > len(shown))


def _next(workspace: Workspace, tasks: list[Task], *, has_rules: bool) -> tuple[str, str]:
    if not workspace.settings["enabled"]:
        return "cairn config", tr("Cairn is switched off here, and this shows by which setting")
    if workspace.settings["sync_folder"] and workspace.settings["sync"] and not (tasks or has_rules):
        return "cairn sync", tr("gets your other machines' rules and recent tasks")
    if not (os.path.exists(paths.LAUNCHER()) or paths.LAST_HOOK.existing()):
        return "cairn install", tr("sets Cairn up in your hosts")
    if tasks:
        task = next((each for each in tasks[:_MOST] if each.state == State.CUT_OFF), tasks[0])
        return f"cairn resume {task.id}", tr("shows that task; add `--in codex`, or another host, to go on there")
    if earlier.is_due(workspace):
        return "cairn import", tr("reads this project's earlier sessions")
    if not has_rules:
        return 'cairn rule add "Never push" --command "git push"', tr("sets a rule")
    return "cairn search WORDS", tr("finds what was said and decided")
