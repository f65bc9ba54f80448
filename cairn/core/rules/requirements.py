"""Whether the commands that a rule requires have passed: earlier in the same chain, or since the last edit."""

from __future__ import annotations

import time

from cairn.base.plumbing import files
from cairn.base.shell import chains
from cairn.base.shell.parser import Simple
from cairn.core.rules.act import Act
from cairn.core.session import history_sync
from cairn.core.session.host import Call
from cairn.core.session.workspace import Workspace
from cairn.stores.history.event import Command, Edit, Event
from cairn.stores.ledger.rules.rule import Rule

_REACH = 500  # commands and edits that are looked back on
_LEAST_WAIT, _TICK = 0.5, 0.25  # seconds; any host may write a result just after it has begun the next call


def unmet(workspace: Workspace, call: Call, rule: Rule, began: float) -> list[str]:
    """Those of the rule's that are not known to have passed. The call's hook `began` then.

    The last check or the last edit may not be in the transcript yet. So a pass counts only once the host has written
    something since, or has had the time to.
    """
    checks = [check for check in rule.requires if not _is_chained(workspace, call, rule, check)]
    if not checks or (call.command and _act(workspace, call, call.command).changes_files() and not rule.paths):
        return checks
    patience = max(workspace.host.transcript_delay, _LEAST_WAIT)
    while True:
        is_late = not 0 <= time.time() - began < patience
        is_written = began < files.modified(call.transcript) <= time.time()
        events = _events(workspace, call)
        lacking = [check for check in checks if not _has_passed(workspace, call, events, check)]
        if is_late or (is_written and not lacking):
            return lacking
        time.sleep(_TICK)


def _is_chained(workspace: Workspace, call: Call, rule: Rule, check: str) -> bool:
    commands = chains.commands_of(call.command, call.shell)
    acts = [_act(workspace, call, each.source) for each in commands]
    acting = [place for place, act in enumerate(acts) if act.matches(rule)]
    return bool(acting) and all(
        _ends_checked(commands, acts[:place], chains.passed_before(commands, place), check) for place in acting
    )


def _ends_checked(commands: list[Simple], acts: list[Act], passed: list[int], check: str) -> bool:
    """Whether the check is among the commands that have `passed`, and none after it changes a file."""
    checked = [place for place in passed if acts[place].runs(check)]
    return bool(checked) and not any(
        act.changes_files() for act in acts[chains.after_pipeline(commands, max(checked)) :]
    )


def _has_passed(workspace: Workspace, call: Call, events: list[Event], check: str) -> bool:
    """Only its last run counts. Behind a pipe, its own result is not known."""
    for event in reversed(events):
        if isinstance(event, Edit):
            if _act(workspace, call, edited=event.text).changes_files():
                return False
        elif isinstance(event, Command):
            act = _act(workspace, call, event.text, event.folder)
            if act.runs(check):
                commands = chains.commands_of(event.text, event.shell)
                passed = chains.passed_if_it_did(event.text, commands) if event.exit_code == 0 else []
                acts = [_act(workspace, call, each.source, event.folder) for each in commands]
                return _ends_checked(commands, acts, passed, check)
            if act.changes_files():
                return False
    return False


def _events(workspace: Workspace, call: Call) -> list[Event]:
    """A subagent that has a transcript of its own is judged by that."""
    others = workspace.host.subagent_transcripts(call.transcript) if call.agent else []
    path = next((path for path in others if path.endswith(f"{call.agent}.jsonl")), call.transcript)
    workspace.host.refresh(path)
    if not files.size_of(path):
        return []
    history = (
        history_sync.in_memory(workspace, path, of_subagent=True)
        if call.agent
        else history_sync.up_to_date(workspace, path)
    )
    transcript = history.at_path(path)
    return history.thread(transcript, (Command.kind, Edit.kind), _REACH) if transcript else []


def _act(workspace: Workspace, call: Call, script: str = "", folder: str = "", edited: str = "") -> Act:
    part = Call(call.event, call.session, folder or call.folder, call.transcript)
    part.command, part.shell, part.edited = script, call.shell, [edited] if edited else []
    return Act(workspace.project, part)
