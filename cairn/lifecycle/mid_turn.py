"""What is said in the middle of a session, each thing once per context."""

from __future__ import annotations

from cairn import errors, wrapper, zone
from cairn.i18n import tr
from cairn.session.host import Call, Reply
from cairn.session.state import State
from cairn.session.workspace import Workspace

SUBAGENT_BYTES = 1000


def during(workspace: Workspace, call: Call, state: State) -> Reply:
    """At a prompt, and after a tool call."""
    if (state.notes.get("owed") or state.notes.get("postponed")) and not call.agent:
        from cairn.lifecycle import start

        return start.begin(workspace, call, state)
    parts = []
    if call.agent and state.take_back(call.agent, "compacted"):  # which dropped what it was told at its start
        parts.append(for_subagent(workspace, call, state).context)
    if not call.agent:
        state.update(paid=state.notes.get("paid") and call.event != "prompt")
        parts.append(_corrections(state))
        parts.append(_nudge(workspace, call, state))
    if call.edited and call.agent:
        from cairn.session import history_sync

        errors.attempt(call.event, lambda: history_sync.subagents_edits(workspace, call.agent, call.edited))
    if call.edited:
        errors.attempt(call.event, lambda: parts.append(_notes_on_edit(workspace, call, state)))
    return Reply("\n".join(filter(None, parts)), "" if call.agent else unseen_notice(state))


def _corrections(state: State) -> str:
    if not state.notes.get("corrections"):
        return ""
    with state as notes:
        text = notes.pop("corrections", "")
    return wrapper.wrap(text) if text else ""


def _notes_on_edit(workspace: Workspace, call: Call, state: State) -> str:
    if not workspace.memory:
        return ""
    from cairn.inject import memory_notes

    return memory_notes.for_edit(workspace, call, state)


def unseen_notice(state: State) -> str:
    notice: str = state.notes.get("notice", "")
    state.update(notice="")
    return notice


def for_subagent(workspace: Workspace, call: Call, state: State) -> Reply:
    from cairn.inject import compose

    text = compose.for_subagent(workspace, SUBAGENT_BYTES)
    return Reply(text if text and state.claim(call.agent, "constraints") else "")


def _nudge(workspace: Workspace, call: Call, state: State) -> str:
    """Never at Stop: blocking there would bury the answer and keep a headless run alive."""
    wanted = workspace.settings["nudge"]
    if wanted is None:
        wanted = not workspace.host.takes_brief_request
    if not wanted or not call.transcript or state.has_said("", "nudge"):
        return ""
    fraction = workspace.usage(call.transcript).fraction
    if not fraction or zone.zone_of(fraction) != "red" or not state.claim("", "nudge"):
        return ""
    request = tr(
        "Cairn: the context is {percent}% full and will soon be compacted. Call {tool} once now, with "
        '{{"brief": "<Markdown>"}} under the headings Decisions (with reasons), Evidence, Open questions, '
        "Constraints, Verbatim, Next steps, Discarded. Then carry on with the user's request.",
        percent=round(fraction * 100),
        tool=workspace.host.tool("handoff"),
    )
    return wrapper.wrap(request)
