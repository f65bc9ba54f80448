"""Where a session's work stands, as sections for its own next context or for somebody who resumes it."""

from __future__ import annotations

import os
import time
from itertools import dropwhile

from cairn.base import parts
from cairn.base.i18n import age_of, tr
from cairn.base.plumbing import clock, files
from cairn.base.plumbing.text import clip, clip_front, squeeze, stands_in
from cairn.core.inject import intentions, words
from cairn.core.inject.budget import Item, Section
from cairn.core.session.workspace import Workspace
from cairn.core.work import commands, place
from cairn.core.work.place import GitState
from cairn.core.work.state import Work
from cairn.core.work.steps import Step
from cairn.stores.history.event import Command, Compaction, Edit, Event, Message, Plan, Prose, Via
from cairn.stores.history.reader import Turn
from cairn.stores.history.store import History

_REQUESTS = {
    Turn.WORKING: parts.REQUEST_UNDER_WAY,
    Turn.ANSWERED: parts.REQUEST_ANSWERED,
    Turn.INTERRUPTED: parts.REQUEST_INTERRUPTED,
    Turn.CUT_OFF: parts.REQUEST_CUT_OFF,
}
_LONGEST_REQUEST = 2000
_LONG_AGO = 3600  # seconds after which, where a job's end goes unrecorded, only a server is taken to be running
_SERVING = ("serve", "dev", "watch", "start", " up", "tail -f")
_MAX_SAID = 8
_MAX_JOBS, _MAX_SKILLS, _MAX_UNCOMMITTED = 5, 5, 20


class StandingWork:
    """`summary` is what the reader has already. `since_brief` are the messages after a brief that is given too."""

    def __init__(
        self, workspace: Workspace, history: History, work: Work, summary: str, since_brief: list[Message]
    ) -> None:
        self._workspace = workspace
        self._history = history
        self._work = work
        self._summary = squeeze(summary)
        self._since_brief = {message.seq for message in since_brief}
        self._search = workspace.host.hint("search")
        self._host = workspace.host_named(work.transcript.host)
        self._runs = commands.runs_in(work.events, work.transcript.root)
        self._removed = commands.removed_files(self._runs)
        self._place = place.of_session(workspace.project, work.transcript, work.events)

    def sections(self) -> list[Section]:
        return [
            *self._users_words(),
            self._request(),
            *intentions.sections(self._workspace, self._work, in_full=not self._host.has_readable_summary),
            self._jobs(),
            _section(parts.PLACE, _place_lines(self._place, self._skills(), self._work.pull_request)),
            self._files(),
            self._files_read(),
            self._commands(),
            self._failures(),
        ]

    def last_words(self) -> Section:
        """Of a turn that was not finished, all that the agent said along the way; else its answer.

        If it said nothing after the last request, its answer to the one before.
        """
        events, request = self._work.events, self._work.request
        opening = events.index(request.opening) if request else len(events)
        before, since = (
            [each for each in part if isinstance(each, Prose)] for part in (events[:opening], events[opening:])
        )
        if self._work.turn == Turn.ANSWERED:  # a session that only took the task up must not hide the one that worked
            since = list({each.transcript: each for each in since}.values())
        said = since[-_MAX_SAID:] or before[-1:]
        items = []
        for order, each in enumerate(said):
            lengths = (400, 2000 if each is said[-1] else 800)
            items.append(Item("", *dict.fromkeys(f"- {_middle_cut(each, n)}" for n in lengths), place=order))
        remark = "" if since else "; " + tr("it came before the last request")
        return Section(parts.LAST_WORDS, items[::-1], remark=remark)

    def _users_words(self) -> list[Section]:
        """From the first message that the context lacks to the last of all, since any may take an order back."""
        request = self._work.request
        in_request = [request.opening, *request.follow_ups] if request else []
        messages = [message for message in self._work.messages if message not in in_request]
        held = {message.seq for message in messages if words.is_held(message, self._summary, self._work.retained)}
        first = next((message.seq for message in messages if message.seq not in held), None)
        needed = dropwhile(lambda message: message.seq != first and message.seq not in self._since_brief, messages)
        earlier: list[Message] = []
        later: list[Message] = []
        for message in needed:
            (later if message.seq in self._since_brief else earlier).append(message)
        return [self._words(parts.EARLIER_WORDS, earlier, held), self._words(parts.LATER_WORDS, later, held)]

    def _words(self, part: parts.Part, messages: list[Message], held: set[int]) -> Section:
        """Each message since a brief is shown, since the reader must know which ones outrank it."""
        counts = part is not parts.LATER_WORDS
        said = words.Words(self._history, messages, self._search, part.share, held=held, counts_held=counts)
        return Section(part, said.as_items())

    def _request(self) -> Section:
        request = self._work.request
        if not request:
            return Section(parts.REQUEST, [])
        said: list[Message | Plan] = [request.opening, *request.follow_ups]
        items = [Item("", *self._request_forms(each), place=order) for order, each in enumerate(said)]
        # The opening is chosen first, and then the newest, which may take back what came before.
        is_later = any(each.seq in self._since_brief for each in said)
        remark = "; " + tr("it came after the brief, and outranks it") if is_later else ""
        return Section(_REQUESTS.get(self._work.turn, parts.REQUEST), items[:1] + items[:0:-1], remark=remark)

    def _request_forms(self, said: Message | Plan) -> list[str]:
        if isinstance(said, Plan):
            return ["- " + tr("Carry out the approved plan: {title}", title=said.title)]
        answered = words.answered_by(self._history, said)
        least = words.bullet(said, words.LEAST, answered)
        if words.is_held(said, self._summary, self._work.retained):
            return [least]
        return list(dict.fromkeys([least, words.bullet(said, _LONGEST_REQUEST, answered)]))

    def _jobs(self) -> Section:
        lines = []
        for job in list(filter(self._is_worth_waiting_for, reversed(self._work.jobs)))[:_MAX_JOBS]:
            what = clip(job.text, 150) if isinstance(job, Command) else tr("subagent: {task}", task=clip(job.text, 100))
            lines.append(f"{job.job}: {what}{_since(job)}")
        return _section(parts.JOBS, lines)

    def _is_worth_waiting_for(self, job: Event) -> bool:
        transcript, request = self._work.transcript, self._work.request
        if time.time() - transcript.active > clock.DAY:  # its host has long ended, and the job with it
            return False
        is_from_earlier_turn = request is not None and job.position < request.opening.position
        went_on = clock.parse_iso_or(self._work.events[-1].time, 0) - clock.parse_iso_or(job.time, float("inf"))
        is_long_ago = max(went_on, 0) + time.time() - transcript.active > _LONG_AGO
        is_old = (is_from_earlier_turn or is_long_ago) and bool(transcript.progress.state.get("silent_jobs"))
        if is_old and is_long_ago and not any(sign in job.text for sign in _SERVING):
            return False
        return not isinstance(job, Command) or commands.worth_waiting_for(job, transcript.root, is_old=is_old)

    def _skills(self) -> list[str]:
        return [] if self._host.has_readable_summary else self._work.skills[:_MAX_SKILLS]

    def _files(self) -> Section:
        """Those that are not committed come first. Those of earlier contexts only fill spare room."""
        uncommitted = self._place.uncommitted or []
        changed = list(dict.fromkeys([*self._place.edited, *uncommitted[:_MAX_UNCOMMITTED]]))
        recent = {os.path.basename(event.text) for event in self._this_context() if isinstance(event, Edit)}
        plan_file = self._work.plan.file if self._work.plan else ""
        items = []
        for path in sorted(changed, key=lambda path: path not in uncommitted):
            is_scratch = path not in uncommitted and self._is_removed(path, self._root())
            if is_scratch or path == plan_file or self._is_named_in_summary(path, changed):
                continue
            is_old = path not in uncommitted and os.path.basename(path) not in recent
            items.append(Item("", f"- {squeeze(path)}{self._remark_on(path)}", optional=is_old))
        unlisted = len({*uncommitted} - {*changed})
        return Section(parts.UNNAMED_FILES if self._summary else parts.CHANGED_FILES, items, unlisted)

    def _remark_on(self, path: str) -> str:
        if path not in (self._place.uncommitted or ()):
            return ""
        return f" ({tr('uncommitted') if path in self._place.edited else tr('uncommitted, according to git')})"

    def _is_named_in_summary(self, path: str, changed: list[str]) -> bool:
        """By as much of its path as tells it from the other changed files."""
        parts = path.split("/")
        for length in range(1, len(parts) + 1):
            ending = "/".join(parts[-length:])
            if not any(other != path and f"/{other}".endswith("/" + ending) for other in changed):
                break
        return stands_in(ending, self._summary)

    def _this_context(self) -> list[Event]:
        """The events since the compaction before the one that has just happened."""
        found: list[Event] = []
        for event in reversed(self._work.events):
            if not isinstance(event, Compaction):
                found.append(event)
            elif any(not isinstance(each, Message) or each.via != Via.COMPACT for each in found):
                break
        return found

    def _files_read(self) -> Section:
        read = [] if self._host.has_readable_summary else commands.files_read(self._runs)
        paths = [self._place.relative(path) for path in read]
        return _section(parts.FILES_READ, [path for path in paths if path not in self._place.edited])

    def _commands(self) -> Section:
        lines = [step.line(self._root()) for step in commands.in_use(self._runs) if not self._needs_removed_file(step)]
        return _section(parts.COMMANDS, lines)

    def _failures(self) -> Section:
        edits = sum(isinstance(event, Edit) for event in self._work.events)
        lines = [
            self._failure_line(failure)
            for failure in commands.failures(self._runs, edits)
            if not any(map(self._needs_removed_file, failure.suspects))
        ]
        return _section(parts.FAILURES, lines)

    def _failure_line(self, failure: commands.Failure) -> str:
        first, *others = failure.suspects
        line = clip(" && ".join([first.line(self._root()), *(step.text for step in others)]), 300)
        remarks = [tr("one of these")] if others else []
        if failure.command.exit_code:
            remarks.append(f"exit {failure.command.exit_code}")
        if failure.edits_since:
            remarks.append(tr("edits since: {n}", n=failure.edits_since))
        line += f" ({'; '.join(remarks)})" if remarks else ""
        return f"{line}: {clip(failure.command.failure_in_one_line, 240)}" if failure.command.failure else line

    def _is_removed(self, path: str, folder: str) -> bool:
        full = os.path.normpath(os.path.join(folder, path.partition("::")[0]))
        return any(files.is_within(full, removed) for removed in self._removed)

    def _needs_removed_file(self, step: Step) -> bool:
        return any("." in word[2:] and self._is_removed(word, step.folder) for word in step.words)

    def _root(self) -> str:
        return self._place.gone_root or self._place.root


def _middle_cut(said: Event, length: int) -> str:
    """What comes next is often said last."""
    text = squeeze(said.text)
    return text if len(text) <= length else f"{text[: length // 2]}[… {said.id}] {clip_front(text, length // 2)}"


def _section(part: parts.Part, lines: list[str]) -> Section:
    return Section(part, [Item("", f"- {line}") for line in lines])


def _place_lines(where: GitState, skills: list[str], pull_request: str) -> list[str]:
    facts = [tr("branch {name}", name=where.branch)] if where.branch else []
    if where.uncommitted is not None:
        facts.append(tr("uncommitted files: {n}", n=len(where.uncommitted)))
    lines = [", ".join([tr("Paths and commands are relative to {root}", root=where.root), *facts])]
    if where.gone_root:
        lines.append(tr("The session began in {folder}, which is gone.", folder=where.gone_root))
    if where.commits:
        lines.append(tr("Its last commits: {commits}", commits="; ".join(where.commits)))
    if pull_request:
        lines.append(tr("Pull request: {address}", address=pull_request))
    if skills:
        lines.append(tr("Skills in use: {names}", names=", ".join(skills)))
    return lines


def _since(event: Event) -> str:
    started = clock.parse_iso_or(event.time, 0)
    return f" ({age_of(started)})" if started else ""
