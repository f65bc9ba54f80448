"""What is said in the middle of a session, each thing once per context."""

from __future__ import annotations

from cairn import errors, wrapper, zone
from cairn.i18n import tr
from cairn.session.host import Call, Reply
from cairn.session.state import MAIN_AGENT, State
from cairn.session.workspace import Workspace

SUBAGENT_BYTES = 1000


def for_main_agent(workspace: Workspace, call: Call, state: State) -> Reply:
    """At a prompt, and after a tool call."""
    compaction = state.compaction
    if is_compacting_beside_turn(workspace, state):
        from cairn.lifecycle.compaction import notice_end

        notice_end(workspace, call, state)
    # A fork has its parent's rewinds on record, and its first prompt may overtake the start that finds that parent.
    if call.event == "prompt" and state.was_last_told_before(workspace.host.dropped_injection_at(call.transcript)):
        compaction.postpone("rewind", "")
    if compaction.is_injection_due or compaction.postponed_start:
        from cairn.lifecycle import start

        return start.begin(workspace, call, state)
    if call.event == "prompt":
        compaction.next_prompt()
    parts = [_corrections(state), _nudge(workspace, call, state)]
    if call.edited:
        errors.attempt(call.event, lambda: parts.append(_notes_on_edit(workspace, call, state)))
    errors.attempt(call.event, lambda: parts.append(_known_fix(workspace, call, state)))
    return Reply("\n".join(filter(None, parts)), unseen_notice(state))


def for_subagent(workspace: Workspace, call: Call, state: State) -> Reply:
    """At a subagent's prompt, and after its tool call."""
    parts = []
    if state.take_back(call.agent, "compacted"):
        parts.append(constraints_for_subagent(workspace, call, state).context)
    if call.edited:
        from cairn.session import history_sync

        errors.attempt(call.event, lambda: history_sync.subagents_edits(workspace, call.agent, call.edited))
        errors.attempt(call.event, lambda: parts.append(_notes_on_edit(workspace, call, state)))
    errors.attempt(call.event, lambda: parts.append(_known_fix(workspace, call, state)))
    return Reply("\n".join(filter(None, parts)))


def note_subagent_compaction(workspace: Workspace, call: Call, state: State) -> Reply:
    """The compaction dropped the constraints that the subagent was given, so its next hook repeats them."""
    state.claim(call.agent, "compacted")
    return Reply()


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


def _known_fix(workspace: Workspace, call: Call, state: State) -> str:
    if not (call.output and workspace.has_history):
        return ""
    from cairn.shell import failures

    failure = failures.joined(failures.lines_of(call.command, call.exit_code, call.output))
    if not failure:
        return ""
    from cairn.inject import known_fix

    return known_fix.for_failure(workspace, call, state, failure)


def unseen_notice(state: State) -> str:
    notice = state.notes.get("notice", "")
    state.update(notice="")
    return notice


def constraints_for_subagent(workspace: Workspace, call: Call, state: State) -> Reply:
    from cairn.inject import compose

    text = compose.for_subagent(workspace, SUBAGENT_BYTES)
    if not text:
        return Reply()
    is_first = state.claim(call.agent, "constraints")
    return Reply(text if is_first else "")


def is_compacting_beside_turn(workspace: Workspace, state: State) -> bool:
    """Where no hook reports a compaction's end, the turn goes on meanwhile."""
    return state.compaction.is_running and not workspace.host.announces_compaction_end


def may_nudge(workspace: Workspace, state: State) -> bool:
    wanted = workspace.settings["nudge"]
    if wanted is None:
        wanted = not workspace.host.takes_brief_request
    return bool(wanted) and not state.has_said(MAIN_AGENT, "nudge")


def _nudge(workspace: Workspace, call: Call, state: State) -> str:
    """Asks for a handoff when the context is nearly full. Not done at Stop, which would keep a headless run alive."""
    if not (call.transcript and may_nudge(workspace, state)):
        return ""
    if is_compacting_beside_turn(workspace, state):  # the nudge would outlast it, and be false then
        return ""
    fraction = workspace.usage(call.transcript).fraction
    if not fraction or zone.zone_of(fraction) != "red" or not state.claim(MAIN_AGENT, "nudge"):
        return ""
    request = tr(
        "Cairn: the context is {percent}% full and will soon be compacted. Call {tool} once now, with "
        '{{"brief": "<Markdown>"}} under the headings Decisions (with reasons), Evidence, Open questions, '
        "Constraints, Verbatim, Next steps, Discarded. Begin an item with [replaces id] if it changes an entry that "
        "Cairn gave you, and a constraint or decision with [project] if it outlasts this task. "
        "Then carry on with the user's request.",
        percent=round(fraction * 100),
        tool=workspace.host.tool("handoff"),
    )
    return wrapper.wrap(request)
