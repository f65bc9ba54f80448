"""Checks a tool call against the guards. Each step loads the next only if it is needed."""

from __future__ import annotations

from cairn.rules import guards
from cairn.session.host import Call, Reply
from cairn.session.workspace import Workspace


def check(workspace: Workspace, call: Call) -> Reply:
    reply = Reply()
    if in_force := guards.in_force(workspace):
        from cairn.rules.act import Act

        act = Act(workspace.project, call)
        broken = {guard["id"]: part for guard in in_force if (part := act.breaks(guard["commands"], guard["paths"]))}
        if broken:
            from cairn.rules import stopping

            reply.denial = stopping.decide(workspace, broken, ", ".join(call.edited) or call.command)
    return reply
