"""A brief in full, with what stands beside it, for somebody who asked."""

from __future__ import annotations

import time

from cairn import errors, wrapper
from cairn.capture import pending
from cairn.errors import CairnError
from cairn.history.store import History
from cairn.history.transcript import Transcript
from cairn.i18n import age_of, tr
from cairn.inject import budget, bullets
from cairn.inject.budget import Section
from cairn.inject.past_work import PastWork
from cairn.inject.standing_work import WORDS_BYTES, StandingWork
from cairn.ledger import adoption, holders
from cairn.ledger.entry import Entry
from cairn.reports import lookup
from cairn.session import history_sync
from cairn.session.state import State
from cairn.session.workspace import Workspace
from cairn.work import sessions, state

MAX_EARLIER_DECISIONS = 100
WORK_BYTES = 20_000
_BUCKET_ORDER = ("constraint", "decision", "next_step", "open_question", "verbatim", "discarded", "evidence")


def resume(workspace: Workspace, brief_id: str = "", *, adopt: bool = False) -> str:
    """With `adopt`, the calling session takes over the brief's task."""
    errors.attempt("resume", lambda: pending.store_waiting(workspace))
    brief = lookup.entry(workspace, brief_id) if brief_id else workspace.last_brief()
    if brief and brief.kind != "brief":
        raise CairnError(tr("{id} is not a brief. It came with brief {brief}.", id=brief.id, brief=brief.brief))
    history_sync.catch_up(workspace)
    work = _Work(workspace, brief, is_named=bool(brief_id))
    errors.attempt("resume", work.read)
    blocks = _brief(workspace, brief, work.overtakes_brief) if brief else []
    if brief and adopt and workspace.session and brief.session != workspace.session:
        blocks.insert(1, _adopt(workspace, brief))
    blocks += _earlier(workspace, brief) + work.blocks
    return wrapper.defuse("\n\n".join(blocks)) or tr("Nothing to resume: this project has no brief yet.")


def _adopt(workspace: Workspace, brief: Entry) -> str:
    """Returns the line that tells the agent what came of it."""
    if not brief.is_current:
        return tr("This brief is no longer current, so this session has not taken over its task.")
    try:
        adopted = adoption.adopt(workspace.ledger, brief, workspace.origin())
    except (CairnError, OSError) as error:
        return tr(
            "Cairn could not record that this session takes over the task, so restate its constraints in your next "
            "brief. {cause}",
            cause=error,
        )
    notes = State(workspace.session)
    if adopted and notes.notes:
        errors.attempt("resume", lambda: notes.give(adopted))
    return tr("This session has taken over the task: its constraints bind you, and your next brief replaces this one.")


class _Work:
    """Where the brief's session stands and, if work went on in a later one that left no brief, that one too."""

    def __init__(self, workspace: Workspace, brief: Entry | None, *, is_named: bool) -> None:
        self._workspace = workspace
        self._brief = brief
        self._is_named = is_named
        self.blocks: list[str] = []
        self.overtakes_brief = False

    def read(self) -> None:
        workspace, history = self._workspace, self._workspace.history
        if not history:
            return
        since = sessions.since_brief(workspace, history, self._brief, with_other_sessions=not self._is_named)
        self.overtakes_brief = since.work_went_on
        transcripts = self._transcripts(history)
        shown = {part.id for transcript in transcripts for part, _ in history.lineage(transcript)}
        given = {message.identity for message in since.messages if message.transcript in shown}
        between = [message for message in since.messages if message.identity not in given]
        for transcript in transcripts:
            work = state.of_session(history, transcript, with_commands=True)
            work.retained = set()  # the reader has none of it
            title = tr("Where session {id} stands ({age})", id=transcript.session, age=age_of(transcript.active))
            self._add("# " + title, StandingWork(workspace, history, work, "", since.messages).sections())
        if between:
            words = PastWork(workspace, history, was_cleared=False).words_since_brief(between, WORDS_BYTES)
            self._add("# " + tr("Other sessions since the brief"), [words])

    def _transcripts(self, history: History) -> list[Transcript]:
        own = history.of_session(self._brief.session) if self._brief else None
        last = None if self._is_named else self._last_session(history)
        if last and self._brief and not _is_later(last, self._brief):
            last = None
        return [transcript for transcript in (own, last) if transcript]

    def _last_session(self, history: History) -> Transcript | None:
        workspace = self._workspace
        headless = workspace.host.is_headless(workspace.transcript)
        last = sessions.to_continue(workspace, history, "", headless=headless, days=float("inf"))
        if not last and not workspace.session:  # somebody at a shell may well mean their headless run
            last = sessions.to_continue(workspace, history, "", headless=True, days=float("inf"))
        return last

    def _add(self, title: str, sections: list[Section]) -> None:
        text, _ = budget.pack(title, sections, WORK_BYTES)
        self.blocks.append(text.removeprefix(wrapper.OPEN).removesuffix(wrapper.CLOSE).strip())


def _is_later(transcript: Transcript, brief: Entry) -> bool:
    """A brief's time in the future comes from a wrong clock, and says nothing."""
    return transcript.session != brief.session and (brief.stated < transcript.active or brief.stated > time.time())


def _brief(workspace: Workspace, brief: Entry, is_overtaken: bool) -> list[str]:
    """A current brief is shown as its entries stand now; any other as it was written."""
    blocks = ["# " + tr("Brief {id} ({origin}):", id=brief.id, origin=_labels(workspace, brief)).rstrip(":")]
    if brief.data.get("form") != "brief" or not brief.is_current:
        blocks.append(brief.text)
    elif notes := brief.data.get("notes"):
        blocks.append(notes)
    titles = bullets.headings(is_overtaken=is_overtaken)
    for kind in _BUCKET_ORDER:
        title = titles[bullets.BUCKET_OF[kind]]
        rows = [bullets.bullet(entry, bullets.age(entry, brief)) for entry in _of_chain(workspace, brief, kind)]
        if brief.is_current:
            blocks += _section(title, rows)
        elif kind in bullets.STANDING:
            blocks += _section(tr("{bucket} that stand today", bucket=title), rows)
    return blocks


def _labels(workspace: Workspace, brief: Entry) -> str:
    labels = [bullets.origin(workspace, brief)]
    if not brief.is_current:
        labels.append(brief.status)
    if brief.data.get("form") != "brief":
        labels.append(brief.data["form"])
    if brief.data.get("validation", "valid") != "valid":
        labels.append(brief.data["validation"])
    return ", ".join(labels)


def _of_chain(workspace: Workspace, brief: Entry | None, kind: str) -> list[Entry]:
    names = [holders.chain(brief.session), holders.heir(brief.session)] if brief else []
    if kind == "constraint":
        names.append(holders.PROJECT)
    entries = {entry.id: entry for name in names for entry in workspace.ledger.held(name, kind)}
    return sorted(entries.values(), key=lambda entry: not entry.is_task_constraint)


def _earlier(workspace: Workspace, brief: Entry | None) -> list[str]:
    ledger = workspace.ledger
    constraints = [] if brief else [bullets.bullet(entry) for entry in _of_chain(workspace, None, "constraint")]
    shown = {entry.id for entry in _of_chain(workspace, brief, "decision")}
    lasting = _unshown(ledger.lasting_decisions(MAX_EARLIER_DECISIONS), shown, MAX_EARLIER_DECISIONS)
    others: list[Entry] = []
    of_this_branch: set[str] = set()
    for holder in (*map(holders.on_branch, workspace.project.branch_names()), holders.PROJECT):
        held = ledger.held(holder, "decision", MAX_EARLIER_DECISIONS + len(shown))
        others += _unshown(held, shown, MAX_EARLIER_DECISIONS - len(others))
        if holder != holders.PROJECT:
            of_this_branch.update(entry.id for entry in held)
    rows = _decision_rows(workspace, others, of_this_branch)
    if more := ledger.count_held(holders.PROJECT, "decision") - len(shown):
        rows.append(tr("Left out: {counts}. See {commands}.", counts=more, commands=workspace.host.hint("log")))
    return [
        *_section(tr("Constraints"), constraints),
        *_section(tr("Lasting decisions of this project"), _decision_rows(workspace, lasting, of_this_branch)),
        *_section(tr("Decisions of other sessions"), rows),
    ]


def _unshown(entries: list[Entry], shown: set[str], limit: int) -> list[Entry]:
    """Adds their ids to `shown`."""
    found = [entry for entry in entries if entry.id not in shown][:limit]
    shown.update(entry.id for entry in found)
    return found


def _decision_rows(workspace: Workspace, decisions: list[Entry], of_this_branch: set[str]) -> list[str]:
    labelled = bullets.by_branch(workspace, decisions, of_this_branch)
    return [bullets.bullet(entry, bullets.age(entry), label) for entry, label in labelled]


def _section(title: str, rows: list[str]) -> list[str]:
    return ["\n".join([f"## {title}", *rows])] if rows else []
