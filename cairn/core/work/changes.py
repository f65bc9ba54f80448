"""The sessions that changed a file: what each was asked for, what its agent said, and the commit."""

from __future__ import annotations

import os

from cairn.base.plumbing import clock, files
from cairn.base.plumbing.records import record
from cairn.base.shell import programs
from cairn.core.work import steps
from cairn.core.work.steps import Step
from cairn.stores.history.documents import HistoryDocuments
from cairn.stores.history.event import Command, Event, Message, Plan, Prose, Via
from cairn.stores.history.store import History
from cairn.stores.history.transcript import Transcript

_REACH = 200  # events after an edit, in which its explanation and its commit are looked for
_SHORTEST_REQUEST = 25  # characters; a shorter message, such as "yes", refers to an earlier one


@record
class Change:
    """One session's edits of one file."""

    path: str  # from the project's root
    transcript: Transcript  # a subagent's edits count as its session's
    edits: list[Event]  # the first first

    @property
    def moment(self) -> float:
        return clock.parse_iso_or(self.edits[-1].time, self.transcript.active)


def of_file(history: History, exact: str, ending: str) -> list[Change]:
    """The newest first. If no file has the `exact` path, those whose path has that `ending` are meant."""
    transcripts: dict[int, Transcript] = {}
    found: dict[tuple[str, str], Change] = {}
    seen = set()
    for edit in HistoryDocuments(history).edits_named(os.path.basename(ending)):
        if edit.first_seq in seen:
            continue
        seen.add(edit.first_seq)
        if edit.transcript not in transcripts:
            transcripts[edit.transcript] = history.by_id(edit.transcript)
        own = transcripts[edit.transcript]
        session = (own.parent and history.of_session(own.parent)) or own
        path = own.relative(edit.text)
        found.setdefault((session.session, path), Change(path, session, [])).edits.append(edit)
    changes = [change for change in found.values() if change.path == exact]
    changes = changes or [change for change in found.values() if f"/{change.path}".endswith(f"/{ending.lstrip('/')}")]
    for change in changes:
        change.edits.sort(key=lambda edit: (edit.time, edit.position))
    return sorted(changes, key=lambda change: (change.moment, change.edits[-1].seq), reverse=True)


def request_of(history: History, change: Change) -> str:
    """What the user had asked for when the session first changed the file."""
    said = history.before(_anchor(history, change), (Message.kind, Plan.kind), 10)
    texts = [event.title if isinstance(event, Plan) else event.text for event in said if _asks(event)]
    long_enough = [text for text in texts if len(text) >= _SHORTEST_REQUEST]
    return next(iter(long_enough or texts), "")


def explanation_of(history: History, change: Change) -> str:
    """The last words of that turn that name the file, or else those before the edit, or else the turn's last."""
    anchor = _anchor(history, change)
    before, after = (
        _in_turn(side(anchor, (Message.kind, Prose.kind), _REACH)) for side in (history.before, history.after)
    )
    name = os.path.basename(change.path)
    naming = [text for text in [*reversed(after), *before] if name in text]
    return next(iter(naming or before or after[-1:]), "")


def commit_of(history: History, change: Change) -> str:
    """The hash and subject of the next commit, if the session's own commands show that the file was staged for it."""
    root = change.transcript.root
    file = os.path.normpath(os.path.join(root, change.edits[0].text))
    is_staged = False
    for command in history.after(_anchor(history, change), (Command.kind,), _REACH):
        if isinstance(command, Command) and "git" in command.text:
            for step in steps.of_command(command, root):
                is_staged = _is_staged_after(step, file, is_staged)
            if is_staged and command.commit:
                return command.commit
    return ""


def _anchor(history: History, change: Change) -> Event:
    """The first edit or, for one in a subagent's own file, the same moment in the session's."""
    first = change.edits[0]
    if first.transcript == change.transcript.id:
        return first
    turns = history.all_events(change.transcript, (Message.kind, Plan.kind, Prose.kind))
    position = max((turn.position for turn in turns if turn.time <= first.time), default=0)
    return Event(transcript=change.transcript.id, position=position + 1)


def _asks(event: Event) -> bool:
    return not isinstance(event, Message) or event.via not in (Via.SHELL, Via.COMPACT, Via.ANSWER)


def _in_turn(turns: list[Event]) -> list[str]:
    """The agent's words, as far as the nearest message that the user typed."""
    found = []
    for turn in turns:
        if isinstance(turn, Message) and turn.via == Via.TYPED:
            break
        if isinstance(turn, Prose):
            found.append(turn.text)
    return found


def _is_staged_after(step: Step, file: str, was_staged: bool) -> bool:
    subcommand = programs.git_subcommand(step.words)
    if subcommand in ("reset", "restore", "stash"):
        return False
    if subcommand == "commit":
        return was_staged or not {"-a", "-am", "--all"}.isdisjoint(step.words)
    if subcommand != "add":
        return was_staged
    named = [os.path.normpath(os.path.join(step.folder, name)) for name in programs.operands(step.words)[1:]]
    if not named:
        return was_staged or not {"-A", "--all", "-u"}.isdisjoint(step.words)
    return was_staged or any(files.is_within(file, path) for path in named)
