"""The trail: what a session's transcript shows, whether or not its model wrote any of it down."""

from __future__ import annotations

import time

from cairn.history.event import Command, Compaction, Event
from cairn.history.store import History
from cairn.history.transcript import Transcript
from cairn.i18n import tr
from cairn.inject import messages, selection
from cairn.inject.budget import Item, Section
from cairn.ledger import holders
from cairn.session.workspace import Workspace
from cairn.support import clock
from cairn.support.text import clip, digest, squeeze

_WORK = ("user", "edit", "command")
_REACH = 5000  # events that are looked at
_LONGEST_MESSAGE, _LONGEST_REQUEST = 700, 2000


def to_continue(
    workspace: Workspace, history: History, preferred: str, *, headless: bool, days: float
) -> Transcript | None:
    """The last other session of this branch that did some work; a quick question only if there is no other."""
    project = workspace.project
    recent = history.with_requests(time.time() - days * clock.DAY, 100)
    edited = {t.session for t in recent if t.has_edits}
    latest = [t for t in recent if t is next(other for other in recent if other.session == t.session)]  # after rewinds
    others = [t for t in latest if t.session != workspace.session and (headless or not t.headless)]
    others = [t for t in others if t.session == preferred or _is_on_this_branch(workspace, t)]
    others.sort(key=lambda t: (t.session != preferred, t.worktree != project.worktree))
    worked = (t for t in others if t.session in edited or workspace.ledger.brief_of(holders.chain(t.session)))
    searched = (t for t in others if len(history.thread(t, ("user", "command"), 2)) > 1)
    return next(worked, None) or next(searched, None) or next(iter(others), None)


def _is_on_this_branch(workspace: Workspace, transcript: Transcript) -> bool:
    project = workspace.project
    return not (project.git_dir and transcript.branch) or project.is_this_branch(transcript.branch, transcript.active)


def glimpse(workspace: Workspace, history: History, transcript: Transcript) -> list[Section]:
    """For a session that may be about something else."""
    events = history.thread(transcript, ("user", "edit"), 400)
    requests = [event for event in events if event.kind == "user" and not messages.is_assent(event.text)]
    items = [Item("", *messages.forms(e.text, e.id, _LONGEST_MESSAGE), place=e.position) for e in requests[:-4:-1]]
    when, search = clock.age(transcript.active), workspace.host.hint("resume")
    sections = [
        Section(
            tr("Past requests ({age}; for orientation only, do not act on them)", age=when),
            items,
            selection.WORDS,
            search,
        ),
        _files(workspace, transcript, events, selection.TRAIL),
    ]
    # The summariser does not see the newest exchange, so a brief may lack what was said last.
    if workspace.ledger.brief_of(holders.chain(transcript.session)) and (
        last := history.last(transcript, ("assistant",))
    ):
        said = Item("", *messages.forms(last.text, last.id, _LONGEST_MESSAGE))
        sections.append(Section(tr("That session's last reply"), [said], selection.TRAIL, search))
    return sections


def full(workspace: Workspace, history: History, transcript: Transcript, summary: str | None) -> list[Section]:
    """After a compaction, whose `summary` may be empty; or, with None, for somebody who asked to resume."""
    events = history.thread(transcript, (*_WORK, "compaction"), _REACH)
    kept_by_host: set[str] = set()
    while events and isinstance(compaction := events[-1], Compaction):  # the one that has just happened
        events.pop()
        if summary is not None:
            kept_by_host = set(compaction.retained.split())
    start = max((place for place, event in enumerate(events) if event.kind == "compaction"), default=-1) + 1
    held = squeeze(summary or "")
    said = {
        squeeze(event.text): (place, event)
        for place, event in enumerate(events)
        if event.kind == "user" and not messages.is_assent(event.text)
    }
    turns = sorted(said.values(), key=lambda turn: -turn[0])
    # A bare "no" or "2" answers a question about the request, and is shown with it.
    current = next((number for number, (_, event) in enumerate(turns[:3]) if len(event.text) > 3), 0) + 1
    request = [event for _, event in turns[:current]]
    turns = [(place, e) for place, e in turns if not kept_by_host or digest(messages.key(e.text)) not in kept_by_host]
    turns = [(place, e) for place, e in turns if e in request or squeeze(e.text) not in held]
    under_way = [Item("", *messages.forms(e.text, e.id, _LONGEST_REQUEST), place=at) for at, e in turns if e in request]
    search = workspace.host.hint("search")
    title = tr("The request under way") if summary is not None else tr("The last request")
    return [
        Section(title, under_way, selection.REQUEST, search),
        Section(
            tr("The user's earlier words (oldest first)"),
            _words([turn for turn in turns if turn[1] not in request], start),
            selection.OWN_WORDS,
            search,
        ),
        _files(workspace, transcript, events, selection.OWN_TRAIL, start),
        *_commands(workspace, transcript, events, start),
    ]


def relative(path: str, transcript: Transcript) -> str:
    for root in (transcript.worktree, transcript.root):
        if root and path.startswith(root) and path[len(root) : len(root) + 1] in ("/", "\\"):
            return path[len(root) + 1 :].replace("\\", "/")
    return path


def _words(turns: list[tuple[int, Event]], start: int) -> list[Item]:
    """Those since the last compaction first, and among them corrections and prohibitions. Older rules never fade."""
    ranked = []
    for place, event in turns[:300]:
        is_rule, is_old = bool(messages.rules_in(event.text)), place < start
        forms = messages.forms(event.text, event.id, 0 if is_old and not is_rule else _LONGEST_MESSAGE)
        item = Item("", *forms, optional=is_old and not is_rule, place=place, late=is_old)
        ranked.append(((is_old, not (is_rule or messages.corrects(event.text)), -place), item))
    return [item for _, item in sorted(ranked, key=lambda pair: pair[0])]


def _files(workspace: Workspace, transcript: Transcript, events: list[Event], rank: float, start: int = 0) -> Section:
    last = {relative(event.text, transcript): place for place, event in enumerate(events) if event.kind == "edit"}
    items = [
        Item("", f"- {squeeze(path)}", optional=last[path] < start) for path in sorted(last, key=lambda p: -last[p])
    ]
    return Section(tr("Files changed"), items, rank, workspace.host.hint("search"))


def _commands(workspace: Workspace, transcript: Transcript, events: list[Event], start: int) -> list[Section]:
    from cairn.inject import commands

    root = transcript.root or transcript.worktree
    recent = {key for event in _finished(events[start:]) for key in commands.steps(commands.with_folder(event), root)}
    worked: list[Item] = []
    failing: dict[int, tuple[list[commands.Step], Command]] = {}
    for step in sorted(commands.distinct(_finished(events), root), key=lambda s: s.runs == 1):
        if step.failure:
            failing.setdefault(step.failure.seq, ([], step.failure))[0].insert(0, step)
        else:
            passing = step.is_one_off or ((step.context, step.action) not in recent and step.runs == 1)
            worked.append(Item("", f"- {step.line}", optional=passing))
    failures = []
    for steps, event in failing.values():
        line = "- " + " && ".join([steps[0].line, *(step.action for step in steps[1:])])
        line += f" (exit {event.exit_code})" if event.exit_code else ""
        forms = [f"{line}: {clip(event.failure, length)}" for length in (80, 240)] if event.failure else [line]
        failures.append(Item("", *forms, optional=all((s.context, s.action) not in recent for s in steps)))
    search = workspace.host.hint("search")
    return [
        Section(tr("Commands that worked"), worked, selection.OWN_TRAIL, search),
        Section(tr("Commands still failing"), failures, selection.OWN_TRAIL, search),
    ]


def _finished(events: list[Event]) -> list[Command]:
    return [event for event in events if isinstance(event, Command) and not (event.is_running or event.stopped)]
