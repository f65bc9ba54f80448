"""Where a session's work stands, as sections for its own next context or for somebody who resumes it."""

from __future__ import annotations

import os
from itertools import dropwhile

from cairn.history.event import Command, Compaction, Edit, Event, Message, Plan, Via
from cairn.history.reader import Turn
from cairn.history.store import History
from cairn.i18n import age_of, tr
from cairn.inject import intentions, words
from cairn.inject.budget import Item, Rank, Section
from cairn.session.workspace import Workspace
from cairn.support import clock
from cairn.support.text import clip, squeeze, stands_in
from cairn.work import commands, place
from cairn.work.place import Place
from cairn.work.state import Work

WORDS_BYTES = 6500
_LONGEST_REQUEST = 2000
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
        self._place = place.of_session(workspace.project, work.transcript, work.events)

    def sections(self) -> list[Section]:
        return [
            *self._users_words(),
            self._request(),
            *intentions.sections(self._workspace, self._work, in_full=not self._host.has_readable_summary),
            self._jobs(),
            self._section(tr("Place"), _place_lines(self._place, self._skills()), Rank.PLACE),
            self._files(),
            self._files_read(),
            self._commands(),
            self._failures(),
        ]

    def _section(self, title: str, lines: list[str], rank: float) -> Section:
        return Section(title, [Item("", f"- {line}") for line in lines], rank, self._search)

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
        return [
            self._words(
                tr("The user's earlier words (oldest first; a later message outranks an earlier one)"),
                earlier,
                held,
                Rank.OWN_WORDS,
            ),
            self._words(tr("The user's words since the brief (they outrank it)"), later, held, Rank.LATER_WORDS),
        ]

    def _words(self, title: str, messages: list[Message], held: set[int], rank: float) -> Section:
        fitted = words.Words(self._history, messages, self._search, WORDS_BYTES, held=held)
        return Section(title, fitted.as_items(), rank, self._search)

    def _request(self) -> Section:
        request = self._work.request
        if not request:
            return Section("", [], Rank.REQUEST, self._search)
        said: list[Message | Plan] = [request.opening, *request.follow_ups]
        items = [Item("", *self._request_forms(each), place=order) for order, each in enumerate(said)]
        # The opening is chosen first, and then the newest, which may take back what came before.
        title = _request_title(self._work.turn)
        if any(each.seq in self._since_brief for each in said):
            title += "; " + tr("it came after the brief, and outranks it")
        return Section(title, items[:1] + items[:0:-1], Rank.REQUEST, self._search)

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
        return self._section(tr("Running in the background (no end is on record)"), lines, Rank.PLAN)

    def _is_worth_waiting_for(self, job: Event) -> bool:
        transcript, request = self._work.transcript, self._work.request
        is_from_earlier_turn = request is not None and job.position < request.opening.position
        is_old = is_from_earlier_turn and bool(transcript.progress.state.get("silent_jobs"))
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
            if path == plan_file or self._is_named_in_summary(path, changed):
                continue
            is_old = path not in uncommitted and os.path.basename(path) not in recent
            items.append(Item("", f"- {squeeze(path)}{self._remark_on(path)}", optional=is_old))
        title = tr("Changed files that the summary does not name") if self._summary else tr("Changed files")
        unlisted = len({*uncommitted} - {*changed})
        return Section(title, items, Rank.PLACE, self._search, unlisted)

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
        return self._section(
            tr("Files read last"), [path for path in paths if path not in self._place.edited], Rank.COMMANDS
        )

    def _commands(self) -> Section:
        lines = [step.line(self._root()) for step in commands.in_use(self._runs)]
        return self._section(tr("Commands in use"), lines, Rank.COMMANDS)

    def _failures(self) -> Section:
        edits = sum(isinstance(event, Edit) for event in self._work.events)
        lines = [self._failure_line(failure) for failure in commands.failures(self._runs, edits)]
        return self._section(tr("Failed when last run"), lines, Rank.COMMANDS)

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

    def _root(self) -> str:
        return self._place.gone_root or self._place.root


def _request_title(turn: str) -> str:
    if turn == Turn.ANSWERED:
        return tr("The last request (its turn has ended; do not carry it out again)")
    if turn == Turn.INTERRUPTED:
        return tr("The last request (the user interrupted it)")
    return tr("The request under way") if turn == Turn.WORKING else tr("The last request")


def _place_lines(where: Place, skills: list[str]) -> list[str]:
    facts = [tr("branch {name}", name=where.branch)] if where.branch else []
    if where.uncommitted is not None:
        facts.append(tr("uncommitted files: {n}", n=len(where.uncommitted)))
    lines = [", ".join([tr("Paths and commands are relative to {root}", root=where.root), *facts])]
    if where.gone_root:
        lines.append(tr("The session began in {folder}, which is gone.", folder=where.gone_root))
    if where.commits:
        lines.append(tr("This session's last commits: {commits}", commits="; ".join(where.commits)))
    if skills:
        lines.append(tr("Skills in use: {names}", names=", ".join(skills)))
    return lines


def _since(event: Event) -> str:
    started = clock.parse_iso_or(event.time, 0)
    return f" ({age_of(started)})" if started else ""
