"""Marks a task as done or as open again, and tells its sessions which rules that has ended or restored."""

from __future__ import annotations

from cairn.core.session import outbox
from cairn.core.session.state import Session
from cairn.core.session.workspace import Workspace
from cairn.stores.ledger.rules.rule import Rule

_MOST_TOLD = 20  # of a task's sessions


def finish(workspace: Workspace, session: str, rules: list[Rule]) -> None:
    """`rules` are what `rules_of` gave, which the caller has had to look at first."""
    workspace.tasks.mark(session, is_done=True)
    _tell_sessions(workspace, session, outbox.RELEASED, rules)


def reopen(workspace: Workspace, session: str) -> list[Rule]:
    """Returns the rules that are in force again."""
    before = {rule.id for rule in rules_of(workspace, session)}
    workspace.tasks.mark(session, is_done=False)
    rules = [rule for rule in rules_of(workspace, session) if rule.id not in before]
    _tell_sessions(workspace, session, outbox.RESTORED, rules)
    return rules


def rules_of(workspace: Workspace, session: str) -> list[Rule]:
    """Of its task, without those that it only has because it may continue another, or has come from one."""
    ledger, task = workspace.ledger, workspace.tasks.member(session).task
    binding = ledger.rules_binding(session, is_home=True)
    return [rule for rule in binding if rule.is_for_task and task in ledger.tasks_holding(rule)]


def _tell_sessions(workspace: Workspace, session: str, what: str, rules: list[Rule]) -> None:
    for member in workspace.tasks.members(session)[:_MOST_TOLD]:
        other = Session(member.session)
        if other.is_known and other.id != workspace.session:
            outbox.post(other, *((what, rule.id) for rule in rules))
