"""Usage limits: asks for a handoff before the quota is spent, and tells the user how to go on in another host."""

from __future__ import annotations

import time

from cairn.base import parts, wrapper
from cairn.base.i18n import tr
from cairn.base.zone import Quota
from cairn.core.session import outbox
from cairn.core.session.host import Call
from cairn.core.session.workspace import Workspace


def ask_for_handoff(workspace: Workspace, call: Call) -> str:
    """Once for each session and period of the quota, whatever compactions come between."""
    session = workspace.caller
    quota = Quota(*session.quota) if session.quota else workspace.host.quota(call.transcript)
    if not (quota and quota.is_nearly_spent):
        return ""
    with session:
        is_first = session.asked_until < time.time()
        session.asked_until, session.quota = max(session.asked_until, quota.resets), ()
    if not is_first:
        return ""
    notice = tr("Cairn: {percent}% of the usage limit is spent.", percent=quota.percent)
    outbox.post(session, (outbox.TEXT, f"{notice} {way_on(workspace)}"))
    if workspace.settings["nudge"] is False or quota.spent >= 1:
        return ""
    return wrapper.wrap(parts.QUOTA(percent=quota.percent, tool=workspace.host.tool("handoff")))


def cut_off_notice(workspace: Workspace) -> str:
    return f"{tr('Cairn: a limit or an API error cut the last turn off.')} {way_on(workspace)}"


def way_on(workspace: Workspace) -> str:
    task, host = workspace.tasks.short_id_of(workspace.session), workspace.host.stand_in
    return tr("To go on in another host, run `{command}`.", command=f"cairn resume {task} --in {host}")
