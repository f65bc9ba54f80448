"""What is said in the middle of a session, each thing once per context."""

from __future__ import annotations

import time

from cairn.base import errors, parts, wrapper, zone
from cairn.base.parts import When
from cairn.core.inject import catching_up
from cairn.core.session.host import Call, Compacts, Reply
from cairn.core.session.state import MAIN_AGENT, Phase
from cairn.core.session.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def for_main_agent(workspace: Workspace, call: Call) -> Reply:
    """At a prompt, and after a tool call."""
    session = workspace.caller
    if is_compacting_beside_turn(workspace):
        from cairn.core.hooks.compaction import detect_end

        detect_end(workspace, call)
    # A fork has its parent's rewinds on record, and its first prompt may overtake the start that finds that parent.
    if call.event == "prompt" and session.was_last_told_before(workspace.host.dropped_injection_at(call.transcript)):
        session.update(due=session.due or "rewind")
    if session.due:
        from cairn.core.hooks import start

        return start.begin(workspace, call)
    if call.event == "prompt" and session.phase == Phase.RESTARTED:  # a later restart is a new compaction's
        session.update(phase=Phase.WORKING)
    return Reply("\n".join(_parts_due(workspace, call)), unseen_notice(workspace))


def for_subagent(workspace: Workspace, call: Call) -> Reply:
    """At a subagent's prompt, and after its tool call."""
    if call.edited:
        from cairn.core.session import history_sync

        errors.attempt(call.event, lambda: history_sync.subagents_edits(workspace, call.agent, call.edited))
    was_compacted = workspace.caller.reset_if_claimed(call.agent, "compacted")
    rules = constraints_for_subagent(workspace, call).context if was_compacted else ""
    return Reply("\n".join(filter(None, [rules, *_parts_due(workspace, call)])))


def _parts_due(workspace: Workspace, call: Call) -> list[str]:
    """The texts to inject now. One that fails is logged, and costs none of the others."""
    texts = []
    for part in parts.ALL:
        try:
            if _IS_DUE[part.when](workspace, call):
                texts.append(_WRITERS[part](workspace, call))
        except Exception as error:
            errors.log(call.event, error)
    return list(filter(None, texts))


def note_subagent_compaction(workspace: Workspace, call: Call) -> Reply:
    """The compaction dropped the constraints that the subagent was given, so its next hook repeats them."""
    workspace.caller.claim(call.agent, "compacted")
    return Reply()


def _corrections(workspace: Workspace, call: Call) -> str:
    from cairn.core.hooks import delivery

    return delivery.to_agent(workspace)


def _notes_on_edit(workspace: Workspace, call: Call) -> str:
    if not workspace.memory:
        return ""
    from cairn.core.inject import memory_notes

    return memory_notes.for_edit(workspace, call)


def recall(workspace: Workspace, call: Call) -> str:
    from cairn.core.inject import recalled

    return recalled.text(workspace, call)


def _known_fix(workspace: Workspace, call: Call) -> str:
    if not workspace.has_history:
        return ""
    from cairn.base.shell import failures

    failure = failures.joined(failures.lines_of(call.command, call.exit_code, call.output))
    if not failure:
        return ""
    from cairn.core.inject import known_fix

    return known_fix.for_failure(workspace, call, failure)


def unseen_notice(workspace: Workspace) -> str:
    """What waits in the outbox for the user. If the ledger cannot be read to word it, it waits for a later hook."""
    if not workspace.caller.outbox:
        return ""
    from cairn.core.hooks import delivery

    try:
        return delivery.to_user(workspace)
    except errors.StoreError:
        return ""


def constraints_for_subagent(workspace: Workspace, call: Call) -> Reply:
    from cairn.core.inject import compose

    text = compose.for_subagent(workspace)
    if not text:
        return Reply()
    is_first = workspace.caller.claim(call.agent, "constraints")
    return Reply(text if is_first else "")


def is_compacting_beside_turn(workspace: Workspace) -> bool:
    """Where no hook reports a compaction's end, the turn goes on meanwhile."""
    return workspace.caller.phase == Phase.COMPACTING and workspace.host.compacts == Compacts.SILENTLY


def may_be_spent(workspace: Workspace) -> bool:
    session = workspace.caller
    return bool(session.quota) or (workspace.host.reports_quota and session.asked_until < time.time())


def _ask_before_limit(workspace: Workspace, call: Call) -> str:
    from cairn.core.hooks import limits

    return limits.ask_for_handoff(workspace, call)


def may_nudge(workspace: Workspace) -> bool:
    wanted = workspace.settings["nudge"]
    if wanted is None:
        wanted = workspace.host.compacts != Compacts.STEERED
    return bool(wanted) and not workspace.caller.has_heard(MAIN_AGENT, "nudge")


def _nudge(workspace: Workspace, call: Call) -> str:
    """Asks for a handoff when the context is nearly full.

    Not done at Stop, where it would bury the answer and keep a headless run alive.
    """
    if is_compacting_beside_turn(workspace):  # the nudge would outlast it, and be false then
        return ""
    fraction = workspace.usage(call.transcript).fraction
    if not fraction or zone.zone_of(fraction) != "red" or not workspace.caller.claim(MAIN_AGENT, "nudge"):
        return ""
    return wrapper.wrap(parts.NUDGE(percent=round(fraction * 100), tool=workspace.host.tool("handoff")))


_IS_DUE: dict[str, Callable[[Workspace, Call], object]] = {
    When.START: lambda workspace, call: False,
    When.WAITING: lambda workspace, call: not call.agent and workspace.caller.outbox,
    When.PROMPT: lambda workspace, call: call.event == "prompt" and not call.agent and catching_up.is_due(workspace),
    When.SPENT: lambda workspace, call: not call.agent and may_be_spent(workspace),
    When.FILLING: lambda workspace, call: not call.agent and call.transcript and may_nudge(workspace),
    When.EDIT: lambda workspace, call: call.edited,
    When.CUE: lambda workspace, call: workspace.caller.may_recall and (call.edited or call.prompt),
    When.FAILURE: lambda workspace, call: call.output,
}
_WRITERS = {
    parts.CORRECTIONS: _corrections,
    parts.MEANWHILE: lambda workspace, call: catching_up.text(workspace),
    parts.QUOTA: _ask_before_limit,
    parts.NUDGE: _nudge,
    parts.NOTES_ON_EDIT: _notes_on_edit,
    parts.RECALLED: recall,
    parts.KNOWN_FIX: _known_fix,
}
