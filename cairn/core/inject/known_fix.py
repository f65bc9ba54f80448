"""What an agent is told when a command fails with an error that the project has overcome before."""

from __future__ import annotations

from cairn.base import parts, wrapper
from cairn.base.i18n import age_of, tr
from cairn.base.plumbing import clock
from cairn.base.plumbing.text import clip_bytes, digest, size
from cairn.core.session.host import Call
from cairn.core.session.workspace import Workspace
from cairn.core.work import fixes
from cairn.core.work.fixes import Fix
from cairn.stores.history.event import Command, Compaction
from cairn.stores.history.store import History

_MAX_FACT_BYTES = 150
_MIN_EXPLANATION_BYTES = 160


def for_failure(workspace: Workspace, call: Call, failure: str) -> str:
    history = workspace.readable_history
    if not history:
        return ""
    own, context_start = _present_context(history, call)

    def is_in_context(command: Command) -> bool:
        return command.transcript == own and command.position > context_start

    fix = fixes.find(history, failure, is_in_context)
    if not fix:
        return ""
    # One fix may answer several errors, and one error may have had several fixes.
    claims = [workspace.caller.claim(call.agent, f"fix:{name}") for name in (digest(fix.error), fix.failed.id)]
    return text_of(fix, failure, workspace.host.hint(f"get {fix.failed.id}")) if all(claims) else ""


def _present_context(history: History, call: Call) -> tuple[int, int]:
    """The caller's transcript, and the position at which its context begins. A subagent has seen none of it."""
    transcript = None if call.agent else history.of_session(call.session)
    if not transcript:
        return -1, 0
    compaction = history.last(transcript, (Compaction.kind,))
    return transcript.id, compaction.position if compaction else -1


def text_of(fix: Fix, failure: str, hint: str) -> str:
    age = age_of(clock.parse_iso_or(fix.failed.time, fix.transcript.active))
    opening = parts.KNOWN_FIX(age=age, hint=hint)
    facts = {
        tr("Error"): fix.stored_line.rpartition(": ")[2] if fix.line != failure else "",  # which of several is meant
        tr("Failed"): _quoted(fix.failing) if fix.is_new_way else "",
        tr("Changed"): ", ".join(fix.files),
        tr("Ran"): _quoted(fix.commands),
        tr("Passed"): _quoted(fix.passing),
    }
    stated = [wrapper.defuse(f"{label}: {value}") for label, value in facts.items() if value]
    room = parts.KNOWN_FIX.share - size(wrapper.wrap(opening))
    reserved = _MIN_EXPLANATION_BYTES if fix.explanation else 0
    share = min(_MAX_FACT_BYTES, (room - reserved) // len(stated))
    rows = [clip_bytes(row, share - 1) for row in stated]
    if fix.explanation:
        room -= sum(size(row) + 1 for row in rows)
        rows.append(_explanation(fix.explanation, room - 1))
    return wrapper.wrap("\n".join([opening, *rows]))


def _explanation(said: list[str], room: int) -> str:
    """The first words tend to be a guess, and the last before the mending a finding. So the first are dropped first."""
    label = tr("The agent said")
    while len(said) > 1 and size(" ".join([label, *said])) >= room and len(said[-1]) > 80:
        said = said[1:]
    return clip_bytes(wrapper.defuse(f"{label}: {' '.join(said)}"), room)


def _quoted(commands: list[str]) -> str:
    return ", ".join(f"`{command}`" for command in commands)
