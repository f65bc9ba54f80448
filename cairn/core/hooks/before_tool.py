"""Checks a tool call against the guards. Each step loads the next only if it is needed."""

from __future__ import annotations

from cairn.core.session.host import Call, Reply
from cairn.core.session.workspace import Workspace


def check(workspace: Workspace, call: Call) -> Reply:
    if not ((call.command or call.edited or call.tool) and (in_force := workspace.guards())):
        return Reply()
    from cairn.core.rules.act import Act, why_no_shell

    act = Act(workspace.project, call)
    if not workspace.host.announces_typed_input and act.opens_shell():
        reply = Reply()
        reply.denial = why_no_shell()
        return reply
    matched = {rule: part for rule in in_force if (part := act.matches(rule))}
    if not matched:
        return Reply()
    from cairn.core.rules import stopping

    return stopping.decide(workspace, call, matched)
