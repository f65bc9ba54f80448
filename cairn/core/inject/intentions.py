"""What a session set out to do: its goal, its plan and its open tasks."""

from __future__ import annotations

from cairn.base import parts
from cairn.base.i18n import tr
from cairn.base.plumbing.text import clip
from cairn.core.inject.budget import Item, Section
from cairn.core.session.workspace import Workspace
from cairn.core.work.state import Work
from cairn.stores.history.event import Plan, ToDo, ToDoList

_PLAN_CHARACTERS = (600, 1500, 3000)


def sections(workspace: Workspace, work: Work, *, in_full: bool) -> list[Section]:
    """`in_full` is for a reader who has no summary of the plan, and so also gets its steps."""
    goals = []
    if work.goal:
        status = "" if work.goal.status == "active" else f" ({work.goal.status})"
        goals.append(Item("", f"- {clip(work.goal.text, 600)}{status}"))
    plans = [Item("", *_plan_forms(workspace, work.plan, in_full))] if work.plan else []
    plan_part = parts.APPROVED_PLAN if work.plan and work.plan.approved else parts.PROPOSED_PLAN
    return [
        Section(parts.GOAL, goals),
        Section(plan_part, plans, remark=_age(work.requests_since((Plan,)))),
        Section(parts.TO_DO, _task_items(work, in_full), remark=_age(work.requests_since((ToDo, ToDoList)))),
    ]


def _age(requests: int) -> str:
    return " (" + tr("requests since: {n}", n=requests) + ")" if requests else ""


def _plan_forms(workspace: Workspace, plan: Plan, in_full: bool) -> list[str]:
    where = "; ".join(filter(None, [plan.file, workspace.host.hint(f"get {plan.id}")]))
    forms = [f"- {plan.title} ({where})"]
    body = "\n".join("  " + line for line in plan.text.split("\n") if line.strip() and plan.title not in line[:200])
    for length in _PLAN_CHARACTERS if in_full and body else ():
        forms.append(f"{forms[0]}\n{body[:length]}" + (" […]" if len(body) > length else ""))
    return list(dict.fromkeys(forms))


def _task_items(work: Work, in_full: bool) -> list[Item]:
    items = []
    for task in work.open_tasks:
        number = f"#{task.number} " if task.number else ""
        status = f" ({tr('in progress')})" if task.status == "in_progress" else ""
        items.append(Item("", f"- {number}{clip(task.text, 200)}{status}"))
    done = [clip(task.text, 100) for task in work.tasks if task.status == "completed"]
    if items and done and in_full:
        items.append(Item("", "- " + tr("Done already: {tasks}", tasks="; ".join(done[-8:]))))
    return items
