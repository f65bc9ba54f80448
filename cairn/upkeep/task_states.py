"""Lists tasks, and marks one as done or open again. Where `quote` is None the user acts; otherwise an agent does."""

from __future__ import annotations

from typing import Any

from cairn.base.i18n import tr
from cairn.core.inject.bullets import rule_line
from cairn.core.rules import consent
from cairn.core.session import outbox
from cairn.core.session.workspace import Workspace
from cairn.core.tasks import ending, finding
from cairn.core.tasks.catalogue import Catalogue, State, Task


def listed(workspace: Workspace, *, with_done: bool) -> list[Task]:
    return [task for task in Catalogue(workspace).read_up().tasks() if with_done or task.state != State.DONE]


def finish(workspace: Workspace, name: str, quote: str | None) -> dict[str, Any]:
    """Its rules stop binding, so an agent needs the user's words if any of them has a guard."""
    session = session_of(workspace, name)
    rules = ending.rules_of(workspace, session)
    guarded = [rule for rule in rules if rule.guard]
    said = consent.to_weaken(workspace, guarded, quote) if guarded and quote is not None else None
    ending.finish(workspace, session, rules)
    if quote is not None:
        outbox.post(workspace.caller, *((outbox.LIFTED, rule.id, said.words if said else "") for rule in guarded))
    ended = [tr("No longer in force: {rule}", rule=rule_line(rule)) for rule in rules]
    return _outcome(workspace, session, tr("Done:"), ended)


def reopen(workspace: Workspace, name: str) -> dict[str, Any]:
    session = session_of(workspace, name)
    rules = ending.reopen(workspace, session)
    restored = [tr("In force again: {rule}", rule=rule_line(rule)) for rule in rules]
    return _outcome(workspace, session, tr("Open again:"), restored)


def session_of(workspace: Workspace, name: str) -> str:
    """One of the named task's. With no name, an agent means its own."""
    if not name.strip() and workspace.session:
        return workspace.session
    # It may have done nothing but state a rule.
    if session := workspace.tasks.session_of_short_id(name.strip().lower()):
        return session
    meant = finding.by_id_alone(workspace, Catalogue(workspace).read_up(), name)
    if not (meant and meant.task):
        raise finding.no_such_task(name)
    return meant.task.last.session


def _outcome(workspace: Workspace, session: str, opening: str, details: list[str]) -> dict[str, Any]:
    task = Catalogue(workspace).of_session(session)
    described = task.as_json() if task else {"id": workspace.tasks.short_id_of(session), "title": ""}
    headline = f"{opening} {described['id']} {described['title']}".strip()
    return {**described, "message": "\n".join([headline, *details])}
